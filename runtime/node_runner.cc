#include "runtime/node_runner.h"

#include <optional>
#include <utility>

#include "runtime/node_kernel.h"
#include "support/status.h"

namespace flatlite {

struct NodeRunner::Parts {
  Workspace workspace;
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  std::optional<NodeKernel> kernel;
};

NodeRunner::NodeRunner(const Node& node, KernelSet kernels)
    : parts_(new Parts{Workspace({.kernels = kernels})}) {
  for (const Value* input : node.inputs()) {
    const Tensor* constant = input->constant();
    parts_->inputs.push_back({constant ? Slot::kConstant : Slot::kInput,
                              {input->type()},
                              constant ? *constant : Tensor()});
  }
  for (const Value* output : node.outputs()) {
    parts_->outputs.push_back({Slot::kHeap, {output->type()}});
  }
  const auto pointers = [](std::vector<Slot>& slots) {
    std::vector<Slot*> each;
    for (Slot& slot : slots) each.push_back(&slot);
    return each;
  };
  parts_->kernel.emplace(node.op(), pointers(parts_->inputs), pointers(parts_->outputs));
}

NodeRunner::NodeRunner(NodeRunner&&) noexcept = default;
NodeRunner& NodeRunner::operator=(NodeRunner&&) noexcept = default;
NodeRunner::~NodeRunner() = default;

absl::StatusOr<std::vector<Tensor>> NodeRunner::Run(std::span<const Tensor> inputs) {
  for (Slot& slot : parts_->inputs) {
    if (slot.place == Slot::kConstant) continue;
    if (inputs.empty() || inputs[0].dtype() != slot.fact.type.dtype) {
      return InternalError("a node is run on the wrong tensors");
    }
    slot.tensor = inputs[0].WithQuantization(slot.fact.type.quantization);
    inputs = inputs.subspan(1);
  }
  FL_RETURN_IF_ERROR(parts_->kernel->InferAndRun(parts_->workspace));
  for (Slot& slot : parts_->inputs) {
    if (slot.place != Slot::kConstant) slot.tensor = Tensor();
  }
  std::vector<Tensor> results;
  for (Slot& slot : parts_->outputs) results.push_back(std::exchange(slot.tensor, Tensor()));
  return results;
}

}  // namespace flatlite
