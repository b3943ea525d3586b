#include "runtime/node_kernel.h"

#include <algorithm>
#include <utility>

#include "support/status.h"

namespace flatlite {

absl::StatusOr<std::vector<Ints>> InferResultDims(const Op& op,
                                                  std::span<const Tensor* const> inputs) {
  std::vector<Type> types;
  std::vector<Operand> operands;
  types.reserve(inputs.size());  // The operands point into it.
  for (const Tensor* input : inputs)
    operands.push_back({&types.emplace_back(input->type()), input});
  FL_ASSIGN_OR_RETURN(const std::vector<Fact> results, op.Infer(operands));
  std::vector<Ints> dims;
  for (const Fact& result : results) {
    std::optional<Ints> numbers = result.type.shape.numbers();
    FL_REQUIRE(numbers, op.name(), ": the operands do not settle the result's shape");
    dims.push_back(*std::move(numbers));
  }
  return dims;
}

NodeKernel::NodeKernel(Op op, const std::vector<Slot*>& inputs, std::vector<Slot*> outputs)
    : op_(std::move(op)), output_slots_(std::move(outputs)) {
  for (const Slot* input : inputs) {
    inputs_.push_back(&input->tensor);
    constant_.push_back(input->place == Slot::kConstant);
  }
  for (Slot* output : output_slots_) outputs_.push_back(&output->tensor);
}

absl::Status NodeKernel::Prepare(Workspace& workspace) {
  // Lasts until the new kernel is ready, which can then share its packed weights.
  const Kernel earlier = std::exchange(kernel_, nullptr);
  if (std::all_of(outputs_.begin(), outputs_.end(),
                  [](const Tensor* output) { return output->size() == 0; })) {
    return absl::OkStatus();
  }
  const Call call(inputs_, outputs_, workspace.threads);
  Setup setup(call, constant_);
  FL_ASSIGN_OR_RETURN(kernel_, PrepareReferenceKernel(op_, setup));
  size_t scratch_bytes = setup.scratch_bytes();
  if (workspace.options.kernels == KernelSet::kFast) {
    setup.ReserveScratch(0);
    if (Kernel fast = PrepareFastKernel(op_, setup)) {
      kernel_ = std::move(fast);
      scratch_bytes = setup.scratch_bytes();
    }
  }
  FL_RETURN_IF_ERROR(CheckAllocation(scratch_bytes, workspace.options.max_tensor_bytes));
  if (scratch_bytes > 0) workspace.scratch.Reserve(scratch_bytes);
  return absl::OkStatus();
}

absl::Status NodeKernel::Run(Workspace& workspace) const {
  if (!kernel_) return absl::OkStatus();
  return kernel_(Call(inputs_, outputs_, workspace.threads, workspace.scratch.data()));
}

absl::Status NodeKernel::InferAndRun(Workspace& workspace) {
  FL_ASSIGN_OR_RETURN(std::vector<Ints> dims, InferResultDims(op_, inputs_));
  for (size_t i = 0; i < dims.size(); ++i) {
    FL_RETURN_IF_ERROR(output_slots_[i]->Resize(dims[i], workspace.options.max_tensor_bytes));
  }
  for (const Tensor* input : inputs_) dims.push_back(input->dims());
  if (dims != prepared_dims_) {
    prepared_dims_.clear();
    FL_RETURN_IF_ERROR(Prepare(workspace));
    prepared_dims_ = std::move(dims);
  }
  return Run(workspace);
}

}  // namespace flatlite
