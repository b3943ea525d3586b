#include <cstring>
#include <type_traits>
#include <vector>

#include "runtime/kernels/fast/kernels.h"
#include "runtime/kernels/fast/work.h"
#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/resize_axis.h"

namespace flatlite::fast {
namespace {

using reference::ResizeAxis;

static_assert(reference::kWholeWeight == 1 << kBilinearBits);

Kernel PrepareNearest(const ops::Resize& op, const Setup& setup) {
  const int64_t pixel = setup.input(0).dim(3) * SizeOf(setup.input(0).dtype());
  const ResizeAxis rows(op, setup, 1);
  const ResizeAxis columns(op, setup, 2);
  Ints offsets(setup.output().dim(2));
  for (int64_t i = 0; i < std::ssize(offsets); ++i) offsets[i] = columns.Nearest(i) * pixel;
  return reference::Infallible([=](const Call& call) {
    const Tensor& x = call.input(0);
    Tensor& y = call.output();
    const int64_t row_bytes = y.dim(2) * pixel;
    SplitRange(call.threads(), y.dim(0) * y.dim(1), 0.1 * y.byte_size(),
               [&](int64_t begin, int64_t end, int) {
                 const std::byte* previous = nullptr;
                 for (int64_t row = begin; row < end; ++row) {
                   const int64_t source = row / y.dim(1) * x.dim(1) + rows.Nearest(row % y.dim(1));
                   const std::byte* from = x.raw() + source * x.dim(2) * pixel;
                   std::byte* to = y.mutable_raw() + row * row_bytes;
                   if (from == previous) {
                     std::memcpy(to, to - row_bytes, row_bytes);
                     continue;
                   }
                   for (const int64_t offset : offsets) {
                     std::memcpy(to, from + offset, pixel);
                     to += pixel;
                   }
                   previous = from;
                 }
               });
  });
}

template <class T, class Weight>
Kernel PrepareBilinear(void (*blend)(const BilinearRow<T, Weight>&), const ops::Resize& op,
                       Setup& setup) {
  using Exact = std::conditional_t<std::is_integral_v<Weight>, int64_t, float>;
  const int64_t channels = setup.input(0).dim(3);
  const int64_t line = setup.input(0).dim(2) * channels;
  const ResizeAxis rows(op, setup, 1);
  const ResizeAxis columns(op, setup, 2);
  std::vector<BilinearPixel<Weight>> pixels;
  for (int64_t i = 0; i < setup.output().dim(2); ++i) {
    const reference::Neighbours<Exact> around = columns.Between<Exact>(i);
    pixels.push_back(
        {around.first * channels, around.second * channels, static_cast<Weight>(around.weight)});
  }
  const ThreadScratch scratch(setup, (line + kWidestPanel) * sizeof(Weight));
  return reference::Infallible([=](const Call& call) {
    const Tensor& x = call.input(0);
    Tensor& y = call.output();
    const auto part = [&](int64_t begin, int64_t end, int thread) {
      for (int64_t row = begin; row < end; ++row) {
        const T* image = x.data<T>() + row / y.dim(1) * x.dim(1) * line;
        const reference::Neighbours<Exact> around = rows.Between<Exact>(row % y.dim(1));
        blend({.upper = image + around.first * line,
               .lower = image + around.second * line,
               .lower_weight = static_cast<Weight>(around.weight),
               .line = {scratch.Get<Weight>(call, thread), static_cast<size_t>(line)},
               .pixels = pixels,
               .channels = channels,
               .output = y.mutable_data<T>() + row * y.dim(2) * channels});
      }
    };
    SplitRange(call.threads(), y.dim(0) * y.dim(1), 0.4 * y.size(), part);
  });
}

}  // namespace

Kernel Prepare(const Routines& routines, const ops::Resize& op, Setup& setup) {
  constexpr int64_t kWidestTable = 1 << 20;
  if (setup.output().dim(2) > kWidestTable) return {};
  const DType dtype = setup.input(0).dtype();
  if (op.kind == ops::Resize::kNearest) return PrepareNearest(op, setup);
  if (dtype == DType::kF32) return PrepareBilinear(routines.bilinear_float, op, setup);
  if (dtype == DType::kI8) return PrepareBilinear(routines.bilinear_int8, op, setup);
  return {};
}

}  // namespace flatlite::fast
