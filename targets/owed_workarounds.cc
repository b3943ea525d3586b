#include "targets/owed_workarounds.h"

#include <algorithm>

#include "graph/compose/matching.h"
#include "graph/ops/opaque.h"
#include "graph/rounding.h"

namespace flatlite {
namespace {

// Builds a float copy of the function, and returns the nodes that replace quantized ones.
std::vector<Node*> BuildFloatTwin(const Function& function, Function& twin) {
  Values counterparts(function.value_id_limit());
  const auto counterpart_of = [&](const Value* value) {
    Value*& counterpart = counterparts[value->id()];
    const bool is_real = value->quantization() != nullptr;
    if (counterpart != nullptr) return counterpart;
    if (const Tensor* constant = value->constant()) {
      return counterpart = twin.AddConstant(is_real ? RealTensor(*constant) : *constant);
    }
    return counterpart =
               twin.AddInput("", {is_real ? DType::kF32 : value->dtype(), value->shape()});
  };
  std::vector<Node*> quantized;
  for (const Node& node : function.nodes()) {
    if (node.op().traits().effect != Effect::kNone || !node.op().callees().empty()) continue;
    Values operands;
    for (const Value* input : node.inputs()) operands.push_back(counterpart_of(input));
    if (node.op().Is<ops::Quantize>() || node.op().Is<ops::Dequantize>()) {
      if (IsFloat32(operands[0])) counterparts[node.output()->id()] = operands[0];
      continue;
    }
    Node* added = twin.AddNode(node.op(), operands, node.origin()).value_or(nullptr);
    if (added == nullptr) continue;
    for (const Value* output : node.outputs()) {
      counterparts[output->id()] = added->output(output->index());
    }
    if (TouchesQuantized(node)) quantized.push_back(added);
  }
  Values outputs;
  for (const Value* output : function.outputs()) outputs.push_back(counterpart_of(output));
  twin.SetOutputs(std::move(outputs));
  return quantized;
}

}  // namespace

std::vector<OwedWorkaround> OwedWorkarounds(const Model& model, const Target& target) {
  std::vector<OwedWorkaround> owed;
  for (const auto& function : model.functions()) {
    Model scratch;
    Function& twin = scratch.AddFunction("twin");
    for (Node* node : BuildFloatTwin(*function, twin)) {
      for (const Workaround& workaround : target.workarounds) {
        if (std::ranges::count(owed, &workaround, &OwedWorkaround::workaround) > 0) continue;
        const Node* previous = node->previous();
        Builder builder(twin);
        builder.SetOrigin(node->origin());
        builder.InsertBefore(node);
        if (workaround.replacement(builder, *node, target) != nullptr) {
          owed.push_back({&workaround, node->origin()});
        }
        while (node->previous() != previous) twin.Erase(*node->previous());
      }
    }
  }
  return owed;
}

}  // namespace flatlite
