// A kernel is prepared once for concrete shapes, and then run many times without allocating.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/op.h"
#include "graph/tensor.h"
#include "support/thread_pool.h"

namespace flatlite {

// A node's tensors. The operands have passed the operator's Infer with these very shapes, and the
// outputs have the shapes that it gave. Outputs never overlap inputs.
class Call {
 public:
  Call(std::span<const Tensor* const> inputs, std::span<Tensor* const> outputs, ThreadPool& threads,
       std::byte* scratch = nullptr)
      : inputs_(inputs), outputs_(outputs), threads_(&threads), scratch_(scratch) {}

  int input_count() const { return static_cast<int>(inputs_.size()); }
  int output_count() const { return static_cast<int>(outputs_.size()); }
  const Tensor& input(int index) const { return *inputs_[index]; }
  // Null if it is left out.
  const Tensor* optional_input(int index) const {
    return index < input_count() ? inputs_[index] : nullptr;
  }
  // A kernel fills an output's bytes, but for strings, where it assigns a whole new tensor.
  Tensor& output(int index = 0) const { return *outputs_[index]; }

  ThreadPool& threads() const { return *threads_; }
  // The bytes reserved while preparing: aligned to 64, and overwritten by other kernels.
  std::byte* scratch() const { return scratch_; }

 private:
  std::span<const Tensor* const> inputs_;
  std::span<Tensor* const> outputs_;
  ThreadPool* threads_;
  std::byte* scratch_;
};

// A call before it runs: types, shapes and quantization are final, but only constants have bytes.
class Setup : public Call {
 public:
  Setup(const Call& call, const std::vector<bool>& constant) : Call(call), constant_(&constant) {}

  // Read a large constant through Materialized(), so that a deferred one is not kept twice.
  bool is_constant(int input) const { return input < input_count() && (*constant_)[input]; }

  void ReserveScratch(size_t bytes) { scratch_bytes_ = bytes; }
  size_t scratch_bytes() const { return scratch_bytes_; }

 private:
  const std::vector<bool>* constant_;
  size_t scratch_bytes_ = 0;
};

// Owns whatever was prepared. Fails only on data, such as an index out of range. It is not run
// when all of its outputs are empty.
using Kernel = std::function<absl::Status(const Call&)>;

// The plain loops that define each operator's arithmetic. Refuses the element types and
// quantization that it cannot compute. Control flow and state belong to the interpreter.
absl::StatusOr<Kernel> PrepareReferenceKernel(const Op& op, Setup& setup);

// The SIMD kernel for a node that PrepareReferenceKernel has accepted, or an empty function.
Kernel PrepareFastKernel(const Op& op, Setup& setup);

}  // namespace flatlite
