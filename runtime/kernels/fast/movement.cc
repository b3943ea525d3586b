// Kernels that only move bytes.
#include <algorithm>
#include <cstring>
#include <vector>

#include "runtime/kernels/fast/kernels.h"
#include "runtime/kernels/fast/work.h"
#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/walk.h"

namespace flatlite::fast {
namespace {

using reference::PerAxis;
using reference::Walk;

constexpr double kCyclesToMoveByte = 0.06;

// Copies along a walk over (to, from), a plane at a time.
class PlaneCopier {
 public:
  PlaneCopier(const Routines& routines, const Walk& walk, int64_t element_size)
      : routines_(&routines), outer_(walk), size_(element_size), columns_(outer_.TakeInnermost()) {
    transposes_ = columns_.strides[1] > 1;
    if (columns_.strides[0] > 1) {
      rows_ = columns_;
      columns_ = {};
    } else {
      rows_ = transposes_ ? outer_.TakeContiguous(1) : outer_.TakeInnermost();
    }
  }

  // Copies these rows of each plane.
  void Copy(const std::byte* from, std::byte* to, int64_t begin, int64_t end) const {
    outer_.ForEach([&](const Walk::Offsets& at) {
      const std::byte* source = from + (at[1] + begin * rows_.strides[1]) * size_;
      std::byte* target = to + (at[0] + begin * rows_.strides[0]) * size_;
      if (transposes_) {
        routines_->Transposer(size_)(source, columns_.strides[1], columns_.count, end - begin,
                                     target, rows_.strides[0]);
      } else {
        routines_->copy_rows(source, rows_.strides[1] * size_, end - begin, columns_.count * size_,
                             target, rows_.strides[0] * size_);
      }
    });
  }

  void CopyAll(const Call& call, std::byte* to) const {
    SplitRange(call.threads(), rows_.count, kCyclesToMoveByte * call.input(0).byte_size(),
               [&](int64_t begin, int64_t end, int) { Copy(call.input(0).raw(), to, begin, end); });
  }

 private:
  const Routines* routines_;
  Walk outer_;
  int64_t size_;
  Walk::Loop columns_;
  Walk::Loop rows_;
  bool transposes_ = false;
};

// Zero where there is no SIMD kernel.
int64_t MovableSize(const Tensor& tensor) {
  const auto size = static_cast<int64_t>(SizeOf(tensor.dtype()));
  return size == 1 || size == 4 ? size : 0;
}

// A stretch of the result that is filled, once for each step of `outer`.
struct Margin {
  Walk outer;
  int64_t start = 0;
  int64_t count = 0;
};

}  // namespace

Kernel Prepare(const Routines& routines, const ops::Transpose&, Setup& setup) {
  const Tensor& x = setup.input(0);
  if (!setup.is_constant(1) || MovableSize(x) == 0) return {};
  const PerAxis from = reference::StridesOf(x);
  const PerAxis to = reference::StridesOf(setup.output());
  Walk walk;
  for (int i = 0; i < x.rank(); ++i) {
    const std::optional<int> axis = NormalizeAxis(setup.input(1).IntAt(i), x.rank());
    if (!axis) return {};
    walk.Add(x.dim(*axis), {to[i], from[*axis]});
  }
  return reference::Infallible(
      [copier = PlaneCopier(routines, walk, MovableSize(x))](const Call& call) {
        copier.CopyAll(call, call.output().mutable_raw());
      });
}

Kernel Prepare(const Routines& routines, const ops::Concat& op, Setup& setup) {
  const Tensor& y = setup.output();
  const std::optional<int> axis = NormalizeAxis(op.axis, y.rank());
  if (!axis || MovableSize(y) == 0) return {};
  for (int i = 0; i < setup.input_count(); ++i) {
    if (!SameQuantization(setup.input(i).quantization(), y.quantization())) return {};
  }
  const int64_t rows = reference::CountOf(y, 0, *axis);
  const int64_t stride = y.byte_size() / rows;
  // The operands take turns within a block of rows that stays in the cache.
  const int64_t block = CeilDiv(16 << 10, stride);
  return reference::Infallible([=, &routines](const Call& call) {
    const auto part = [&](int64_t begin, int64_t end, int) {
      for (int64_t row = begin; row < end; row += block) {
        std::byte* to = call.output().mutable_raw() + row * stride;
        for (int i = 0; i < call.input_count(); ++i) {
          const int64_t bytes = call.input(i).byte_size() / rows;
          routines.copy_rows(call.input(i).raw() + row * bytes, bytes, std::min(block, end - row),
                             bytes, to, stride);
          to += bytes;
        }
      }
    };
    SplitRange(call.threads(), rows, kCyclesToMoveByte * rows * stride, part);
  });
}

Kernel Prepare(const Routines& routines, const ops::Pad&, Setup& setup) {
  const Tensor& x = setup.input(0);
  const Tensor& y = setup.output();
  const int64_t size = MovableSize(x);
  // The default value, a real zero, is one byte repeated.
  if (!setup.is_constant(1) || setup.input_count() > 2 || size == 0) return {};
  const auto filler = static_cast<uint8_t>(reference::ZeroPointOf(y));

  const PerAxis from = reference::StridesOf(x);
  const PerAxis to = reference::StridesOf(y);
  std::vector<Margin> margins;
  Walk inside;
  int64_t start = 0;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t before = setup.input(1).IntAt(2 * axis);
    const int64_t after = y.dim(axis) - x.dim(axis) - before;
    if (before < 0 || after < 0) return {};
    if (before > 0) margins.push_back({inside, start, before * to[axis]});
    start += before * to[axis];
    if (after > 0) margins.push_back({inside, start + x.dim(axis) * to[axis], after * to[axis]});
    inside.Add(x.dim(axis), {to[axis], from[axis]});
  }
  return reference::Infallible([=, copier = PlaneCopier(routines, inside, size)](const Call& call) {
    std::byte* result = call.output().mutable_raw();
    copier.CopyAll(call, result + start * size);
    for (const Margin& margin : margins) {
      margin.outer.ForEach([&](const Walk::Offsets& at) {
        std::memset(result + (margin.start + at[0]) * size, filler, margin.count * size);
      });
    }
  });
}

}  // namespace flatlite::fast
