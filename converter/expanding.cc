#include "converter/expanding.h"

#include <utility>

#include "graph/builder.h"
#include "graph/ops/neural.h"
#include "graph/ops/opaque.h"
#include "support/limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

void ReplaceNode(Function& function, Node& node, const Values& results) {
  for (Value* output : node.outputs()) function.ReplaceUses(output, results[output->index()]);
  function.Erase(node);
}

}  // namespace

absl::Status ExpandCompositesAndSparseWeights(Model& model) {
  int64_t added_nodes = 0;
  for (Function* function : model.CalleesFirst()) {
    for (Node* next = function->first_node(); next != nullptr;) {
      Node& node = *std::exchange(next, next->next());
      const auto* opaque = node.As<ops::Opaque>();
      if (opaque == nullptr) continue;
      if (opaque->is_composite()) {
        const Function& body = *model.FindFunction(opaque->decomposition.name);
        if ((added_nodes += std::ssize(body.nodes())) > limits::kNodes) {
          return Unsupported("its composites hold more operators than the limit of ",
                             limits::kNodes);
        }
        Builder builder(*function);
        builder.InsertBefore(&node);
        const Values results = builder.Inline(body, node.inputs());
        FL_RETURN_IF_ERROR(builder.status());
        ReplaceNode(*function, node, results);
      } else if (MeaningOf(node).Is<ops::FullyConnected>()) {
        function->SetOp(node, MeaningOf(node));
      } else if (MeaningOf(node).Is<ops::Bitcast>() && node.input(0)->constant() != nullptr) {
        const Tensor dense =
            node.input(0)->constant()->WithQuantization(node.output()->quantization());
        ReplaceNode(*function, node, {function->AddConstant(dense)});
      }
    }
  }
  model.RemoveUnreachableFunctions();
  return absl::OkStatus();
}

}  // namespace flatlite
