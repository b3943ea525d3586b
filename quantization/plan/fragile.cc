#include "quantization/plan/fragile.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <vector>

#include "graph/compose/matching.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/indexing.h"
#include "graph/ops/neural.h"
#include "graph/ops/reduction.h"
#include "graph/ops/signal.h"
#include "quantization/layer.h"
#include "quantization/measure/collector.h"
#include "quantization/plan/bounds.h"
#include "quantization/plan/kernels.h"
#include "quantization/plan/plan.h"
#include "quantization/rewrite/channel_norms.h"
#include "reports/comparison/decisions.h"
#include "reports/comparison/tally.h"
#include "targets/integer_arithmetic.h"

namespace flatlite::quantization {
namespace {

// The least SQNR that one rounding may leave (40 dB is usual). A magnifier is an operator that can
// amplify its operand's rounding error, such as a division.
constexpr double kLeastAfterMagnifier = 20;
constexpr double kLeastInLogSoftmax = 30;
constexpr double kLeastInAttention = 20;
constexpr double kLeastInOtherFixedRange = 15;
// The SQNR to aim for when a magnifier's operand needs finer steps.
constexpr double kWantedAfterMagnifier = 35;
// The largest step allowed, as a share of the period of a function like x - floor(x).
constexpr float kCoarsestFraction = 1.0F / 32;
// The largest step allowed in a number that is truncated to a table index.
constexpr float kCoarsestIndex = 1.0F / 1024;
// A fixed front end, such as a transform and a filter bank, has no more products than this.
constexpr int kFrontEndProducts = 2;
// A channel that spans less than this share of its input's range keeps too few levels.
constexpr float kLostChannel = 1.0F / 32;

constexpr std::string_view kFixedLevels = "its kernel's fixed levels do not fit the samples";
constexpr std::string_view kMagnified = "its rounding would be magnified further on";
constexpr std::string_view kDecides = "its rounding would make ties of scores that decide";
constexpr std::string_view kIndexes = "its rounding would pick other rows further on";
constexpr std::string_view kEvensOut = "it evens out an input's unlike channels";

// The largest quantization step that a value tolerates, and why.
struct Need {
  float step = kInfinity;
  int products = 0;  // How many more of them may stay in float for it.
  std::string_view reason;
};

// Whether an error in its operand is a relative one in its result.
bool MakesErrorsRelative(const Node& node) {
  const auto* unary = node.As<ops::Unary>();
  return node.op().Is<ops::Softmax>() ||
         (unary && (unary->kind == ops::Unary::kExp || unary->kind == ops::Unary::kLogistic));
}

// Whether an integer becomes the index of a lookup, within a few steps.
bool BecomesIndex(const Value* integer, int steps = 4) {
  return std::ranges::any_of(integer->uses(), [&](Use use) {
    if (use.node == nullptr || use.node->outputs().empty()) return false;
    const Op& op = use.node->op();
    if ((op.Is<ops::Gather>() || op.Is<ops::GatherNd>()) && use.index == 1) return true;
    const Value* next = use.node->output();
    return steps > 0 && !IsFloat(next->dtype()) && BecomesIndex(next, steps - 1);
  });
}

// The share of the tensor's range that its narrowest channel varies over.
float NarrowestShare(const ValueStatistics& seen) {
  float share = 1;
  for (const ChannelStatistics& channel : seen.channels) {
    if (channel.range.width() > 0) {
      share = std::min(share, channel.range.width() / seen.range.WithZero().width());
    }
  }
  return share;
}

class FragileFinder {
 public:
  FragileFinder(const Function& function, DType activations, FunctionStatistics& statistics)
      : function_(function),
        activations_(activations),
        statistics_(statistics),
        needs_(function.value_id_limit()),
        depths_(ProductDepths(function)) {}

  void Run() {
    for (auto node = function_.nodes().rbegin(); node != function_.nodes().rend(); ++node) {
      if (node->outputs().empty() || OnlyCarriesData(*node)) continue;
      if (node->op().traits().scale == Scale::kFixed) CheckFixedLevels(*node);
      if (const int index = MagnifiedOperand(*node); index >= 0) CheckMagnifier(*node, index);
      if (IsChoice(*node)) CheckChoice(*node);
      if (node->op().Is<ops::Cast>()) CheckIndex(*node);
      if (depths_[node->output()->id()] == 0) CheckEvening(*node);
      MeetNeeds(*node);
    }
    for (const Value* input : function_.inputs()) {
      if (!IsActivation(input) || NarrowestShare(Of(input)) >= kLostChannel) continue;
      for (const Node* node : NormalizationOf(*input)) Keep(*node, kEvensOut);
    }
  }

 private:
  ValueStatistics& Of(const Value* value) { return statistics_[value->id()]; }
  float WidthOf(const Value* value) { return Of(value).range.WithZero().width(); }
  // A spectrum has no levels, and counts in steps of its own.
  float StepOf(const Value* value) {
    return value->dtype() == DType::kC64 ? 1
                                         : ParametersFor(Of(value).range, activations_)->scale();
  }

  void Keep(const Node& node, std::string_view reason) { Of(node.output()).needs_float = reason; }

  void Ask(const Value* value, Need need) {
    const bool known = value->dtype() == DType::kC64 || !Of(value).range.empty();
    if (known && need.step < needs_[value->id()].step) needs_[value->id()] = need;
  }

  void CheckFixedLevels(const Node& node) {
    const Value* result = node.output();
    const std::vector<Use>& uses = result->uses();
    const bool attends = node.op().Is<ops::Softmax>() && result->rank() > 2 &&
                         std::any_of(uses.begin(), uses.end(), [](Use use) { return use.node; });
    const double least = node.op().Is<ops::LogSoftmax>() ? kLeastInLogSoftmax
                         : attends                       ? kLeastInAttention
                                                         : kLeastInOtherFixedRange;
    const double sqnr = ToDecibels(Of(result).fixed_signal, Of(result).fixed_noise);
    if (sqnr >= least) return;
    Keep(node, kFixedLevels);
    // If a scale fitted to the attention weights is still too coarse, their readers stay float too.
    const double gain =
        20 * std::log10(FixedParameters(node, activations_)->scale() / StepOf(result));
    if (!attends || sqnr + gain >= least) return;
    for (const Use& use : uses) {
      if (use.node != nullptr && !use.node->outputs().empty()) Keep(*use.node, kFixedLevels);
    }
  }

  // The SQNR of the node's results when the probed numbers of its operand are rounded.
  double SqnrAfter(const Node& node, const Value* operand) {
    const auto* unary = node.As<ops::Unary>();
    const float step = StepOf(operand);
    const Range results = Of(node.output()).range;
    const auto apply = [&](double x) -> double {
      if (unary == nullptr) return 1 / x;
      if (unary->kind != ops::Unary::kLog) return std::sin(x);
      return std::max<double>(std::log(std::max(x, 0.0)), results.lo);
    };
    double signal = 0;
    double noise = 0;
    for (const float x : Of(node.output()).probes) {
      const double exact = apply(x);
      if (!std::isfinite(exact)) continue;
      signal += exact * exact;
      noise += std::pow(exact - apply(std::rint(x / step) * step), 2);
    }
    return ToDecibels(signal, noise);
  }

  void CheckMagnifier(const Node& node, int index) {
    const Value* operand = node.input(index);
    if (Of(operand).range.empty() || !std::isfinite(WidthOf(operand))) return;
    const auto* unary = node.As<ops::Unary>();
    const auto* binary = node.As<ops::Binary>();
    float step = kInfinity;
    if (binary != nullptr && binary->kind == ops::Binary::kFloorMod) {
      const Tensor* divisor = node.input(1)->constant();
      step =
          (divisor ? RangeOf(*divisor) : Of(node.input(1)).range).magnitude() * kCoarsestFraction;
    } else if (unary != nullptr && unary->kind >= ops::Unary::kFloor) {
      step = kCoarsestFraction;
    } else if (const double sqnr = SqnrAfter(node, operand); sqnr < kLeastAfterMagnifier) {
      step = StepOf(operand) * std::pow(10.0, (std::max(sqnr, -20.0) - kWantedAfterMagnifier) / 20);
    }
    if (step >= StepOf(operand)) return;
    Keep(node, kMagnified);
    if (const Node* fraction = FractionAfter(node)) Keep(*fraction, kMagnified);
    const int depth = depths_[operand->id()];
    Ask(operand, {step, depth <= kFrontEndProducts ? depth : 1, kMagnified});
  }

  void CheckIndex(const Node& cast) {
    const Value* number = cast.input(0);
    if (!IsActivation(number) || IsFloat(cast.output()->dtype()) || !BecomesIndex(cast.output()))
      return;
    // An interpolation between two rows changes little where the rows change.
    const auto rounding = Producer<ops::Unary>(number);
    if (rounding && FractionAfter(*rounding.node) != nullptr) return;
    const int depth = depths_[number->id()];
    Ask(number, {kCoarsestIndex, depth <= kFrontEndProducts ? depth : 1, kIndexes});
  }

  void CheckChoice(const Node& node) {
    std::vector<float> gaps = Of(node.output()).probes;
    if (gaps.empty()) return;
    const auto quartile = gaps.begin() + std::ssize(gaps) / 4;
    std::nth_element(gaps.begin(), quartile, gaps.end());
    const Value* scores = node.input(node.op().Is<ops::NonMaxSuppression>() ? 1 : 0);
    if (Of(scores).range.empty() || *quartile >= StepOf(scores)) return;
    if (node.op().Is<ops::TopK>()) Keep(node, kDecides);
    Ask(scores, {*quartile, 0, kDecides});
  }

  // Keeps in float a node that evens out very unequal channels, as feature normalization does.
  // Rounding its input would leave some channels few levels.
  void CheckEvening(const Node& node) {
    const auto* binary = node.As<ops::Binary>();
    if (binary == nullptr || !IsActivation(node.output())) return;
    const Value* x = node.input(node.input(0)->constant() != nullptr ? 1 : 0);
    if (!IsActivation(x) || (!node.input(0)->constant() && !node.input(1)->constant())) return;
    const float share = NarrowestShare(Of(x));
    if (share >= kLostChannel || NarrowestShare(Of(node.output())) < 8 * share) return;
    Keep(node, kEvensOut);
    Ask(x, {share * StepOf(x), 0, kEvensOut});
  }

  // If a result needs finer steps than quantization gives it, the need passes to the operands.
  void MeetNeeds(const Node& node) {
    for (const Value* result : node.outputs()) {
      Need need = needs_[result->id()];
      if (need.step >= StepOf(result)) continue;
      if (IsComposite(node) && need.products-- == 0) continue;
      Keep(node, need.reason);
      Of(result).needs_tails = MakesErrorsRelative(node);
      if (Of(result).needs_tails && need.reason != kIndexes) continue;
      const auto* binary = node.As<ops::Binary>();
      const bool keeps_units = MovesData(node) || PicksElements(node) ||
                               node.op().Is<ops::Clamp>() ||
                               (binary != nullptr && binary->kind <= ops::Binary::kSub);
      for (const Value* input : node.inputs()) {
        const float ratio = keeps_units ? 1 : StepOf(input) / StepOf(result);
        Ask(input, {need.step * ratio, need.products, need.reason});
      }
    }
  }

  const Function& function_;
  DType activations_;
  FunctionStatistics& statistics_;
  std::vector<Need> needs_;
  std::vector<int> depths_;
};

}  // namespace

void MarkFragileNodes(const Model& model, DType activations, Statistics& statistics) {
  // Bounds keep masks out of the ranges. They go on a copy, since the findings may lift a bound.
  Statistics bounded = statistics;
  BoundByConsumers(model, activations, bounded);
  for (const auto& function : model.functions()) {
    FunctionStatistics& found = bounded[*function];
    FragileFinder(*function, activations, found).Run();
    FunctionStatistics& values = statistics[*function];
    for (size_t id = 0; id < values.size(); ++id) {
      values[id].needs_float = found[id].needs_float;
      values[id].needs_tails = found[id].needs_tails;
    }
  }
}

}  // namespace flatlite::quantization
