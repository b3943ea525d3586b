#include "quantization/plan/operands.h"

#include <map>
#include <tuple>

#include "graph/ops/elementwise.h"
#include "graph/ops/neural.h"
#include "quantization/layer.h"
#include "quantization/plan/weights.h"

namespace flatlite::quantization {
namespace {

// Delegates leave to slower kernels a sum whose operand is 1024 times finer than its result.
constexpr float kFinestAddend = 1.0F / 1000;

// Past these bounds a constant saturates the result whatever the other operand is, so a mask of
// -1e9 need not set its scale.
Range UsefulConstants(ops::Binary::Kind kind, int index, const Quantization& other,
                      const Quantization& result, DType dtype) {
  const Range x = RangeOf(other, dtype);
  const Range y = RangeOf(result, dtype);
  switch (kind) {
    case ops::Binary::kAdd: return {y.lo - x.hi, y.hi - x.lo};
    case ops::Binary::kSub:
      return index == 0 ? Range{y.lo + x.lo, y.hi + x.hi} : Range{x.lo - y.hi, x.hi - y.lo};
    case ops::Binary::kMul: return {-y.magnitude() / other.scale(), y.magnitude() / other.scale()};
    default: return kAllNumbers;
  }
}

class OperandPlanner {
 public:
  OperandPlanner(const Policy& policy, FunctionPlan& plan) : policy_(policy), plan_(plan) {}

  void PlanNode(const Node& node) {
    const QuantizationPtr& result = ParametersOf(node.output());
    const bool shares = node.op().traits().scale == Scale::kSame && result != nullptr;
    NodePlan& plan = plan_[node.output()->id()].producer;
    const std::optional<Weighted> layer = Weighted::Of(node);
    for (int i = 0; i < node.input_count(); ++i) {
      const Value* input = node.input(i);
      if (IsActivation(input)) {
        plan.operands[i].parameters = shares ? result : ParametersOf(input);
      } else if (input != nullptr && input->dtype() == DType::kF32 && !layer) {
        plan.operands[i].constant = Rounded(*input, shares ? result : ForConstant(node, i));
      }
    }
    if (layer) PlanLayer(*layer, plan);
  }

 private:
  const QuantizationPtr& ParametersOf(const Value* value) const {
    return plan_[value->id()].parameters;
  }

  void PlanLayer(const Weighted& layer, NodePlan& plan) const {
    OperandPlan& weights = plan.operands[Weighted::kWeightsIndex];
    if (weights.parameters != nullptr && weights.parameters->zero_point() != 0) {
      weights.parameters =
          SymmetricParametersFor(RangeOf(*weights.parameters, DType::kI8), DType::kI8);
    }
    if (layer.bias() == nullptr) return;
    plan.operands[layer.bias_index()].constant =
        RoundBias(plan.bias, ParametersOf(layer.input())->scale(),
                  weights.constant ? *weights.constant->quantization() : *weights.parameters,
                  policy_.activations);
  }

  QuantizationPtr ForConstant(const Node& node, int index) const {
    const DType dtype = policy_.activations;
    const Value& constant = *node.input(index);
    const Range all = RangeOf(*constant.constant());
    Range range = all;
    float finest = 0;
    const auto* binary = node.As<ops::Binary>();
    if (binary && IsActivation(node.output())) {
      const Quantization& result = *ParametersOf(node.output());
      range = all.Within(UsefulConstants(binary->kind, index, *ParametersOf(node.input(1 - index)),
                                         result, dtype));
      const bool sum = binary->kind == ops::Binary::kAdd || binary->kind == ops::Binary::kSub;
      if (sum) finest = result.scale() * kFinestAddend;
      if (range.WithZero().width() == 0) return PerTensor(result.scale(), 0);
    }
    const Tensor* carried = policy_.carried->Find(constant);
    if (carried && carried->dtype() == dtype && !carried->quantization()->per_channel() &&
        range.width() == all.width()) {
      return carried->quantization();
    }
    if (node.op().Is<ops::BatchMatMul>()) return SymmetricParametersFor(range, dtype);
    const QuantizationPtr parameters = ParametersFor(range, dtype);
    return parameters->scale() < finest ? PerTensor(finest, parameters->zero_point()) : parameters;
  }

  // Nodes that want a constant at the same parameters get the same tensor.
  const Tensor& Rounded(const Value& constant, const QuantizationPtr& parameters) {
    const auto [entry, is_new] =
        rounded_.try_emplace({constant.id(), parameters->scale(), parameters->zero_point()});
    if (is_new)
      entry->second = QuantizeTensor(*constant.constant(), policy_.activations, parameters);
    return entry->second;
  }

  const Policy& policy_;
  FunctionPlan& plan_;
  std::map<std::tuple<int, float, int64_t>, Tensor> rounded_;
};

}  // namespace

void PlanOperands(const Function& function, const Policy& policy, FunctionPlan& plan) {
  OperandPlanner planner(policy, plan);
  for (const Node& node : function.nodes()) {
    if (RunsOnIntegers(plan, node)) planner.PlanNode(node);
  }
}

}  // namespace flatlite::quantization
