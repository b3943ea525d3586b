// Resizing of images. As in LiteRT, a quantized result is taken to have the operand's parameters.
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/operators.h"
#include "runtime/kernels/reference/resize_axis.h"

namespace flatlite::reference {
namespace {

void ResizeNearest(const ops::Resize& op, const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& result = call.output();
  const ResizeAxis rows(op, call, 1);
  const ResizeAxis columns(op, call, 2);
  const size_t pixel = x.dim(3) * SizeOf(x.dtype());
  std::byte* y = result.mutable_raw();
  for (int64_t batch = 0; batch < result.dim(0); ++batch) {
    for (int64_t row = 0; row < result.dim(1); ++row) {
      const std::byte* line = x.raw() + (batch * x.dim(1) + rows.Nearest(row)) * x.dim(2) * pixel;
      for (int64_t column = 0; column < result.dim(2); ++column, y += pixel) {
        std::memcpy(y, line + columns.Nearest(column) * pixel, pixel);
      }
    }
  }
}

template <class T, class Weight>
T ElementOfBlend(Weight blend) {
  if constexpr (std::is_integral_v<Weight>) {
    constexpr int64_t kWhole = kWholeWeight * kWholeWeight;
    return static_cast<T>((blend + (blend > 0 ? kWhole : -kWhole) / 2) / kWhole);
  } else if constexpr (std::is_integral_v<T>) {
    return SaturatingCast<T>(blend + 0.5F);
  } else {
    return blend;
  }
}

template <class T, class Weight>
void ResizeBilinear(const ops::Resize& op, const Call& call) {
  constexpr Weight kOne = std::is_integral_v<Weight> ? kWholeWeight : 1;
  const Tensor& x = call.input(0);
  Tensor& result = call.output();
  const ResizeAxis rows(op, call, 1);
  const ResizeAxis columns(op, call, 2);
  const int64_t channels = x.dim(3);
  T* y = result.mutable_data<T>();
  for (int64_t batch = 0; batch < result.dim(0); ++batch) {
    for (int64_t row = 0; row < result.dim(1); ++row) {
      const auto [top, bottom, down] = rows.Between<Weight>(row);
      const T* upper = x.data<T>() + (batch * x.dim(1) + top) * x.dim(2) * channels;
      const T* lower = x.data<T>() + (batch * x.dim(1) + bottom) * x.dim(2) * channels;
      for (int64_t column = 0; column < result.dim(2); ++column) {
        const auto [left, right, across] = columns.Between<Weight>(column);
        for (int64_t i = 0; i < channels; ++i) {
          *y++ = ElementOfBlend<T>(upper[left * channels + i] * (kOne - down) * (kOne - across) +
                                   lower[left * channels + i] * down * (kOne - across) +
                                   upper[right * channels + i] * (kOne - down) * across +
                                   lower[right * channels + i] * down * across);
        }
      }
    }
  }
}

using Resizer = void (*)(const ops::Resize&, const Call&);

// Null where there is none.
Resizer FindResizer(ops::Resize::Kind kind, DType dtype) {
  if (kind == ops::Resize::kNearest) return ResizeNearest;
  switch (dtype) {
    case DType::kF32: return ResizeBilinear<float, float>;
    case DType::kU8: return ResizeBilinear<uint8_t, float>;
    case DType::kI8: return ResizeBilinear<int8_t, int64_t>;
    case DType::kI16: return ResizeBilinear<int16_t, int64_t>;
    default: return nullptr;
  }
}

}  // namespace

Prepared Prepare(const ops::Resize& op, Setup& setup) {
  const Resizer resize = FindResizer(op.kind, setup.input(0).dtype());
  if (resize == nullptr) return NoKernel(setup);
  return Infallible([op, resize](const Call& call) { resize(op, call); });
}

}  // namespace flatlite::reference
