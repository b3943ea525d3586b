#pragma once

#include <vector>

#include "runtime/interpreter.h"
#include "runtime/kernels/kernel.h"
#include "runtime/memory.h"

namespace flatlite {

// What all the kernels of one interpreter share.
struct Workspace {
  explicit Workspace(const InterpreterOptions& options)
      : options(options), threads(options.threads) {}

  InterpreterOptions options;
  ThreadPool threads;
  AlignedBuffer scratch;
};

// The shapes of the results, from the operands as they are now.
absl::StatusOr<std::vector<Ints>> InferResultDims(const Op& op,
                                                  std::span<const Tensor* const> inputs);

// An operator's kernel, bound to the slots that it reads and writes.
class NodeKernel {
 public:
  NodeKernel(Op op, const std::vector<Slot*>& inputs, std::vector<Slot*> outputs);

  // For slots whose shapes are fixed: Prepare once, then Run.
  absl::Status Prepare(Workspace& workspace);
  absl::Status Run(Workspace& workspace) const;

  // For any others: sizes the outputs from the inputs as they are now, prepares again if a shape
  // has changed, and runs.
  absl::Status InferAndRun(Workspace& workspace);

 private:
  Op op_;
  std::vector<const Tensor*> inputs_;
  std::vector<bool> constant_;
  std::vector<Slot*> output_slots_;
  std::vector<Tensor*> outputs_;
  std::vector<Ints> prepared_dims_;
  Kernel kernel_;
};

}  // namespace flatlite
