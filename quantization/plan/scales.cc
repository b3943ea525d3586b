#include "quantization/plan/scales.h"

#include <algorithm>
#include <cmath>

#include "graph/ops/elementwise.h"
#include "graph/ops/neural.h"
#include "quantization/layer.h"
#include "quantization/plan/kernels.h"
#include "targets/integer_arithmetic.h"

namespace flatlite::quantization {
namespace {

// Kernels abort, and delegates refuse a file, where rescaling multiplies by 256 or more.
constexpr float kLargestMultiplier = 128;
// If sharing a scale would coarsen an operand with other readers this much, it is requantized.
constexpr float kTolerableWidening = 1.3F;
// Below this, softmax cannot form its multiplier.
constexpr float kLeastSoftmaxScale = 1e-7F;
constexpr int kWideningSweeps = 4;

bool Covers(const Quantization& parameters, DType dtype, Range range) {
  const Range held = RangeOf(parameters, dtype);
  return range.empty() ||
         (range.lo >= held.lo - parameters.scale() && range.hi <= held.hi + parameters.scale());
}

QuantizationPtr PerTensorOf(const Type& type, DType dtype) {
  const bool fits = type.dtype == dtype && type.quantization && !type.quantization->per_channel();
  return fits ? type.quantization : nullptr;
}

}  // namespace

Scales::Scales(const Function& function, const FunctionStatistics& statistics, const Policy& policy,
               FunctionPlan& plan)
    : function_(function),
      statistics_(statistics),
      policy_(policy),
      plan_(plan),
      sets_(function.value_id_limit()),
      groups_(function.value_id_limit()),
      wishes_(function.value_id_limit()) {
  FindWishes();
  const bool takes_pixels = policy.pixel_levels && function.inputs().size() == 1 &&
                            function.name() == function.model().signatures()[0].function;
  for (const Value* input : function.inputs()) {
    QuantizationPtr& wish = wishes_[input->id()];
    if (takes_pixels && !wish &&
        Covers(*policy.pixel_levels, policy.activations, statistics[input->id()].range))
      wish = policy.pixel_levels;
    Start(input, wish);
  }
  for (const Node& node : function.nodes()) {
    const Scale scale = RunsOnIntegers(plan, node) ? node.op().traits().scale : Scale::kNone;
    for (const Value* output : node.outputs()) Start(output, wishes_[output->id()]);
    if (node.op().Is<ops::Dequantize>()) {
      Start(node.output(), PerTensorOf(node.input(0)->type(), policy.activations));
    } else if (scale == Scale::kFixed) {
      Start(node.output(), FixedParameters(node, policy.activations));
    } else if (scale == Scale::kSame && IsActivation(node.output())) {
      Share(node);
    }
  }
  const Target* accelerator = policy.target != nullptr ? policy.target->accelerator.get() : nullptr;
  for (const Node& node : function.nodes()) {
    if (accelerator != nullptr && accelerator->KernelFor(node.op()).needs_symmetric_factor &&
        RunsOnIntegers(plan, node) && IsActivation(node.input(1))) {
      GroupOf(node.input(1)).symmetric = true;
    }
  }
  for (Group& group : groups_) {
    if (!group.pinned && !group.range.empty()) {
      group.parameters = (group.symmetric ? SymmetricParametersFor : ParametersFor)(
          group.range, policy.activations);
    }
  }
  Publish();
}

void Scales::FindWishes() {
  for (auto node = function_.nodes().rbegin(); node != function_.nodes().rend(); ++node) {
    QuantizationPtr wish;
    if (node->op().Is<ops::Quantize>()) {
      wish = PerTensorOf(node->output()->type(), policy_.activations);
    } else if (RunsOnIntegers(plan_, *node) && PicksElements(*node) &&
               node->outputs().size() == 1) {
      wish = wishes_[node->output()->id()];
    }
    for (const Value* input : node->inputs()) {
      if (IsActivation(input) && input->uses().size() == 1) wishes_[input->id()] = wish;
    }
  }
}

void Scales::Start(const Value* value, const QuantizationPtr& pinned) {
  if (!IsActivation(value)) return;
  groups_[value->id()] = {
      pinned ? RangeOf(*pinned, policy_.activations) : statistics_[value->id()].range, pinned,
      pinned != nullptr};
}

// The constant's range without numbers that its consumers ignore, such as a mask. Table rows that
// no sample read still count.
Range Scales::ConstantRange(const Node& node, const Value& constant) const {
  const ValueStatistics& result = statistics_[node.output()->id()];
  return RangeOf(*constant.constant())
      .Within(node.op().Is<ops::Binary>() ? result.range : result.needed);
}

void Scales::Share(const Node& node) {
  const Value* result = node.output();
  Range constants;
  Range operands;
  QuantizationPtr carried;
  Values computed;
  for (Value* input : node.inputs()) {
    if (IsActivation(input)) {
      computed.push_back(input);
      operands = operands.Union(GroupOf(input).range);
    } else if (input != nullptr && input->dtype() == DType::kF32) {
      constants = constants.Union(ConstantRange(node, *input));
      const Tensor* integers = policy_.carried->Find(*input);
      if (integers) carried = PerTensorOf(integers->type(), policy_.activations);
    }
  }
  for (const Value* output : node.outputs()) {
    if (IsActivation(output)) sets_.Join(result->id(), output->id());
  }
  if (computed.size() == 1 && constants.empty()) return sets_.Join(computed[0]->id(), result->id());

  Group& group = GroupOf(result);
  const QuantizationPtr first = computed.empty() ? carried : GroupOf(computed[0]).parameters;
  const auto has_first = [&](const Value* v) {
    return SameQuantization(GroupOf(v).parameters, first);
  };
  if (!group.pinned && first != nullptr && Covers(*first, policy_.activations, constants) &&
      std::all_of(computed.begin(), computed.end(), has_first)) {
    Start(result, first);
  }
  if (group.pinned) return;
  group.range = operands.Within(group.range).Union(constants).WithZero();
  for (const Value* operand : computed) JoinIfCheap(result, operand);
}

// An operand that does not join is requantized.
void Scales::JoinIfCheap(const Value* result, const Value* operand) {
  Group& group = GroupOf(result);
  const Group& own = GroupOf(operand);
  if (own.pinned) return;
  if (operand->uses().size() > 1 || sets_.Find(operand->id()) != operand->id()) {
    const Range joined = group.range.Union(own.range);
    const float narrower = std::min(own.range.WithZero().width(), group.range.width());
    if (joined.width() > narrower * kTolerableWidening) return;
    group.range = joined;
  }
  sets_.Join(result->id(), operand->id());
}

float Scales::LeastResultScale(const Node& node) {
  const auto scale_of = [&](const Value* value) {
    return IsActivation(value) ? GroupOf(value).parameters->scale() : 0.0F;
  };
  if (const std::optional<Weighted> layer = Weighted::Of(node)) {
    // Computed weights become symmetric, which at most doubles their scale.
    float weight_scale = 2 * scale_of(layer->weights());
    if (layer->weights()->constant() != nullptr) {
      const Tensor& weights =
          *plan_[node.output()->id()].producer.operands[Weighted::kWeightsIndex].constant;
      weight_scale = RangeOf(weights.quantization()->scales).hi;
    }
    const double product = double{scale_of(layer->input())} * weight_scale;
    const double largest_sum = product * 255 * 127 * static_cast<double>(layer->row_size());
    double largest_bias = 0;
    for (const double bias : plan_[node.output()->id()].producer.bias) {
      largest_bias = std::max(largest_bias, std::abs(bias));
    }
    // For a multiplier above 1 the kernels shift the sum left in 32 bits, where it must still fit.
    const double unshifted = std::min(2 * product, (largest_sum + largest_bias) * 0x1p-29);
    return static_cast<float>(std::max(product / kLargestMultiplier, unshifted));
  }
  const float a = scale_of(node.input(0));
  const float b = scale_of(node.input(1));
  if (node.op().Is<ops::BatchMatMul>()) return a * b / kLargestMultiplier;
  if (const auto* binary = node.As<ops::Binary>()) {
    if (binary->kind == ops::Binary::kMul) return a * b / kLargestMultiplier;
    if (binary->kind == ops::Binary::kSquaredDifference) {
      float larger = std::max(a, b);
      for (const Value* input : node.inputs()) {
        if (input->constant())
          larger = std::max(larger, RangeOf(*input->constant()).magnitude() / 127);
      }
      return larger * larger / 2048;
    }
    return (binary->kind == ops::Binary::kPrelu ? a : std::max(a, b)) / kLargestMultiplier;
  }
  if (const auto* unary = node.As<ops::Unary>()) {
    const bool rescales = unary->kind == ops::Unary::kHardSwish || unary->kind == ops::Unary::kAbs;
    return rescales ? 2 * a / kLargestMultiplier : 0;
  }
  return a / kLargestMultiplier;
}

// Returns whether the scale was wide enough already.
bool Scales::Widen(const Value* value, float least_scale, bool allowed) {
  Group& group = GroupOf(value);
  if (group.parameters->scale() >= least_scale) return true;
  if (allowed && !group.pinned) {
    group.parameters = PerTensor(least_scale, group.parameters->zero_point());
  }
  return false;
}

void Scales::MeetKernelLimits() {
  // Widening a group may push an earlier node past its limit, so this takes several passes.
  for (int sweep = 1; sweep <= kWideningSweeps; ++sweep) {
    const bool last = sweep == kWideningSweeps;
    bool settled = true;
    for (const Node& node : function_.nodes()) {
      if (!RunsOnIntegers(plan_, node) || !IsActivation(node.output())) continue;
      const Scale scale = node.op().traits().scale;
      bool met = true;
      if (const auto* softmax = node.As<ops::Softmax>()) {
        met = softmax->beta > 0 && Widen(node.input(0), kLeastSoftmaxScale / softmax->beta, !last);
      } else if (node.op().Is<ops::LogSoftmax>()) {
        met = Widen(node.input(0), kLeastSoftmaxScale, !last);
      } else if (scale == Scale::kFree || scale == Scale::kWeighted) {
        met = Widen(node.output(), LeastResultScale(node), !last);
      }
      settled = settled && met;
      if (!met && last) {
        plan_[node.output()->id()].producer = {.reason =
                                                   "its scales are too far apart for the kernel"};
      }
    }
    if (settled) break;
  }
  Publish();
}

void Scales::Publish() {
  for (size_t id = 0; id < groups_.size(); ++id) {
    plan_[id].parameters = groups_[sets_.Find(static_cast<int>(id))].parameters;
  }
}

}  // namespace flatlite::quantization
