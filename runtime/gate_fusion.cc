#include "runtime/gate_fusion.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <vector>

#include "runtime/kernels/fast/kernels.h"
#include "runtime/node_runner.h"
#include "runtime/session.h"

namespace flatlite {
namespace {

constexpr int64_t kGateLevels = 256;
constexpr size_t kLongestGate = 4;

bool IsPlannedInt8(const Slot& slot) {
  return (slot.place == Slot::kArena || slot.place == Slot::kInput) && fast::IsInt8(slot.tensor);
}

// Whether each of its results depends only on the same element of operands that are not constants.
bool MapsLevels(const Step& step) {
  if (!step.run || !step.node->op().traits().elementwise || step.outputs.size() != 1 ||
      !IsPlannedInt8(*step.outputs[0])) {
    return false;
  }
  const int64_t size = step.outputs[0]->tensor.size();
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    const Slot& input = *step.inputs[i];
    const bool fits = step.node->input(i)->constant() != nullptr
                          ? input.tensor.size() == 1
                          : IsPlannedInt8(input) && input.tensor.size() == size;
    if (!fits) return false;
  }
  return size >= kGateLevels;
}

bool Reads(const Step& step, const Value* value) {
  const Values& inputs = step.node->inputs();
  return std::find(inputs.begin(), inputs.end(), value) != inputs.end();
}

// What these steps make of each level of `root`. Empty unless each reads only that and the result
// before it, and nothing else reads that result.
std::optional<Tensor> TableOfGate(std::span<const Step> gate, const Value& root) {
  Tensor levels = Tensor::Uninitialized(DType::kI8, {kGateLevels});
  std::iota(levels.mutable_data<uint8_t>(), levels.mutable_data<uint8_t>() + kGateLevels, 0);
  Tensor table;
  const Value* before = nullptr;
  for (const Step& step : gate) {
    if (before != nullptr && (before->uses().size() != 1 || !Reads(step, before)))
      return std::nullopt;
    std::vector<Tensor> operands;
    for (const Value* input : step.node->inputs()) {
      if (input->constant() != nullptr) continue;
      if (input != &root && input != before) return std::nullopt;
      operands.push_back(input == before ? table : levels);
    }
    const auto results = NodeRunner(*step.node, KernelSet::kReference).Run(operands);
    if (!results.ok()) return std::nullopt;
    table = results->front();
    before = step.node->output();
  }
  return table;
}

// The last step must read the root too, which keeps that in the arena until then.
bool FuseGate(std::span<Step> gate, int operand, Workspace& workspace) {
  const Value* root = gate.back().node->input(operand);
  if (root->constant() != nullptr || !Reads(gate.front(), root)) return false;
  const std::optional<Tensor> table = TableOfGate(gate, *root);
  if (!table) return false;
  for (Step& step : gate) step.run = nullptr;
  gate.back().run = [&workspace, kernel = fast::LookupKernel(*fast::AvailableRoutines().front(),
                                                             *table, operand)](const Step& self) {
    const std::array outputs{&self.outputs[0]->tensor};
    return kernel(Call(self.input_tensors, outputs, workspace.threads));
  };
  return true;
}

}  // namespace

void FuseGates(std::span<Step> steps, Workspace& workspace) {
  const RunObserver* observer = workspace.options.observer;
  if ((observer != nullptr && observer->ReadsEveryValue()) ||
      workspace.options.kernels != KernelSet::kFast || fast::AvailableRoutines().empty()) {
    return;
  }
  size_t candidates = 0;  // The steps up to here that map levels, and are in no gate yet.
  for (size_t end = 1; end <= steps.size(); ++end) {
    candidates = MapsLevels(steps[end - 1]) ? candidates + 1 : 0;
    if (steps[end - 1].inputs.size() != 2) continue;
    for (size_t length = 2; length <= std::min(candidates, kLongestGate); ++length) {
      const std::span<Step> gate = steps.subspan(end - length, length);
      if (FuseGate(gate, 0, workspace) || FuseGate(gate, 1, workspace)) candidates = 0;
    }
  }
}

}  // namespace flatlite
