// Pooling, and reductions over adjacent axes.
#include <algorithm>
#include <array>
#include <optional>

#include "runtime/kernels/fast/kernels.h"
#include "runtime/kernels/fast/work.h"
#include "runtime/kernels/reference/elements.h"
#include "support/limits.h"

namespace flatlite::fast {
namespace {

// So many int8 levels have a sum that fits an int32.
constexpr int64_t kMostLevelsToSum = 1 << 22;

// Calls fold(call, patch, the result's first element, thread) for each window.
template <class FoldWindow>
Kernel PoolKernel(const ops::Pool2D& op, const Setup& setup, FoldWindow fold) {
  const Tensor& image = setup.input(0);
  const int64_t top_pad = SlideWindow(op.window, 0, image.dim(1), op.size[0]).pad_before;
  const int64_t left_pad = SlideWindow(op.window, 1, image.dim(2), op.size[1]).pad_before;
  const auto size = static_cast<int64_t>(SizeOf(image.dtype()));
  return reference::Infallible([=](const Call& call) {
    const Tensor& x = call.input(0);
    const Tensor& y = call.output();
    const int64_t height = x.dim(1);
    const int64_t width = x.dim(2);
    const int64_t channels = x.dim(3);
    const int64_t windows = y.dim(2);
    const auto part = [&](int64_t begin, int64_t end, int thread) {
      for (int64_t row = begin; row < end; ++row) {
        const int64_t top = row % y.dim(1) * op.window.strides[0] - top_pad;
        const int64_t first_row = std::max<int64_t>(top, 0);
        const std::byte* line =
            x.raw() + (row / y.dim(1) * height + first_row) * width * channels * size;
        Patch patch{.rows = std::min(top + op.size[0], height) - first_row,
                    .row_stride = width * channels,
                    .channels = channels};
        for (int64_t column = 0; column < windows; ++column) {
          const int64_t left = column * op.window.strides[1] - left_pad;
          const int64_t first_column = std::max<int64_t>(left, 0);
          patch.first = line + first_column * channels * size;
          patch.columns = std::min(left + op.size[1], width) - first_column;
          fold(call, patch, (row * windows + column) * channels, thread);
        }
      }
    };
    SplitRange(call.threads(), y.dim(0) * y.dim(1), 0.15 * y.size() * op.size[0] * op.size[1],
               part);
  });
}

// Empty unless the reduced axes are adjacent, but for axes of size 1.
std::optional<reference::AroundAxis> AroundReducedAxes(const Tensor& x, const Tensor& axes) {
  std::array<bool, limits::kRank> reduced{};
  for (const int64_t signed_axis : axes.ToInts()) {
    const std::optional<int> axis = NormalizeAxis(signed_axis, x.rank());
    if (!axis) return std::nullopt;
    reduced[*axis] = true;
  }
  reference::AroundAxis around;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.dim(axis) == 1) continue;
    if (reduced[axis] && around.inner > 1) return std::nullopt;
    (reduced[axis] ? around.size : around.size > 1 ? around.inner : around.outer) *= x.dim(axis);
  }
  return around;
}

template <class Part>
Kernel SplitOuter(reference::AroundAxis around, Part part) {
  return reference::Infallible([=](const Call& call) {
    SplitRange(call.threads(), around.outer, 0.15 * call.input(0).size(),
               [&](int64_t begin, int64_t end, int) { part(call, begin, end); });
  });
}

Patch PatchAt(const Tensor& x, reference::AroundAxis around, int64_t outer) {
  return {.first = x.raw() + outer * around.size * around.inner * SizeOf(x.dtype()),
          .rows = 1,
          .columns = around.size,
          .channels = around.inner};
}

Kernel PrepareFloatReduce(const Routines& routines, ops::Reduce::Kind kind,
                          reference::AroundAxis around) {
  using R = ops::Reduce;
  if (kind != R::kSum && kind != R::kMean && kind != R::kMax && kind != R::kMin) return {};
  const Fold fold = kind == R::kMax ? Fold::kMax : kind == R::kMin ? Fold::kMin : Fold::kSum;
  const float divisor = kind == R::kMean ? static_cast<float>(around.size) : 1;
  return SplitOuter(around, [=, &routines](const Call& call, int64_t begin, int64_t end) {
    const Tensor& x = call.input(0);
    auto* y = call.output().mutable_data<float>();
    if (around.inner == 1) {
      return routines.fold_rows(fold, x.data<float>() + begin * around.size, end - begin,
                                around.size, divisor, y + begin);
    }
    for (int64_t outer = begin; outer < end; ++outer) {
      routines.fold_patch(fold, PatchAt(x, around, outer), divisor, {}, y + outer * around.inner);
    }
  });
}

Kernel PrepareInt8Sum(const Routines& routines, bool mean, reference::AroundAxis around,
                      Setup& setup) {
  const Quantization& input = *setup.input(0).quantization();
  const Quantization& result = *setup.output().quantization();
  const Multiplier multiplier = MeanMultiplier(input, result, mean ? around.size : 1);
  const OutputStage output = MakeOutputStage(DType::kI8, result);
  const auto zero = static_cast<int32_t>(input.zero_point() * around.size);
  const size_t offset = AddScratch(setup, setup.output().size() * sizeof(int32_t));
  return SplitOuter(around, [=, &routines](const Call& call, int64_t begin, int64_t end) {
    const Tensor& x = call.input(0);
    auto* sums = reinterpret_cast<int32_t*>(call.scratch() + offset);
    if (around.inner == 1) {
      routines.sum_rows_int8(x.data<int8_t>() + begin * around.size, end - begin, around.size,
                             sums + begin);
    } else {
      for (int64_t outer = begin; outer < end; ++outer) {
        routines.sum_patch_int8(PatchAt(x, around, outer), sums + outer * around.inner);
      }
    }
    const int64_t first = begin * around.inner;
    const int64_t count = (end - begin) * around.inner;
    for (int64_t i = first; i < first + count; ++i) sums[i] -= zero;
    routines.rescale(sums + first, count, multiplier, output,
                     call.output().mutable_data<int8_t>() + first);
  });
}

}  // namespace

Kernel Prepare(const Routines& routines, const ops::Pool2D& op, Setup& setup) {
  if (op.kind == ops::Pool2D::kL2) return {};
  const bool is_max = op.kind == ops::Pool2D::kMax;
  const Bounds bounds = BoundsOf(op.activation);
  if (AllFloat(setup)) {
    return PoolKernel(op, setup,
                      [=, &routines](const Call& call, const Patch& patch, int64_t at, int) {
                        routines.fold_patch(is_max ? Fold::kMaxNumber : Fold::kSum, patch,
                                            static_cast<float>(patch.rows * patch.columns), bounds,
                                            call.output().mutable_data<float>() + at);
                      });
  }

  const Tensor& x = setup.input(0);
  if (!IsInt8(x) || !IsInt8(setup.output()) || x.dim(1) * x.dim(2) > kMostLevelsToSum) return {};
  const OutputStage clamp = MakeOutputStage(DType::kI8, *setup.output().quantization(), bounds);
  if (is_max) {
    return PoolKernel(
        op, setup, [=, &routines](const Call& call, const Patch& patch, int64_t at, int) {
          routines.max_patch_int8(patch, clamp, call.output().mutable_data<int8_t>() + at);
        });
  }
  const ThreadScratch scratch(setup, x.dim(3) * sizeof(int32_t));
  return PoolKernel(
      op, setup, [=, &routines](const Call& call, const Patch& patch, int64_t at, int thread) {
        auto* sums = scratch.Get<int32_t>(call, thread);
        routines.sum_patch_int8(patch, sums);
        const auto count = static_cast<int32_t>(patch.rows * patch.columns);
        int8_t* y = call.output().mutable_data<int8_t>() + at;
        for (int64_t c = 0; c < patch.channels; ++c) {
          const int32_t average = (sums[c] + (sums[c] > 0 ? count / 2 : -count / 2)) / count;
          y[c] = static_cast<int8_t>(std::clamp(average, clamp.lo, clamp.hi));
        }
      });
}

Kernel Prepare(const Routines& routines, const ops::Reduce& op, Setup& setup) {
  const Tensor& x = setup.input(0);
  if (!setup.is_constant(1)) return {};
  const std::optional<reference::AroundAxis> around = AroundReducedAxes(x, setup.input(1));
  if (!around || around->size == 1) return {};
  if (x.dtype() == DType::kF32) return PrepareFloatReduce(routines, op.kind, *around);
  const bool mean = op.kind == ops::Reduce::kMean;
  if ((!mean && op.kind != ops::Reduce::kSum) || !IsInt8(x) || !IsInt8(setup.output()) ||
      around->size > kMostLevelsToSum) {
    return {};
  }
  return PrepareInt8Sum(routines, mean, *around, setup);
}

}  // namespace flatlite::fast
