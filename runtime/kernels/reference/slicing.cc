// Kernels that read or write a regular part of a tensor.
#include <algorithm>
#include <array>
#include <cstdint>

#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/operators.h"
#include "runtime/kernels/reference/walk.h"

namespace flatlite::reference {
namespace {

using AxisSlices = std::array<ops::AxisSlice, limits::kRank>;

absl::Status CopySlices(const Tensor& x, const AxisSlices& slices, Tensor& y) {
  PerAxis to{};
  int64_t total = 1;
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    const auto [start, step, count] = slices[axis];
    const int64_t size = x.dim(axis);
    bool fits = start >= 0 && start < size && count > 0 && count <= size;
    if (fits && count > 1) {
      fits = step > -size && step < size && start + (count - 1) * step >= 0 &&
             start + (count - 1) * step < size;
    }
    FL_REQUIRE(fits, "a slice of ", count, " from index ", start,
               " is out of range for a dimension of ", size);
    to[axis] = total;
    total *= count;
  }
  FL_REQUIRE(total == y.size(), "the slice does not have shape ", y.dims());
  const PerAxis from = StridesOf(x);
  int64_t first = 0;
  Walk walk;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto [start, step, count] = slices[axis];
    first += start * from[axis];
    if (count > 1) walk.Add(count, {to[axis], step * from[axis]});
  }
  CopyAlong(walk, y, 0, x, first);
  return absl::OkStatus();
}

void SetDiagonals(const Tensor& diagonals, Tensor& y) {
  const int64_t length = std::min(y.dim(-2), y.dim(-1));
  const int64_t matrix = y.dim(-2) * y.dim(-1);
  Walk walk;
  walk.Add(y.size() / matrix, {matrix, length});
  walk.Add(length, {y.dim(-1) + 1, 1});
  CopyAlong(walk, y, 0, diagonals, 0);
}

}  // namespace

absl::Status Move(const ops::Slice&, const Call& call) {
  const Tensor& x = call.input(0);
  const Tensor& begin = call.input(1);
  AxisSlices slices;
  for (int axis = 0; axis < x.rank(); ++axis) {
    slices[axis] = {begin.IntAt(axis), 1, call.output().dim(axis)};
  }
  return CopySlices(x, slices, call.output());
}

absl::Status Move(const ops::StridedSlice& op, const Call& call) {
  const Tensor& x = call.input(0);
  const Tensor& strides = call.input(3);
  for (int64_t i = 0; i < strides.size(); ++i) {
    FL_REQUIRE(strides.IntAt(i) != 0, "a stride cannot be 0");
  }
  AxisSlices slices;
  ResolveStridedSlice(op, x.dims(), call.input(1), call.input(2), strides,
                      std::span(slices).first(x.rank()));
  return CopySlices(x, slices, call.output());
}

absl::Status Move(const ops::DynamicUpdateSlice&, const Call& call) {
  const Tensor& update = call.input(1);
  const Tensor& start = call.input(2);
  Tensor& y = call.output();
  const PerAxis from = StridesOf(update);
  const PerAxis to = StridesOf(y);
  int64_t first = 0;
  Walk walk;
  for (int axis = 0; axis < y.rank(); ++axis) {
    const int64_t room = y.dim(axis) - update.dim(axis);
    first += std::clamp<int64_t>(start.IntAt(axis), 0, room) * to[axis];
    walk.Add(update.dim(axis), {to[axis], from[axis]});
  }
  CopyBytes(y.mutable_raw(), call.input(0).raw(), y.byte_size());
  CopyAlong(walk, y, first, update, 0);
  return absl::OkStatus();
}

absl::Status Move(const ops::MatrixDiag&, const Call& call) {
  FillWithZero(call.output());
  SetDiagonals(call.input(0), call.output());
  return absl::OkStatus();
}

absl::Status Move(const ops::MatrixSetDiag&, const Call& call) {
  Tensor& y = call.output();
  CopyBytes(y.mutable_raw(), call.input(0).raw(), y.byte_size());
  SetDiagonals(call.input(1), y);
  return absl::OkStatus();
}

}  // namespace flatlite::reference
