// The usual depthwise convolutions need no staged copy of their input.
#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "runtime/kernels/fast/depthwise.h"
#include "runtime/kernels/fast/packing.h"
#include "runtime/kernels/fast/work.h"

namespace flatlite::fast {
namespace {

constexpr int64_t kTallestDirectFilter = 7;
static_assert(kTallestDirectFilter * kTallestDirectFilter <= kMaxExactTaps);

// As floats in the filter's own order. Int8 weights are followed by each channel's sum.
PackedInput PackDirectFilter(const Routines& routines, Setup& setup) {
  constexpr int64_t kDirectForm = -4;
  const int64_t size = setup.input(1).size();
  const int64_t channels = setup.input(1).dim(3);
  const bool integer = setup.input(1).dtype() == DType::kI8;
  const auto pack = [=, &routines](const std::byte* from, std::byte* to) {
    if (!integer) {
      std::memcpy(to, from, size * sizeof(float));
      return;
    }
    auto* weights = reinterpret_cast<float*>(to);
    routines.dequantize(reinterpret_cast<const int8_t*>(from), size, 1, 0, weights);
    routines.fold_patch(
        Fold::kSum, {.first = weights, .rows = 1, .columns = size / channels, .channels = channels},
        1, {}, weights + size);
  };
  return {setup,
          1,
          {kDirectForm, size, channels, integer},
          (size + channels) * int64_t{sizeof(float)},
          pack};
}

class DirectDepthwiseKernel {
 public:
  DirectDepthwiseKernel(const Routines& routines, DirectDepthwise routine, const Window& window,
                        const ProductArithmetic& arithmetic, Setup& setup)
      : routine_(routine),
        y_(window, 0, setup),
        x_(window, 1, setup),
        channels_(setup.output().dim(3)),
        arithmetic_(arithmetic),
        filter_(PackDirectFilter(routines, setup)) {
    if (integer()) {
      blank_line_.assign(x_.input * channels_, static_cast<int8_t>(arithmetic.input_zero_point));
    }
  }

  absl::Status operator()(const Call& call) const {
    const auto* filter = reinterpret_cast<const float*>(filter_.Get(call));
    const double cycles = 0.1 * call.output().size() * y_.filter * x_.filter;
    SplitRange(call.threads(), call.output().dim(0) * y_.output, cycles,
               [&](int64_t begin, int64_t end, int) { RunRows(call, filter, begin, end); });
    return absl::OkStatus();
  }

 private:
  bool integer() const { return arithmetic_.kind == ProductArithmetic::kInt8; }

  // Rows are numbered through all the images.
  void RunRows(const Call& call, const float* filter, int64_t begin, int64_t end) const {
    const Tensor* bias = call.optional_input(2);
    DirectDepthwiseRow row{.input_pixels = x_.input,
                           .pad_before = x_.pad_before,
                           .padding = static_cast<float>(arithmetic_.input_zero_point),
                           .pixels = x_.output,
                           .channels = channels_,
                           .weight_sums = filter + call.input(1).size(),
                           .bias = bias != nullptr ? bias->raw() : nullptr,
                           .bounds = arithmetic_.bounds,
                           .requantization = arithmetic_.requantizer.From(0)};
    const int64_t pixel_bytes = channels_ * (integer() ? sizeof(int8_t) : sizeof(float));
    std::array<const void*, kTallestDirectFilter> lines;
    for (int64_t index = begin; index < end; ++index) {
      const int64_t image_row = index / y_.output * y_.input;
      const int64_t top = index % y_.output * y_.stride - y_.pad_before;
      size_t count = 0;
      row.weights = filter;
      for (int64_t tap = 0; tap < y_.filter; ++tap) {
        const int64_t y = top + tap * y_.dilation;
        if (y >= 0 && y < y_.input) {
          lines[count++] = call.input(0).raw() + (image_row + y) * x_.input * pixel_bytes;
        } else if (integer()) {
          lines[count++] = blank_line_.data();
        } else if (y < 0) {
          row.weights += x_.filter * channels_;
        }
      }
      row.lines = {lines.data(), count};
      row.output = call.output().mutable_raw() + index * x_.output * pixel_bytes;
      routine_(row);
    }
  }

  DirectDepthwise routine_;
  DepthwiseAxis y_;
  DepthwiseAxis x_;
  int64_t channels_;
  ProductArithmetic arithmetic_;
  PackedInput filter_;
  std::vector<int8_t> blank_line_;
};

}  // namespace

Kernel PrepareDirectDepthwise(const Routines& routines, const Window& window,
                              const ProductArithmetic& arithmetic, Setup& setup) {
  const DepthwiseAxis x(window, 1, setup);
  const bool int8 = arithmetic.kind == ProductArithmetic::kInt8;
  const DirectDepthwise routine = routines.find_direct_depthwise(int8, x.filter, x.stride);
  const int64_t channels = setup.output().dim(3);
  if (routine == nullptr || arithmetic.kind == ProductArithmetic::kHybrid || x.dilation != 1 ||
      x.output < kDepthwiseTilePixels || setup.input(1).dim(1) > kTallestDirectFilter ||
      channels != setup.input(0).dim(3) || channels < routines.panel_width / (int8 ? 1 : 2)) {
    return {};
  }
  return DirectDepthwiseKernel(routines, routine, window, arithmetic, setup);
}

}  // namespace flatlite::fast
