#include "runtime/kernels/reference/walk.h"

#include <algorithm>

#include "runtime/kernels/reference/elements.h"

namespace flatlite::reference {
namespace {

using Loop = Walk::Loop;

// In square tiles, so that a transposition reads and writes whole cache lines.
template <class T>
void CopyPlane(std::byte* to, const std::byte* from, Loop rows, Loop columns) {
  constexpr int64_t kTile = 32;
  for (int64_t top = 0; top < rows.count; top += kTile) {
    const int64_t bottom = std::min(top + kTile, rows.count);
    for (int64_t left = 0; left < columns.count; left += kTile) {
      const int64_t right = std::min(left + kTile, columns.count);
      for (int64_t row = top; row < bottom; ++row) {
        for (int64_t column = left; column < right; ++column) {
          StoreElement(to, row * rows.strides[0] + column * columns.strides[0],
                       LoadElement<T>(from, row * rows.strides[1] + column * columns.strides[1]));
        }
      }
    }
  }
}

}  // namespace

PerAxis StridesOf(const Tensor& tensor) {
  PerAxis strides{};
  int64_t stride = 1;
  for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= tensor.dim(axis);
  }
  return strides;
}

PerAxis BroadcastStrides(std::span<const int64_t> dims, int rank) {
  PerAxis strides{};
  int64_t stride = 1;
  for (auto dim = dims.rbegin(); dim != dims.rend(); ++dim) {
    strides[--rank] = *dim == 1 ? 0 : stride;
    stride *= *dim;
  }
  return strides;
}

Walk Walk::Broadcasting(const Tensor& result, std::initializer_list<const Tensor*> operands) {
  std::array<PerAxis, 4> strides{StridesOf(result)};
  int next = 1;
  for (const Tensor* operand : operands) {
    strides[next++] = BroadcastStrides(operand->dims(), result.rank());
  }
  Walk walk;
  for (int axis = 0; axis < result.rank(); ++axis) {
    walk.Add(result.dim(axis),
             {strides[0][axis], strides[1][axis], strides[2][axis], strides[3][axis]});
  }
  return walk;
}

void Walk::Add(int64_t count, const Offsets& strides) {
  if (count <= 0) empty_ = true;
  if (count == 1 || empty_) return;
  bool continues = size_ > 0;
  for (size_t i = 0; continues && i < strides.size(); ++i) {
    continues = loops_[size_ - 1].strides[i] == strides[i] * count;
  }
  if (continues) count *= loops_[--size_].count;
  loops_[size_++] = {count, strides};
}

Walk::Loop Walk::TakeInnermost() { return size_ > 0 ? loops_[--size_] : Loop{}; }

Walk::Loop Walk::TakeContiguous(int tensor) {
  for (int i = 0; i < size_; ++i) {
    if (loops_[i].strides[tensor] != 1) continue;
    std::rotate(loops_.begin() + i, loops_.begin() + i + 1, loops_.begin() + size_);
    return TakeInnermost();
  }
  return {};
}

bool Walk::Advance(std::array<int64_t, kMaxLoops>& steps, Offsets& offsets) const {
  for (int i = size_ - 1; i >= 0; --i) {
    const Loop& loop = loops_[i];
    const bool more = ++steps[i] < loop.count;
    const int64_t by = more ? 1 : 1 - loop.count;
    for (size_t t = 0; t < offsets.size(); ++t) offsets[t] += by * loop.strides[t];
    if (more) return true;
    steps[i] = 0;
  }
  return false;
}

void CopyAlong(Walk walk, Tensor& to, int64_t to_offset, const Tensor& from, int64_t from_offset) {
  const auto size = static_cast<int64_t>(SizeOf(to.dtype()));
  std::byte* const target = to.mutable_raw();
  const std::byte* const source = from.raw();
  const Loop columns = walk.TakeInnermost();
  Loop rows = columns.strides[1] > 1 ? walk.TakeContiguous(1) : Loop{};
  if (rows.count == 1) rows = walk.TakeInnermost();
  const bool contiguous = columns.strides[0] == 1 && columns.strides[1] == 1;
  const auto copy_plane = VisitSize(size, []<class T>(T) { return &CopyPlane<T>; });
  walk.ForEach([&](const Walk::Offsets& at) {
    std::byte* const plane_to = target + (to_offset + at[0]) * size;
    const std::byte* const plane_from = source + (from_offset + at[1]) * size;
    if (!contiguous) return copy_plane(plane_to, plane_from, rows, columns);
    for (int64_t row = 0; row < rows.count; ++row) {
      std::memcpy(plane_to + row * rows.strides[0] * size,
                  plane_from + row * rows.strides[1] * size, columns.count * size);
    }
  });
}

}  // namespace flatlite::reference
