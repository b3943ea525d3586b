#include "quantization/measure/stepwise_run.h"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <optional>
#include <utility>

#include "graph/rounding.h"
#include "runtime/node_runner.h"

namespace flatlite::quantization {

StepwiseRun::StepwiseRun(const Function& function, std::span<const Sample> samples,
                         ThreadPool& threads)
    : next_(function.nodes().empty() ? nullptr : &function.nodes().front()),
      count_(std::ssize(samples)),
      threads_(&threads),
      live_(function.value_id_limit()),
      pending_uses_(function.value_id_limit()) {
  for (size_t i = 0; i < function.inputs().size(); ++i) {
    const Value& input = *function.inputs()[i];
    pending_uses_[input.id()] = input.uses().size();
    for (const Sample& sample : samples) {
      const bool converts = sample[i].dtype() == DType::kF32 && input.quantization() != nullptr;
      live_[input.id()].push_back(
          converts ? QuantizeTensor(sample[i], input.dtype(), input.quantization()) : sample[i]);
    }
  }
}

void StepwiseRun::AdvanceTo(const Node& node) {
  while (next_ != nullptr && next_ != &node) RunNext();
}

void StepwiseRun::AdvancePast(const Node& node) {
  AdvanceTo(node);
  if (next_ != nullptr) RunNext();
}

std::vector<Tensor> StepwiseRun::Preview(const Node& node,
                                         const std::vector<Tensor>& stand_in) const {
  std::vector<const std::vector<Tensor>*> operands;
  for (const Value* input : node.inputs()) {
    if (input->constant() == nullptr)
      operands.push_back(Of(*input).empty() ? &stand_in : &Of(*input));
  }
  if (std::ranges::count(operands, &stand_in) != (stand_in.empty() ? 0 : 1)) return {};
  std::vector<std::optional<NodeRunner>> runners(threads_->size());
  std::vector<Tensor> results(count_);
  std::atomic<bool> failed = false;
  threads_->ParallelFor(count_, [&](int64_t sample, int thread) {
    if (!runners[thread]) runners[thread].emplace(node);
    std::vector<Tensor> inputs;
    for (const std::vector<Tensor>* operand : operands) inputs.push_back((*operand)[sample]);
    const absl::StatusOr<std::vector<Tensor>> outputs = runners[thread]->Run(inputs);
    if (outputs.ok()) results[sample] = outputs->front();
    if (!outputs.ok()) failed = true;
  });
  return failed ? std::vector<Tensor>() : results;
}

void StepwiseRun::RunNext() {
  const Node& node = *std::exchange(next_, next_->next());
  Values operands;
  std::copy_if(node.inputs().begin(), node.inputs().end(), std::back_inserter(operands),
               [](const Value* input) { return input && input->constant() == nullptr; });
  const bool ready = std::none_of(operands.begin(), operands.end(),
                                  [&](const Value* operand) { return Of(*operand).empty(); });
  if (ready && node.op().traits().effect == Effect::kNone && node.op().callees().empty() &&
      !node.outputs().empty() && node.output()->dtype() != DType::kHandle) {
    Run(node, operands);
  }
  for (const Value* operand : operands) {
    if (--pending_uses_[operand->id()] == 0) live_[operand->id()] = std::vector<Tensor>();
  }
}

void StepwiseRun::Run(const Node& node, const Values& operands) {
  std::vector<std::optional<NodeRunner>> runners(threads_->size());
  std::vector<std::vector<Tensor>> results(count_);
  threads_->ParallelFor(count_, [&](int64_t sample, int thread) {
    if (!runners[thread]) runners[thread].emplace(node);
    std::vector<Tensor> inputs;
    for (const Value* operand : operands) inputs.push_back(Of(*operand)[sample]);
    results[sample] = runners[thread]->Run(inputs).value_or(std::vector<Tensor>{});
    // Freed sample by sample, a node's operands and results are never all held at once.
    for (const Value* operand : operands) {
      if (pending_uses_[operand->id()] == 1) live_[operand->id()][sample] = Tensor();
    }
  });
  if (std::any_of(results.begin(), results.end(), [](const auto& r) { return r.empty(); })) return;
  for (const Value* output : node.outputs()) {
    pending_uses_[output->id()] = output->uses().size();
    for (std::vector<Tensor>& result : results) {
      live_[output->id()].push_back(std::move(result[output->index()]));
    }
  }
}

}  // namespace flatlite::quantization
