// Kernels that join, split and reorder tensors.
#include <algorithm>
#include <cstdint>

#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/operators.h"
#include "runtime/kernels/reference/walk.h"

namespace flatlite::reference {
namespace {

// Concatenates or stacks: with `rows` rows each, the operands lie side by side in the result.
absl::Status JoinColumns(const Call& call, int64_t signed_axis) {
  Tensor& y = call.output();
  FL_ASSIGN_OR_RETURN(const int axis, AxisOf(signed_axis, y.rank()));
  const int64_t rows = CountOf(y, 0, axis);
  int64_t left = 0;
  for (int i = 0; i < call.input_count(); ++i) {
    const int64_t width = call.input(i).size() / rows;
    Walk walk;
    walk.Add(rows, {y.size() / rows, width});
    walk.Add(width, {1, 1});
    CopyAlong(walk, y, left, call.input(i), 0);
    left += width;
  }
  return absl::OkStatus();
}

// The reverse of JoinColumns.
absl::Status PartColumns(const Call& call, const Tensor& x, const absl::StatusOr<int>& axis) {
  FL_RETURN_IF_ERROR(axis.status());
  const int64_t rows = CountOf(x, 0, *axis);
  int64_t left = 0;
  for (int i = 0; i < call.output_count(); ++i) {
    Tensor& y = call.output(i);
    FL_REQUIRE(rows > 0 && y.size() % rows == 0 && left + y.size() / rows <= x.size() / rows,
               "shape ", x.dims(), " has no such parts along axis ", *axis);
    const int64_t width = y.size() / rows;
    Walk walk;
    walk.Add(rows, {width, x.size() / rows});
    walk.Add(width, {1, 1});
    CopyAlong(walk, y, 0, x, left);
    left += width;
  }
  return absl::OkStatus();
}

// Over an image with fine pixels and one with a pixel for each block of those.
Walk BlocksWalk(const Tensor& fine, int64_t block, bool fine_is_result) {
  const int64_t channels = fine.dim(3);
  const int64_t row = fine.dim(2) * channels;
  const int64_t run = block * channels;
  Walk walk;
  const auto add = [&](int64_t count, int64_t fine_stride, int64_t coarse_stride) {
    walk.Add(count, fine_is_result ? Walk::Offsets{fine_stride, coarse_stride}
                                   : Walk::Offsets{coarse_stride, fine_stride});
  };
  add(fine.dim(0) * (fine.dim(1) / block), block * row, block * row);
  add(fine.dim(2) / block, run, block * run);
  add(block, row, run);
  add(run, 1, 1);
  return walk;
}

}  // namespace

absl::Status Move(const ops::Transpose&, const Call& call) {
  const Tensor& x = call.input(0);
  const Tensor& permutation = call.input(1);
  Tensor& y = call.output();
  const PerAxis from = StridesOf(x);
  const PerAxis to = StridesOf(y);
  PerAxis used{};
  Walk walk;
  for (int i = 0; i < y.rank(); ++i) {
    FL_ASSIGN_OR_RETURN(const int axis, AxisOf(permutation.IntAt(i), x.rank()));
    FL_REQUIRE(used[axis]++ == 0 && x.dim(axis) == y.dim(i), permutation.ToInts(),
               " is not a permutation from shape ", x.dims(), " to ", y.dims());
    walk.Add(y.dim(i), {to[i], from[axis]});
  }
  CopyAlong(walk, y, 0, x, 0);
  return absl::OkStatus();
}

absl::Status Move(const ops::Concat& op, const Call& call) { return JoinColumns(call, op.axis); }

absl::Status ConcatRescaled(const ops::Concat& op, const Call& call) {
  Tensor& y = call.output();
  FL_ASSIGN_OR_RETURN(const int axis, AxisOf(op.axis, y.rank()));
  const int64_t rows = CountOf(y, 0, axis);
  const float inverse = 1 / y.quantization()->scale();
  const int32_t zero_point = ZeroPointOf(y);
  auto* to = y.mutable_data<uint8_t>();
  for (int64_t row = 0; row < rows; ++row) {
    for (int i = 0; i < call.input_count(); ++i) {
      const Tensor& x = call.input(i);
      const float ratio = x.quantization()->scale() * inverse;
      const float offset = static_cast<float>(-ZeroPointOf(x)) * ratio;
      const int64_t width = x.size() / rows;
      for (const uint8_t level : x.values<uint8_t>().subspan(row * width, width)) {
        *to++ = SaturatingCast<uint8_t>(std::round(level * ratio + offset) + zero_point);
      }
    }
  }
  return absl::OkStatus();
}

absl::Status Move(const ops::Pack& op, const Call& call) { return JoinColumns(call, op.axis); }

absl::Status Move(const ops::Unpack& op, const Call& call) {
  return PartColumns(call, call.input(0), AxisOf(op.axis, call.input(0).rank()));
}

absl::Status Move(const ops::Split&, const Call& call) {
  return PartColumns(call, call.input(1), AxisOf(call.input(0), call.input(1).rank()));
}

absl::Status Move(const ops::SplitV&, const Call& call) {
  return PartColumns(call, call.input(0), AxisOf(call.input(2), call.input(0).rank()));
}

absl::Status Move(const ops::Tile&, const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  const PerAxis from = StridesOf(x);
  const PerAxis to = StridesOf(y);
  Walk walk;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t size = x.dim(axis);
    FL_REQUIRE(size > 0 && y.dim(axis) % size == 0, "shape ", x.dims(), " does not tile ",
               y.dims());
    walk.Add(y.dim(axis) / size, {size * to[axis], 0});
    walk.Add(size, {to[axis], from[axis]});
  }
  CopyAlong(walk, y, 0, x, 0);
  return absl::OkStatus();
}

absl::Status Move(const ops::Reverse&, const Call& call) {
  const Tensor& x = call.input(0);
  const Tensor& axes = call.input(1);
  PerAxis reversed{};
  for (int64_t i = 0; i < axes.size(); ++i) {
    FL_ASSIGN_OR_RETURN(const int axis, AxisOf(axes.IntAt(i), x.rank()));
    reversed[axis] = 1;
  }
  const PerAxis strides = StridesOf(x);
  int64_t start = 0;
  Walk walk;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (reversed[axis]) start += (x.dim(axis) - 1) * strides[axis];
    walk.Add(x.dim(axis), {strides[axis], reversed[axis] ? -strides[axis] : strides[axis]});
  }
  CopyAlong(walk, call.output(), 0, x, start);
  return absl::OkStatus();
}

absl::Status Move(const ops::ReverseSequence& op, const Call& call) {
  const Tensor& x = call.input(0);
  const Tensor& lengths = call.input(1);
  Tensor& y = call.output();
  const int time = op.sequence_axis;
  const int batch = op.batch_axis;
  CopyBytes(y.mutable_raw(), x.raw(), x.byte_size());
  const PerAxis strides = StridesOf(x);
  for (int64_t sequence = 0; sequence < lengths.size(); ++sequence) {
    const int64_t length = lengths.IntAt(sequence);
    FL_REQUIRE(length >= 0 && length <= x.dim(time), "length ", length,
               " is out of range for a sequence of ", x.dim(time));
    Walk walk;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (axis == time) walk.Add(length, {strides[axis], -strides[axis]});
      if (axis != time && axis != batch) walk.Add(x.dim(axis), {strides[axis], strides[axis]});
    }
    const int64_t start = sequence * strides[batch];
    CopyAlong(walk, y, start, x, start + (length - 1) * strides[time]);
  }
  return absl::OkStatus();
}

absl::Status Move(const ops::SpaceToDepth& op, const Call& call) {
  CopyAlong(BlocksWalk(call.input(0), op.block, false), call.output(), 0, call.input(0), 0);
  return absl::OkStatus();
}

absl::Status Move(const ops::DepthToSpace& op, const Call& call) {
  CopyAlong(BlocksWalk(call.output(), op.block, true), call.output(), 0, call.input(0), 0);
  return absl::OkStatus();
}

}  // namespace flatlite::reference
