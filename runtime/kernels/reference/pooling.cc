// Pooling. As in LiteRT, a quantized result is taken to have the parameters of the operand.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>

#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/operators.h"
#include "runtime/kernels/reference/quantized_params.h"

namespace flatlite::reference {
namespace {

struct PoolAxis {
  int64_t input = 0;
  int64_t size = 0;
  int64_t stride = 0;
  int64_t padding = 0;

  int64_t First(int64_t position) const {
    return std::max<int64_t>(position * stride - padding, 0);
  }
  int64_t End(int64_t position) const {
    return std::min(position * stride - padding + size, input);
  }
};

template <class T>
class Pooling {
 public:
  using Total = std::conditional_t<std::is_integral_v<T>, int64_t, float>;

  Pooling(const ops::Pool2D& op, const Tensor& x, Total lo, Total hi)
      : kind_(op.kind), rows_(AxisFor(op, x, 0)), columns_(AxisFor(op, x, 1)), lo_(lo), hi_(hi) {}

  void operator()(const Call& call) const {
    Tensor& result = call.output();
    const int64_t channels = result.dim(3);
    const std::span totals(reinterpret_cast<Total*>(call.scratch()), channels);
    const T* image = call.input(0).data<T>();
    T* y = result.mutable_data<T>();
    for (int64_t batch = 0; batch < result.dim(0); ++batch) {
      for (int64_t row = 0; row < result.dim(1); ++row) {
        for (int64_t column = 0; column < result.dim(2); ++column) {
          const int64_t count = Gather(image, row, column, totals);
          for (const Total total : totals) {
            *y++ = static_cast<T>(std::clamp(Finish(total, count), lo_, hi_));
          }
        }
      }
      image += rows_.input * columns_.input * channels;
    }
  }

 private:
  static PoolAxis AxisFor(const ops::Pool2D& op, const Tensor& x, int axis) {
    const int64_t input = x.dim(axis + 1);
    return {input, op.size[axis], op.window.strides[axis],
            SlideWindow(op.window, axis, input, op.size[axis]).pad_before};
  }

  // Returns how many pixels the window holds, but at least one.
  int64_t Gather(const T* image, int64_t row, int64_t column, std::span<Total> totals) const {
    const size_t channels = totals.size();
    std::fill(totals.begin(), totals.end(),
              kind_ == ops::Pool2D::kMax ? std::numeric_limits<Total>::lowest() : 0);
    int64_t count = 0;
    for (int64_t r = rows_.First(row); r < rows_.End(row); ++r) {
      for (int64_t c = columns_.First(column); c < columns_.End(column); ++c, ++count) {
        const T* x = image + (r * columns_.input + c) * channels;
        if (kind_ == ops::Pool2D::kMax) {
          for (size_t i = 0; i < channels; ++i) totals[i] = std::max<Total>(totals[i], x[i]);
        } else if (kind_ == ops::Pool2D::kAverage) {
          for (size_t i = 0; i < channels; ++i) totals[i] += x[i];
        } else {
          for (size_t i = 0; i < channels; ++i) totals[i] += x[i] * x[i];
        }
      }
    }
    return std::max<int64_t>(count, 1);
  }

  Total Finish(Total total, int64_t count) const {
    if (kind_ == ops::Pool2D::kMax) return total;
    if constexpr (std::is_integral_v<T>) {
      return (total > 0 ? total + count / 2 : total - count / 2) / count;
    } else {
      const float mean = total / static_cast<float>(count);
      return kind_ == ops::Pool2D::kL2 ? std::sqrt(mean) : mean;
    }
  }

  ops::Pool2D::Kind kind_;
  PoolAxis rows_;
  PoolAxis columns_;
  Total lo_;
  Total hi_;
};

}  // namespace

Prepared Prepare(const ops::Pool2D& op, Setup& setup) {
  const Tensor& x = setup.input(0);
  const Bounds bounds = BoundsOf(op.activation);
  setup.ReserveScratch(x.dim(3) * sizeof(int64_t));
  if (x.dtype() == DType::kF32) return Infallible(Pooling<float>(op, x, bounds.lo, bounds.hi));
  if (!AllPerTensor(setup, 1) || op.kind == ops::Pool2D::kL2) return NoKernel(setup);
  const OutputStage output = MakeOutputStage(x.dtype(), *setup.output().quantization(), bounds);
  return VisitQuantized(
      x.dtype(), [&]<class T>(T) { return Infallible(Pooling<T>(op, x, output.lo, output.hi)); });
}

}  // namespace flatlite::reference
