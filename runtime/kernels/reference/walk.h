// Nested loops over several tensors at once, with no index arithmetic for each element.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "graph/tensor.h"
#include "support/limits.h"

namespace flatlite::reference {

// One number for each axis of a tensor.
using PerAxis = std::array<int64_t, limits::kRank>;

// In elements.
PerAxis StridesOf(const Tensor& tensor);
// For reading `dims` as if broadcast to `rank` axes: zero along those that repeat.
PerAxis BroadcastStrides(std::span<const int64_t> dims, int rank);

class Walk {
 public:
  // One for each tensor, in elements. By convention the result comes first.
  using Offsets = std::array<int64_t, 4>;

  struct Loop {
    int64_t count = 1;
    Offsets strides{};
  };

  // Over a result, and up to three operands that are broadcast to its shape.
  static Walk Broadcasting(const Tensor& result, std::initializer_list<const Tensor*> operands);

  // Adds a loop inside the others, or lengthens the innermost where that comes to the same.
  void Add(int64_t count, const Offsets& strides);

  // Each removes a loop and returns it for the caller to run. If there is none, it returns a loop
  // of one step.
  Loop TakeInnermost();
  Loop TakeContiguous(int tensor);

  template <class Body>
  void ForEach(Body body) const {
    if (empty_) return;
    std::array<int64_t, kMaxLoops> steps{};
    Offsets offsets{};
    do {
      body(offsets);
    } while (Advance(steps, offsets));
  }

 private:
  static constexpr int kMaxLoops = 2 * limits::kRank;

  bool Advance(std::array<int64_t, kMaxLoops>& steps, Offsets& offsets) const;

  std::array<Loop, kMaxLoops> loops_;
  int size_ = 0;
  bool empty_ = false;
};

// Copies elements along a walk over (to, from), from the given offsets on.
void CopyAlong(Walk walk, Tensor& to, int64_t to_offset, const Tensor& from, int64_t from_offset);

}  // namespace flatlite::reference
