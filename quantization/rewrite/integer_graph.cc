#include "quantization/rewrite/integer_graph.h"

#include <map>
#include <tuple>
#include <utility>

#include "graph/builder.h"
#include "graph/ops/elementwise.h"
#include "graph/rewriter.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

QuantizationPtr AsUnsigned(const Quantization& parameters) {
  return PerTensor(parameters.scale(), parameters.zero_point() + 128);
}

class PlanApplier {
 public:
  PlanApplier(Function& function, const FunctionPlan& plan, const Policy& policy)
      : function_(function),
        plan_(plan),
        policy_(policy),
        builder_(function),
        converted_(plan.size()) {}

  absl::Status Run() {
    const bool entry_point = IsEntryPoint(function_);
    const DType input_type = entry_point ? policy_.inputs : DType::kF32;
    const DType output_type = entry_point ? policy_.outputs : DType::kF32;
    for (Value* input : function_.inputs()) {
      if (input_type == DType::kF32 || input->dtype() != DType::kF32) continue;
      FL_ASSIGN_OR_RETURN(QuantizationPtr parameters, IoParameters(*input, input_type));
      function_.SetInputType(input, {input_type, input->shape(), std::move(parameters)});
      converted_[input->id()] = true;
    }
    for (Node* next = function_.first_node(); next != nullptr;) {
      Node& node = *std::exchange(next, next->next());
      builder_.InsertBefore(&node);
      if (node.op().Is<ops::Quantize>()) {
        CancelIfNeedless(node);
      } else if (const absl::Status status = Convert(node); !status.ok()) {
        return InContext(status, ToString(*node.origin()));
      }
    }
    builder_.InsertBefore(nullptr);
    Values outputs = function_.outputs();
    for (Value*& output : outputs) {
      if (output_type == DType::kF32 || (output->dtype() != DType::kF32 && !IsConverted(output))) {
        output = AsFloat(output);
      } else {
        FL_ASSIGN_OR_RETURN(const QuantizationPtr parameters, IoParameters(*output, output_type));
        output = AsIntegers(output, output_type, parameters);
      }
    }
    function_.SetOutputs(std::move(outputs));
    function_.RemoveDeadNodes();
    return builder_.status();
  }

 private:
  bool IsConverted(const Value* value) const {
    return value->id() < converted_.size() && converted_[value->id()];
  }

  absl::StatusOr<QuantizationPtr> IoParameters(const Value& value, DType dtype) const {
    const QuantizationPtr parameters =
        value.constant() ? ParametersFor(RangeOf(*value.constant()), policy_.activations)
                         : plan_[value.id()].parameters;
    if (parameters == nullptr) {
      return WrongUsage("--io-type ", NumpyName(dtype),
                        " needs the range of every input and output: ",
                        "use --quantize int8 with --calibration SAMPLES");
    }
    return dtype == DType::kU8 ? AsUnsigned(*parameters) : parameters;
  }

  absl::Status Convert(Node& node) {
    // A marker's Dequantize reads integers whichever way it came by them.
    if (node.op().Is<ops::Dequantize>()) return absl::OkStatus();
    const bool integer = RunsOnIntegers(plan_, node);
    for (int i = 0; i < node.input_count(); ++i) {
      Value* input = node.input(i);
      if (input == nullptr) continue;
      Value* operand = integer ? Planned(input, plan_[node.output()->id()].producer.operands[i])
                               : AsFloat(input);
      if (operand != input) function_.SetInput(node, i, operand);
    }
    FL_RETURN_IF_ERROR(builder_.status());
    if (!integer) return absl::OkStatus();
    FL_RETURN_IF_ERROR(function_.Reinfer(node).status());
    for (Value* output : node.outputs()) {
      if (plan_[output->id()].parameters == nullptr) continue;
      function_.SetQuantization(output, plan_[output->id()].parameters);
      converted_[output->id()] = true;
    }
    return absl::OkStatus();
  }

  // Removes a quantization marker whose operand already has the same parameters.
  void CancelIfNeedless(Node& node) {
    Value* source = IntegerSource(node.input(0));
    if (source->dtype() != node.output()->dtype() ||
        !SameQuantization(source->quantization(), node.output()->quantization())) {
      return;
    }
    for (const Use& use : node.output()->uses()) {
      if (use.node == nullptr || !use.node->op().Is<ops::Dequantize>()) return;
    }
    function_.ReplaceUses(node.output(), source);
    function_.Erase(node);
  }

  Value* Planned(Value* input, const OperandPlan& operand) {
    if (operand.parameters) return AsIntegers(input, policy_.activations, operand.parameters);
    if (!operand.constant) return input;
    Value*& constant =
        constants_[{operand.constant->identity(), operand.constant->quantization().get()}];
    if (constant == nullptr) constant = function_.AddConstant(*operand.constant);
    return constant;
  }

  // Looks through a Dequantize, so that the pair cancels.
  Value* IntegerSource(Value* value) const {
    const auto dequantize = Producer<ops::Dequantize>(value);
    if (!dequantize || dequantize.input(0)->dtype() != policy_.activations) return value;
    const QuantizationPtr& parameters = dequantize.input(0)->quantization();
    return parameters && !parameters->per_channel() ? dequantize.input(0) : value;
  }

  // A conversion belongs to the layer whose result it converts.
  void TakeOriginOf(const Value* value) {
    Origin origin{.layer = value->name(), .operation = "input"};
    builder_.SetOrigin(value->producer() ? value->producer()->origin()
                                         : std::make_shared<const Origin>(std::move(origin)));
  }

  Value* AsIntegers(Value* value, DType dtype, const QuantizationPtr& parameters) {
    if (value->constant())
      return builder_.Constant(QuantizeTensor(*value->constant(), dtype, parameters));
    value = IntegerSource(value);
    if (value->dtype() == dtype && SameQuantization(value->quantization(), parameters))
      return value;
    Value*& made = quantized_[{value->id(), dtype, parameters->scale(), parameters->zero_point()}];
    if (made == nullptr) {
      TakeOriginOf(value);
      made = builder_.EmitQuantized(ops::Quantize{dtype}, {value}, parameters);
    }
    return made;
  }

  Value* AsFloat(Value* value) {
    const Tensor* carried = policy_.carried->Find(*value);
    if (!IsConverted(value) && carried == nullptr) return value;
    Value*& made = dequantized_[value->id()];
    if (made == nullptr) {
      TakeOriginOf(value);
      made = builder_.Emit(ops::Dequantize{}, {carried ? builder_.Constant(*carried) : value});
    }
    return made;
  }

  Function& function_;
  const FunctionPlan& plan_;
  const Policy& policy_;
  Builder builder_;
  std::vector<bool> converted_;  // Was float32, and now holds integers.
  std::map<std::pair<const void*, const Quantization*>, Value*> constants_;
  std::map<std::tuple<int, DType, float, int64_t>, Value*> quantized_;
  std::map<int, Value*> dequantized_;
};

}  // namespace

absl::Status ApplyPlan(const Plan& plan, const Policy& policy, Model& model) {
  for (const auto& function : model.functions()) {
    FL_RETURN_IF_ERROR(PlanApplier(*function, plan.values.at(*function), policy).Run());
  }
  return absl::OkStatus();
}

}  // namespace flatlite::quantization
