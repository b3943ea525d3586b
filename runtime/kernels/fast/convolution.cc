#include <algorithm>
#include <numeric>
#include <utility>

#include "runtime/kernels/fast/kernels.h"
#include "runtime/kernels/fast/weighted.h"
#include "runtime/kernels/fast/work.h"

namespace flatlite::fast {
namespace {

SlideAxis ForwardAxis(const Window& window, int axis, const Call& call) {
  const int64_t input = call.input(0).dim(axis + 1);
  const int64_t filter = call.input(1).dim(axis + 1);
  const WindowExtent extent = SlideWindow(window, axis, input, filter);
  Slide slide{.taps = Ints(filter),
              .steps = extent.output,
              .first_input = -extent.pad_before,
              .stride = extent.output > 1 ? window.strides[axis] : 1,
              .dilation = filter > 1 ? window.dilations[axis] : 1};
  std::iota(slide.taps.begin(), slide.taps.end(), 0);
  return {input, filter, extent.output, {std::move(slide)}};
}

// Input i reaches result i * stride - padding + tap, so results a stride apart meet the same taps.
SlideAxis TransposedAxis(const Window& window, int axis, const Call& call) {
  const int64_t filter = call.input(1).dim(axis + 1);
  const int64_t output = call.output().dim(axis + 1);
  const int64_t stride = window.strides[axis];
  const int64_t padding = SlideWindow(window, axis, output, filter).pad_before;
  SlideAxis result{call.input(2).dim(axis + 1), filter, output, {}};
  for (int64_t first = 0; first < std::min(stride, output); ++first) {
    Ints taps;
    for (int64_t tap = (first + padding) % stride; tap < filter; tap += stride) taps.push_back(tap);
    std::reverse(taps.begin(), taps.end());
    const int64_t first_input = (first + padding) / stride + 1 - std::ssize(taps);
    result.slides.push_back({.taps = std::move(taps),
                             .steps = CeilDiv(output - first, stride),
                             .first_input = first_input,
                             .first_output = first,
                             .output_step = stride});
  }
  return result;
}

}  // namespace

Kernel Prepare(const Routines& routines, const ops::Conv2D& op, Setup& setup) {
  if (Kernel winograd = PrepareWinograd(routines, op, setup)) return winograd;
  if (Kernel winograd = PrepareInt8Winograd(routines, op, setup)) return winograd;
  const Tensor& x = setup.input(0);
  const Tensor& filter = setup.input(1);
  return PrepareWeighted(routines,
                         {.bounds = BoundsOf(op.activation), .asymmetric_inputs = !IsInt8(filter)},
                         {.images = x.dim(0),
                          .y = ForwardAxis(op.window, 0, setup),
                          .x = ForwardAxis(op.window, 1, setup),
                          .input_channels = x.dim(3),
                          .output_channels = filter.dim(0),
                          .groups = x.dim(3) / filter.dim(3)},
                         setup);
}

Kernel Prepare(const Routines& routines, const ops::TransposeConv2D& op, Setup& setup) {
  const Tensor& x = setup.input(2);
  const Tensor& filter = setup.input(1);
  // A stride beyond the filter leaves results that no input reaches.
  if (op.window.strides[0] > filter.dim(1) || op.window.strides[1] > filter.dim(2)) return {};
  return PrepareWeighted(
      routines,
      {.input = 2, .bias = 3, .bounds = BoundsOf(op.activation), .asymmetric_inputs = true},
      {.images = x.dim(0),
       .y = TransposedAxis(op.window, 0, setup),
       .x = TransposedAxis(op.window, 1, setup),
       .input_channels = x.dim(3),
       .output_channels = filter.dim(0)},
      setup);
}

}  // namespace flatlite::fast
