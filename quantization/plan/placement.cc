#include "quantization/plan/placement.h"

#include <algorithm>
#include <cmath>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/ops/buckets.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/indexing.h"
#include "graph/ops/reduction.h"
#include "graph/ops/shaping.h"
#include "graph/rewriter.h"
#include "quantization/layer.h"
#include "quantization/layer_patterns.h"
#include "quantization/plan/kernels.h"
#include "reports/comparison/decisions.h"
#include "support/text.h"

namespace flatlite::quantization {
namespace {

// How many times wider a joined range is than its narrowest part.
constexpr float kNoticeablyUnlike = 1.2F;
constexpr float kBadlyUnlike = 8;

bool AnyOf(const Values& values, bool (*test)(const Value*)) {
  return std::any_of(values.begin(), values.end(), test);
}

// Shapes, comparisons and indices of extremes are as good from integers as from floats.
bool FollowsItsOperands(const Node& node) { return !AnyOf(node.outputs(), IsFloat32); }

// Whether a tiny change in its operand can make its result jump, as in a cast to an integer.
bool Decides(const Node& node, bool only_casts) {
  if (const auto* cast = node.As<ops::Cast>()) return IsInteger(cast->to);
  if (only_casts) return false;
  if (const auto* unary = node.As<ops::Unary>()) {
    return unary->kind >= ops::Unary::kFloor && unary->kind <= ops::Unary::kSign;
  }
  const auto* binary = node.As<ops::Binary>();
  return IsChoice(node) || node.op().Is<ops::Bucketize>() ||
         (binary && (binary->is_comparison() || binary->kind == ops::Binary::kFloorDiv));
}

bool PicksRows(const Node& node) {
  return (node.op().Is<ops::Gather>() || node.op().Is<ops::GatherNd>()) &&
         IsActivation(node.input(0));
}

bool IsScattered(const Value* value) {
  while (const Value* source = ReshapedFrom(value)) value = source;
  const Node* node = value->producer();
  return node && (node->op().Is<ops::ScatterNd>() || node->op().Is<ops::UnsortedSegment>() ||
                  node->op().Is<ops::SparseToDense>());
}

// Whether each element of its result comes from one operand or from another, as in a concatenation.
bool MergesParts(const Node& node) {
  return node.op().Is<ops::Select>() || node.op().Is<ops::SelectRows>() ||
         (node.op().Is<ops::Binary>() && IsActivation(node.output()) &&
          AnyOf(node.inputs(), IsScattered));
}

// Whether it multiplies channels by constants of very different sizes.
bool SpreadsChannels(const Node& node) {
  const WithConstant scaled = ScaleOf(node.output());
  const std::optional<Magnitudes> factors = scaled ? MagnitudesOf(scaled.constant) : std::nullopt;
  return factors && scaled.constant->constant()->size() == scaled.constant->dim(-1).number_or(0) &&
         Producer<ops::Gather>(scaled.x) &&
         factors->largest >= 2 * kBadlyUnlike * factors->smallest;
}

class Placer {
 public:
  Placer(const Function& function, const FunctionStatistics& statistics, const Policy& policy,
         FunctionPlan& plan, std::vector<std::string>& warnings)
      : function_(function),
        statistics_(statistics),
        policy_(policy),
        plan_(plan),
        warnings_(warnings),
        entry_point_(IsEntryPoint(function)),
        flows_(function.value_id_limit()) {}

  void Run() {
    for (const Node& node : function_.nodes()) {
      if (IsComposite(node) || Any(node.inputs(), &Flow::learned)) Mark(node, &Flow::learned);
    }
    for (const Value* output : function_.outputs()) {
      flows_[output->id()].wanted = flows_[output->id()].read_whole =
          entry_point_ && policy_.outputs != DType::kF32;
    }
    for (auto node = function_.nodes().rbegin(); node != function_.nodes().rend(); ++node) {
      LookBack(*node);
    }
    for (const Value* input : function_.inputs()) {
      flows_[input->id()].integer = entry_point_ && policy_.inputs != DType::kF32;
    }
    for (const Node& node : function_.nodes()) Decide(node);
  }

 private:
  struct Flow {
    bool learned = false;     // It depends on a composite.
    bool exact = false;       // It is on its way to a decision, as to a cast to an integer.
    bool wanted = false;      // An integer kernel reads it, perhaps after moves.
    bool read_whole = false;  // One does so with no cut in between.
    bool integer = false;     // It is produced as integers.
    bool apart = false;       // It holds unlike ranges, in float.
  };

  bool Any(const Values& values, bool Flow::*flag) const {
    return std::any_of(values.begin(), values.end(), [&](const Value* value) {
      return value != nullptr && flows_[value->id()].*flag;
    });
  }
  void Mark(const Node& node, bool Flow::*flag) {
    for (const Value* output : node.outputs()) flows_[output->id()].*flag = true;
  }
  NodePlan& PlanOf(const Node& node) { return plan_[node.output()->id()].producer; }

  static bool IsConsidered(const Node& node) {
    return !node.outputs().empty() && !OnlyCarriesData(node) &&
           (AnyOf(node.inputs(), IsFloat32) || AnyOf(node.outputs(), IsFloat32));
  }

  std::string RangeProblem(const Values& values) const {
    for (const Value* value : values) {
      if (!IsActivation(value)) continue;
      const Range range = statistics_[value->id()].range;
      if (range.empty()) return "no sample or marker gives its range";
      if (!(range.magnitude() <= kLargestMagnitude)) return "its numbers are infinite or too large";
    }
    return "";
  }

  bool WouldRoundConstant(const Node& node) const {
    const std::optional<Weighted> layer = Weighted::Of(node);
    return std::any_of(node.inputs().begin(), node.inputs().end(), [&](const Value* input) {
      return IsFloat32(input) && input->constant() != nullptr && input->constant()->size() > 1 &&
             !(layer && input == layer->bias()) && policy_.carried->Find(*input) == nullptr;
    });
  }

  // Empty if nothing keeps the node in float.
  std::string Obstacle(const Node& node) const {
    const Scale scale = IntegerScale(node, policy_.activations);
    if (scale == Scale::kNone) return Cat("it has no ", NumpyName(policy_.activations), " kernel");
    const Target& target = *policy_.target;
    if (!target.KernelFor(node.op()).TakesQuantized(policy_.activations)) {
      return Cat(target.name, " has no ", NumpyName(policy_.activations), " kernel for it");
    }
    if (target.quantized_fault != nullptr) {
      const float magnitude = statistics_[node.input(0)->id()].range.magnitude();
      const std::string_view fault = target.quantized_fault(node, policy_.activations, magnitude);
      if (!fault.empty()) return std::string(fault);
    }
    if (ActionFor(policy_.rules, node) == LayerRule::Action::kKeepFloat)
      return "a rule keeps it in float";
    const std::string_view needs_float = statistics_[node.output()->id()].needs_float;
    if (!needs_float.empty()) return std::string(needs_float);
    if (const Precision precision = policy_.PrecisionOf(node);
        precision != Precision::kRounded && !MovesData(node)) {
      const bool hybrid = precision == Precision::kInt8Weights && HasInt8Weights(node);
      if (!hybrid) return std::string(kSparedInFloat);
      return std::string(node.op().Is<ops::Gather>() ? kSparedRows : kSparedAsHybrid);
    }
    if (policy_.only_products && !IsComposite(node) && !MovesData(node)) {
      return std::string(kBetweenProducts);
    }
    if (policy_.only_carried && WouldRoundConstant(node)) return "its constants are not quantized";
    if (scale != Scale::kSame && !AnyOf(node.inputs(), IsActivation))
      return "it reads only constants";
    if (Any(node.outputs(), &Flow::exact)) return "its result decides something, and must be exact";
    const std::string problem = RangeProblem(node.inputs());
    return problem.empty() ? RangeProblem(node.outputs()) : problem;
  }

  // Whether it compares with a number that no sample came near.
  bool IsFarFromItsThreshold(const Node& node) const {
    const auto* binary = node.As<ops::Binary>();
    if (binary == nullptr || !binary->is_comparison()) return false;
    const int side = IsActivation(node.input(0)) ? 0 : 1;
    const std::optional<double> threshold = ScalarOf(node.input(1 - side));
    const Range seen = statistics_[node.input(side)->id()].range;
    const float room = seen.WithZero().width() / 2;
    return threshold && (*threshold < seen.lo - room || *threshold > seen.hi + room);
  }

  void LookBack(const Node& node) {
    const bool marker = node.op().Is<ops::Quantize>();
    if (!IsConsidered(node) && !marker) return;
    if (!marker) PlanOf(node).reason = Obstacle(node);
    const bool exact = (Decides(node, policy_.integer_only) && !IsFarFromItsThreshold(node)) ||
                       Any(node.outputs(), &Flow::exact);
    bool wanted = PlanOf(node).reason.empty() && (marker || !FollowsItsOperands(node));
    bool read_whole = wanted && !PicksRows(node);
    if (MovesData(node)) {
      wanted = wanted && Any(node.outputs(), &Flow::wanted);
      read_whole = wanted && !CutsData(node) && Any(node.outputs(), &Flow::read_whole);
    }
    for (const Value* input : node.inputs()) {
      if (!IsActivation(input)) continue;
      Flow& flow = flows_[input->id()];
      flow.exact = flow.exact || (exact && !flow.learned);
      flow.wanted = flow.wanted || wanted;
      flow.read_whole = flow.read_whole || read_whole;
    }
  }

  float Unlikeness(const Values& parts, const Value& whole) const {
    const ValueStatistics& seen = statistics_[whole.id()];
    Range range = seen.range.WithZero();
    for (const Value* part : parts) {
      // A constant sets the scale even where no sample picked it.
      if (IsFloat32(part) && part->constant() != nullptr) {
        range = range.Union(RangeOf(*part->constant()).Within(seen.needed));
      }
    }
    const float joined = range.width();
    float ratio = 1;
    for (const Value* part : parts) {
      if (!IsActivation(part)) continue;
      const float width = statistics_[part->id()].range.WithZero().width();
      if (width > 0) ratio = std::max(ratio, joined / width);
    }
    return ratio;
  }

  bool CutsInIntegers(const Node& node) {
    if (Any(node.inputs(), &Flow::integer) || policy_.integer_only) return true;
    const Value& whole = **std::find_if(node.inputs().begin(), node.inputs().end(), IsFloat32);
    if (Unlikeness(node.outputs(), whole) < kBadlyUnlike && !flows_[whole.id()].apart) {
      return Any(node.outputs(), &Flow::wanted);
    }
    Mark(node, &Flow::apart);
    return false;
  }

  bool MovesInIntegers(const Node& node) {
    const bool wanted = Any(node.outputs(), &Flow::wanted);
    const float unlikeness = Unlikeness(node.inputs(), *node.output());
    if (!Any(node.outputs(), &Flow::read_whole) && !policy_.integer_only &&
        (Any(node.inputs(), &Flow::apart) ||
         unlikeness >= (wanted ? kBadlyUnlike : kNoticeablyUnlike))) {
      Mark(node, &Flow::apart);
      return false;
    }
    if (unlikeness >= 4 * kBadlyUnlike) {
      warnings_.push_back(Cat(Quoted(ReportedName(node)), " joins numbers whose ranges differ ",
                              std::llround(std::min(unlikeness, 1e9F)),
                              " times, so the smaller keep few levels; keep them apart in the "
                              "model, or scale them alike"));
    }
    const bool all_integer = std::all_of(
        node.inputs().begin(), node.inputs().end(),
        [&](const Value* input) { return !IsActivation(input) || flows_[input->id()].integer; });
    return wanted || (all_integer && Any(node.inputs(), &Flow::integer)) || policy_.integer_only;
  }

  // For what is not only a move, and so counts as arithmetic in float.
  bool KeepsUnlikeRangesApart(const Node& node) const {
    if (policy_.integer_only || Any(node.outputs(), &Flow::read_whole)) return false;
    if (PicksRows(node)) return Any(node.inputs(), &Flow::apart);
    return SpreadsChannels(node) ||
           (MergesParts(node) && (Any(node.inputs(), &Flow::apart) ||
                                  Unlikeness(node.inputs(), *node.output()) >= kBadlyUnlike));
  }

  // The kernel rescales to steps of 1/256, by a factor that must be below 1.
  bool CanCompare(const Node& node) const {
    return std::all_of(node.inputs().begin(), node.inputs().end(), [&](const Value* input) {
      if (input->constant() != nullptr) return RangeOf(*input->constant()).WithZero().width() < 64;
      const float width = statistics_[input->id()].range.WithZero().width();
      return width >= 0.9F && width < 64;
    });
  }

  // Rounding a loop's float counter would change how often it runs.
  bool IsCounter(const Node& node) const {
    return !entry_point_ && node.output()->rank() == 0 && node.op().traits().elementwise &&
           !Any(node.inputs(), &Flow::learned) && !Any(node.inputs(), &Flow::integer);
  }

  void Decide(const Node& node) {
    if (node.op().Is<ops::Dequantize>() && node.input(0)->dtype() == policy_.activations) {
      Mark(node, &Flow::integer);
    }
    if (!IsConsidered(node)) return;
    NodePlan& plan = PlanOf(node);
    const bool reads_shape = node.op().Is<ops::ShapeOf>() || node.op().Is<ops::RankOf>();
    if (!plan.reason.empty()) {
      if (reads_shape || MovesData(node)) plan.reason.clear();
      return;
    }
    if (MovesData(node)) {
      plan.integer = CutsData(node) ? CutsInIntegers(node) : MovesInIntegers(node);
    } else if (FollowsItsOperands(node)) {
      plan.integer = (Any(node.inputs(), &Flow::integer) || policy_.integer_only) &&
                     (!node.op().Is<ops::Binary>() || CanCompare(node));
      if (!plan.integer && !reads_shape) plan.reason = "rounding could change its decision";
    } else if (KeepsUnlikeRangesApart(node)) {
      plan.reason = "it holds unlike ranges, which one scale would not fit";
      Mark(node, &Flow::apart);
    } else if (IsCounter(node)) {
      plan.reason = "it may count a loop's steps";
    } else {
      plan.integer = true;
    }
    for (const Value* output : node.outputs()) {
      flows_[output->id()].integer = plan.integer && IsFloat32(output);
    }
  }

  const Function& function_;
  const FunctionStatistics& statistics_;
  const Policy& policy_;
  FunctionPlan& plan_;
  std::vector<std::string>& warnings_;
  bool entry_point_;
  std::vector<Flow> flows_;
};

}  // namespace

void PlaceKernels(const Function& function, const FunctionStatistics& statistics,
                  const Policy& policy, FunctionPlan& plan, std::vector<std::string>& warnings) {
  Placer(function, statistics, policy, plan, warnings).Run();
}

}  // namespace flatlite::quantization
