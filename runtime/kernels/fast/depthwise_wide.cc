// Depthwise convolution of int16, a pixel at a time. Its few taps have sums that fit 32 bits.
#include "runtime/kernels/fast/depthwise.h"
#include "runtime/kernels/fast/kernels.h"
#include "runtime/kernels/fast/wide_requantizer.h"
#include "runtime/kernels/fast/work.h"

namespace flatlite::fast {
namespace {

class WideDepthwiseKernel {
 public:
  WideDepthwiseKernel(const Routines& routines, const ops::DepthwiseConv2D& op, Setup& setup)
      : routines_(&routines),
        y_(op.window, 0, setup),
        x_(op.window, 1, setup),
        requantizer_({.bounds = BoundsOf(op.activation)}, setup),
        taps_(setup, y_.filter * x_.filter * sizeof(WideTap)),
        sums_(setup, requantizer_.channels() * sizeof(int32_t)) {}

  absl::Status operator()(const Call& call) const {
    const double cycles = call.output().size() * (5 + 0.2 * y_.filter * x_.filter);
    SplitRange(call.threads(), call.output().dim(0) * y_.output, cycles,
               [&](int64_t begin, int64_t end, int thread) {
                 for (int64_t row = begin; row < end; ++row) RunRow(call, row, thread);
               });
    return absl::OkStatus();
  }

 private:
  // Rows are numbered through all the images.
  void RunRow(const Call& call, int64_t row, int thread) const {
    auto* taps = taps_.Get<WideTap>(call, thread);
    auto* sums = sums_.Get<int32_t>(call, thread);
    const int64_t channels = requantizer_.channels();
    const int16_t* image =
        call.input(0).data<int16_t>() + row / y_.output * y_.input * x_.input * channels;
    const int8_t* filter = call.input(1).data<int8_t>();
    const int64_t top = row % y_.output * y_.stride - y_.pad_before;
    for (int64_t pixel = 0; pixel < x_.output; ++pixel) {
      size_t count = 0;
      for (int64_t i = 0; i < y_.filter; ++i) {
        const int64_t y = top + i * y_.dilation;
        for (int64_t j = 0; j < x_.filter; ++j) {
          const int64_t x = pixel * x_.stride - x_.pad_before + j * x_.dilation;
          if (y < 0 || y >= y_.input || x < 0 || x >= x_.input) continue;
          taps[count++] = {image + (y * x_.input + x) * channels,
                           filter + (i * x_.filter + j) * channels};
        }
      }
      routines_->depthwise_int16({taps, count}, channels, sums);
      requantizer_.FinishPixel(call, row * x_.output + pixel,
                               [&](int64_t channel) { return int64_t{sums[channel]}; });
    }
  }

  const Routines* routines_;
  DepthwiseAxis y_;
  DepthwiseAxis x_;
  WideRequantizer requantizer_;
  ThreadScratch taps_;
  ThreadScratch sums_;
};

}  // namespace

Kernel PrepareWideDepthwise(const Routines& routines, const ops::DepthwiseConv2D& op,
                            Setup& setup) {
  const Tensor& x = setup.input(0);
  const Tensor& filter = setup.input(1);
  if (x.dtype() != DType::kI16 || reference::ZeroPointOf(x) != 0 || !IsSymmetricInt8(filter) ||
      x.dim(3) != filter.dim(3) || filter.dim(1) * filter.dim(2) > kMaxWideTaps) {
    return {};
  }
  return WideDepthwiseKernel(routines, op, setup);
}

}  // namespace flatlite::fast
