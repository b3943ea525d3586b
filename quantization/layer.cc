#include "quantization/layer.h"

#include <algorithm>

#include "graph/ops/indexing.h"
#include "graph/ops/neural.h"

namespace flatlite::quantization {

bool IsComposite(const Node& node) {
  if (node.op().Is<ops::Gather>()) {
    const Value& table = *node.input(0);
    return table.constant() != nullptr && (IsFloat(table.dtype()) || table.quantization());
  }
  return node.op().traits().scale == Scale::kWeighted || node.op().Is<ops::BatchMatMul>();
}

bool HasInt8Weights(const Node& node) {
  return IsComposite(node) &&
         std::any_of(node.inputs().begin(), node.inputs().end(), [](const Value* input) {
           return input != nullptr && input->dtype() == DType::kF32 &&
                  input->constant() != nullptr && input->rank() > 1 &&
                  input->constant()->size() >= kFewestInt8Weights;
         });
}

std::vector<int> ProductDepths(const Function& function) {
  std::vector<int> depths(function.value_id_limit());
  for (const Node& node : function.nodes()) {
    int depth = 0;
    for (const Value* input : node.inputs()) {
      if (input != nullptr) depth = std::max(depth, depths[input->id()]);
    }
    // A branch or a loop may hold any number.
    constexpr int kDeep = 100;
    depth += IsComposite(node)                                       ? 1
             : node.op().callees().empty() || node.outputs().empty() ? 0
                                                                     : kDeep;
    for (const Value* output : node.outputs()) depths[output->id()] = depth;
  }
  return depths;
}

std::string ReportedName(const Node& node) {
  return node.origin()->layer.empty() ? node.origin()->composite : node.origin()->layer;
}

}  // namespace flatlite::quantization
