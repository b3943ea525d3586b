// Kernels that add or remove margins.
#include <algorithm>
#include <cstdint>

#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/operators.h"
#include "runtime/kernels/reference/walk.h"

namespace flatlite::reference {
namespace {

struct Margins {
  PerAxis before{};
  PerAxis after{};
};

// Reads a pair for each of `count` axes, from `first_axis` on.
absl::StatusOr<Margins> ReadMargins(const Tensor& pairs, int first_axis, int count) {
  Margins margins;
  for (int i = 0; i < 2 * count; ++i) {
    const int64_t margin = pairs.IntAt(i);
    FL_REQUIRE(margin >= 0 && margin <= limits::kDimension, "margin ", margin, " is out of range");
    (i % 2 == 0 ? margins.before : margins.after)[first_axis + i / 2] = margin;
  }
  return margins;
}

// Copies the first operand to within the margins that the second gives.
absl::StatusOr<Margins> CopyInsideMargins(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  FL_ASSIGN_OR_RETURN(const Margins margins, ReadMargins(call.input(1), 0, x.rank()));
  const PerAxis from = StridesOf(x);
  const PerAxis to = StridesOf(y);
  int64_t start = 0;
  Walk walk;
  for (int axis = 0; axis < x.rank(); ++axis) {
    FL_REQUIRE(margins.before[axis] + x.dim(axis) + margins.after[axis] == y.dim(axis),
               "the paddings do not lead from shape ", x.dims(), " to ", y.dims());
    start += margins.before[axis] * to[axis];
    walk.Add(x.dim(axis), {to[axis], from[axis]});
  }
  CopyAlong(walk, y, start, x, 0);
  return margins;
}

// Moves between a tensor and one whose batch axis also counts the positions within a block.
absl::Status MoveBlocks(const Call& call, bool to_batch) {
  const Tensor& space = to_batch ? call.input(0) : call.output();
  const Tensor& batched = to_batch ? call.output() : call.input(0);
  const int rank = space.rank();
  const auto spatial = static_cast<int>(call.input(1).size());
  FL_ASSIGN_OR_RETURN(const Margins margins, ReadMargins(call.input(2), 1, spatial));
  PerAxis block;
  block.fill(1);
  for (int axis = 1; axis < rank; ++axis) {
    if (axis <= spatial) block[axis] = call.input(1).IntAt(axis - 1);
    FL_REQUIRE(block[axis] > 0 && block[axis] <= limits::kDimension &&
                   batched.dim(axis) * block[axis] ==
                       margins.before[axis] + space.dim(axis) + margins.after[axis],
               "the block does not lead from shape ", space.dims(), " to ", batched.dims());
  }
  const int64_t positions = Product(std::span<const int64_t>(block));
  FL_REQUIRE(batched.dim(0) % positions == 0 && batched.dim(0) / positions == space.dim(0),
             "the block does not lead from a batch of ", space.dim(0), " to ", batched.dim(0));

  const PerAxis space_strides = StridesOf(space);
  const PerAxis batched_strides = StridesOf(batched);
  const int space_slot = to_batch ? 1 : 0;
  for (int64_t position = 0; position < positions; ++position) {
    Walk walk;
    walk.Add(space.dim(0), to_batch ? Walk::Offsets{batched_strides[0], space_strides[0]}
                                    : Walk::Offsets{space_strides[0], batched_strides[0]});
    Walk::Offsets start{};
    start[1 - space_slot] = position * space.dim(0) * batched_strides[0];
    int64_t inner_positions = positions;
    for (int axis = 1; axis < rank; ++axis) {
      const int64_t step = block[axis];
      inner_positions /= step;
      // Index i of the batched tensor is index i * step - lead of the other.
      const int64_t lead = margins.before[axis] - position / inner_positions % step;
      const int64_t first = (lead + step - 1) / step;
      const int64_t count = (lead + space.dim(axis) + step - 1) / step - first;
      Walk::Offsets strides{};
      strides[space_slot] = count > 1 ? step * space_strides[axis] : 0;
      strides[1 - space_slot] = batched_strides[axis];
      walk.Add(count, strides);
      if (count <= 0) break;
      start[space_slot] += (first * step - lead) * space_strides[axis];
      start[1 - space_slot] += first * batched_strides[axis];
    }
    CopyAlong(walk, call.output(), start[0], call.input(0), start[1]);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Move(const ops::Pad&, const Call& call) {
  Tensor& y = call.output();
  if (const Tensor* value = call.optional_input(2)) {
    FillElements(y.mutable_raw(), value->raw(), SizeOf(y.dtype()), y.size());
  } else {
    FillWithZero(y);
  }
  return CopyInsideMargins(call).status();
}

absl::Status Move(const ops::MirrorPad& op, const Call& call) {
  FL_ASSIGN_OR_RETURN(const Margins margins, CopyInsideMargins(call));
  Tensor& y = call.output();
  const int64_t skipped = op.symmetric ? 0 : 1;
  // Each axis mirrors whole slices, and so the margins of earlier axes too.
  for (int axis = 0; axis < y.rank(); ++axis) {
    const int64_t size = call.input(0).dim(axis);
    const int64_t before = margins.before[axis];
    const int64_t after = margins.after[axis];
    FL_REQUIRE(std::max(before, after) <= size - skipped, "a margin of ", std::max(before, after),
               " is too wide to mirror a dimension of ", size);
    const AroundAxis around = Around(y, axis);
    const auto mirror = [&](int64_t count, int64_t first_to, int64_t first_from) {
      Walk walk;
      walk.Add(around.outer, {around.size * around.inner, around.size * around.inner});
      walk.Add(count, {around.inner, -around.inner});
      walk.Add(around.inner, {1, 1});
      CopyAlong(walk, y, first_to * around.inner, y, first_from * around.inner);
    };
    mirror(before, 0, 2 * before - 1 + skipped);
    mirror(after, before + size, before + size - 1 - skipped);
  }
  return absl::OkStatus();
}

absl::Status Move(const ops::SpaceToBatch&, const Call& call) {
  FillWithZero(call.output());
  return MoveBlocks(call, true);
}

absl::Status Move(const ops::BatchToSpace&, const Call& call) { return MoveBlocks(call, false); }

}  // namespace flatlite::reference
