// Runs a function node by node on many samples at once, so that a node can be changed in the light
// of its operands before it runs.
#pragma once

#include <span>
#include <vector>

#include "graph/model.h"
#include "samples/sample_stream.h"
#include "support/thread_pool.h"

namespace flatlite::quantization {

class StepwiseRun {
 public:
  // The samples are real numbers, for a quantized input too.
  StepwiseRun(const Function& function, std::span<const Sample> samples, ThreadPool& threads);

  // Runs the nodes before this one that have not run yet.
  void AdvanceTo(const Node& node);

  void AdvancePast(const Node& node);

  // The first result that a node which has not run yet would give now, by sample. `stand_in`, if
  // not empty, stands for the one operand that is not known. Empty if it cannot run.
  std::vector<Tensor> Preview(const Node& node, const std::vector<Tensor>& stand_in = {}) const;

  // By sample. Empty once its last reader has run, and for what depends on a branch, a loop, state
  // or a node that failed.
  const std::vector<Tensor>& Of(const Value& value) const { return live_[value.id()]; }

 private:
  void RunNext();
  void Run(const Node& node, const Values& operands);

  const Node* next_;
  int64_t count_;
  ThreadPool* threads_;
  std::vector<std::vector<Tensor>> live_;
  std::vector<size_t> pending_uses_;
};

}  // namespace flatlite::quantization
