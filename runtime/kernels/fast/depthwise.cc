// Each row of the input is staged once, as padded floats, in a ring of as many rows as the filter
// reaches. Rows of padding are skipped.
#include "runtime/kernels/fast/depthwise.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/kernels/fast/hybrid_input.h"
#include "runtime/kernels/fast/kernels.h"
#include "runtime/kernels/fast/packing.h"
#include "runtime/kernels/fast/weighted.h"
#include "runtime/kernels/fast/work.h"

namespace flatlite::fast {
namespace {

// As floats, multiplied by their channels' scales if there are any.
PackedInput PackDepthwiseFilter(const Routines& routines, const std::vector<float>& scales,
                                Setup& setup) {
  const int64_t width = routines.panel_width;
  const int64_t channels = setup.input(1).dim(3);
  const int64_t taps = setup.input(1).size() / channels;
  const bool integer = setup.input(1).dtype() == DType::kI8;
  const int64_t bytes = RoundUp(channels, width) * taps * sizeof(float);
  const auto pack = [=, &routines](const std::byte* from, std::byte* to) {
    std::memset(to, 0, bytes);
    for (int64_t channel = 0; channel < channels; channel += width) {
      const int64_t count = std::min(width, channels - channel);
      for (int64_t tap = 0; tap < taps; ++tap) {
        float* target = reinterpret_cast<float*>(to) + channel * taps + tap * width;
        const int64_t first = tap * channels + channel;
        if (integer) {
          routines.dequantize(reinterpret_cast<const int8_t*>(from) + first, count, 1, 0, target);
        } else {
          std::memcpy(target, from + first * sizeof(float), count * sizeof(float));
        }
        for (int64_t i = 0; i < count && !scales.empty(); ++i) target[i] *= scales[channel + i];
      }
    }
  };
  constexpr int64_t kDepthwiseForm = -1;
  Ints form = {kDepthwiseForm, width, channels, taps, integer};
  for (const float scale : scales) form.push_back(std::bit_cast<int32_t>(scale));
  return {setup, 1, std::move(form), bytes, pack};
}

class DepthwiseKernel {
 public:
  DepthwiseKernel(const Routines& routines, const Window& window, ProductArithmetic arithmetic,
                  Setup& setup)
      : routines_(&routines),
        y_(window, 0, setup),
        x_(window, 1, setup),
        channels_(setup.output().dim(3)),
        integer_(setup.input(0).dtype() == DType::kI8),
        arithmetic_(std::move(arithmetic)),
        ring_rows_(std::min(y_.Reach(1), y_.input)),
        ring_stride_(RoundUp(x_.Reach(x_.output) * channels_, routines.panel_width)),
        filter_(PackDepthwiseFilter(routines, arithmetic_.weight_scales, setup)) {
    const int64_t spare = kDepthwiseTilePixels * x_.stride * channels_ + routines.panel_width;
    ring_ = ThreadScratch(setup, (ring_rows_ * ring_stride_ + spare) * sizeof(float));
    taps_ = ThreadScratch(setup, y_.filter * x_.filter * sizeof(const float*));
    if (arithmetic_.kind == ProductArithmetic::kHybrid) {
      hybrid_.emplace(routines, setup, 0, setup.input(0).size() / setup.input(0).dim(0), true);
    }
  }

  absl::Status operator()(const Call& call) const {
    const auto* filter = reinterpret_cast<const float*>(filter_.Get(call));
    const HybridInput::Blocks blocks = hybrid_ ? hybrid_->Quantize(call) : HybridInput::Blocks{};
    const double cycles = 0.1 * call.output().size() * y_.filter * x_.filter;
    SplitRange(call.threads(), call.output().dim(0) * y_.output, cycles,
               [&](int64_t begin, int64_t end, int thread) {
                 RunRows(call, blocks, filter, begin, end, thread);
               });
    return absl::OkStatus();
  }

 private:
  // Rows are numbered through all the images.
  void StageRow(const Tensor& input, const HybridInput::Blocks& blocks, int64_t row,
                float* staged) const {
    const int64_t reach = x_.Reach(x_.output);
    const int64_t pixels = std::min(x_.input, reach - x_.pad_before);
    const int64_t count = pixels * input.dim(3);
    const int64_t first = row * x_.input * input.dim(3);
    float* inside = std::fill_n(staged, x_.pad_before * channels_, 0.0F);
    if (integer_) {
      routines_->dequantize(input.data<int8_t>() + first, count, 1, arithmetic_.input_zero_point,
                            inside);
    } else if (hybrid_) {
      const int64_t image = row / y_.input;
      routines_->dequantize(blocks.levels + first, count, blocks.scales[image],
                            blocks.zero_points[image], inside);
    } else {
      std::copy_n(input.data<float>() + first, count, inside);
    }
    const int64_t multiplier = channels_ / input.dim(3);
    for (int64_t i = count - 1; multiplier > 1 && i >= 0; --i) {
      std::fill_n(inside + i * multiplier, multiplier, float{inside[i]});
    }
    std::fill(inside + pixels * channels_, staged + reach * channels_, 0.0F);
  }

  void RunRows(const Call& call, const HybridInput::Blocks& blocks, const float* filter,
               int64_t begin, int64_t end, int thread) const {
    auto* ring = ring_.Get<float>(call, thread);
    auto** taps = taps_.Get<const float*>(call, thread);
    const Tensor* bias = call.optional_input(2);
    DepthwiseRow row{.pixels = x_.output,
                     .pixel_step = x_.stride * channels_,
                     .channels = channels_,
                     .panel_step = y_.filter * x_.filter * routines_->panel_width,
                     .bias = bias != nullptr ? bias->raw() : nullptr,
                     .bounds = arithmetic_.bounds,
                     .requantization = arithmetic_.requantizer.From(0)};
    const int64_t row_bytes = x_.output * channels_ * (integer_ ? sizeof(int8_t) : sizeof(float));
    int64_t unstaged = 0;
    for (int64_t index = begin; index < end; ++index) {
      const int64_t image_row = index / y_.output * y_.input;
      const int64_t top = index % y_.output * y_.stride - y_.pad_before;
      const int64_t bottom = std::min(top + y_.Reach(1), y_.input);
      unstaged = std::max(unstaged, image_row + std::max<int64_t>(top, 0));
      for (; unstaged < image_row + bottom; ++unstaged) {
        StageRow(call.input(0), blocks, unstaged, ring + unstaged % ring_rows_ * ring_stride_);
      }

      const int64_t first_tap = top < 0 ? CeilDiv(-top, y_.dilation) : 0;
      size_t count = 0;
      for (int64_t y = top + first_tap * y_.dilation; y < bottom; y += y_.dilation) {
        const float* staged = ring + (image_row + y) % ring_rows_ * ring_stride_;
        for (int64_t j = 0; j < x_.filter; ++j)
          taps[count++] = staged + j * x_.dilation * channels_;
      }
      row.taps = {taps, count};
      row.weights = filter + first_tap * x_.filter * routines_->panel_width;
      row.output = call.output().mutable_raw() + index * row_bytes;
      (integer_ ? routines_->depthwise_int8 : routines_->depthwise_float)(row);
    }
  }

  const Routines* routines_;
  DepthwiseAxis y_;
  DepthwiseAxis x_;
  int64_t channels_;
  bool integer_;
  ProductArithmetic arithmetic_;
  int64_t ring_rows_;
  int64_t ring_stride_;
  PackedInput filter_;
  ThreadScratch ring_;
  ThreadScratch taps_;
  std::optional<HybridInput> hybrid_;
};

}  // namespace

Kernel Prepare(const Routines& routines, const ops::DepthwiseConv2D& op, Setup& setup) {
  if (setup.output().dtype() == DType::kI16) return PrepareWideDepthwise(routines, op, setup);
  const DepthwiseAxis y(op.window, 0, setup);
  const DepthwiseAxis x(op.window, 1, setup);
  const Tensor& filter = setup.input(1);
  const int64_t channels = filter.dim(3);
  const double ring = 1.0 * std::min(y.Reach(1), y.input) * x.Reach(x.output) * channels;
  if (!InProportion(ring, setup.input(0).size() + setup.output().size()) ||
      !InProportion(1.0 * y.filter * x.filter * RoundUp(channels, kWidestPanel), filter.size())) {
    return {};
  }
  std::optional<ProductArithmetic> arithmetic =
      ArithmeticOf({.bounds = BoundsOf(op.activation)}, setup);
  if (!arithmetic) return {};
  if (arithmetic->kind == ProductArithmetic::kInt8 &&
      (!IsSymmetricInt8(filter) || filter.dim(1) * filter.dim(2) > kMaxExactTaps)) {
    return {};
  }
  if (Kernel quads = PrepareQuadDepthwise(routines, op.window, *arithmetic, setup)) return quads;
  if (Kernel direct = PrepareDirectDepthwise(routines, op.window, *arithmetic, setup))
    return direct;
  return DepthwiseKernel(routines, op.window, *std::move(arithmetic), setup);
}

}  // namespace flatlite::fast
