// For each row of the result, the rows under the filter are interleaved in fours, so that one dot
// product takes four taps of a column.
#include <algorithm>
#include <array>
#include <cstring>

#include "runtime/kernels/fast/depthwise.h"
#include "runtime/kernels/fast/packing.h"
#include "runtime/kernels/fast/work.h"

namespace flatlite::fast {
namespace {

constexpr int kQuad = 4;

// Each column of the filter is a run.
MatrixLayout QuadLayoutOf(const Tensor& filter) {
  const int64_t channels = filter.dim(3);
  MatrixLayout layout{.integer = true,
                      .columns = channels,
                      .column_stride = 1,
                      .depth_stride = filter.dim(2) * channels,
                      .segment_length = filter.dim(1)};
  for (int64_t j = 0; j < filter.dim(2); ++j) layout.segment_offsets.push_back(j * channels);
  return layout;
}

PackedInput PackQuadFilter(const Routines& routines, Setup& setup) {
  constexpr int64_t kQuadForm = -2;
  const Tensor& filter = setup.input(1);
  const MatrixLayout layout = QuadLayoutOf(filter);
  return {setup,
          1,
          {kQuadForm, routines.panel_width, filter.dim(1), filter.dim(2), filter.dim(3)},
          CeilDiv(layout.columns, routines.panel_width) * PanelBytes(routines, layout),
          [&routines, layout](const std::byte* from, std::byte* to) {
            PackPanels(routines, layout, from, to);
          }};
}

class QuadDepthwiseKernel {
 public:
  QuadDepthwiseKernel(const Routines& routines, const Window& window,
                      const ProductArithmetic& arithmetic, Setup& setup)
      : routines_(&routines),
        y_(window, 0, setup),
        x_(window, 1, setup),
        channels_(setup.output().dim(3)),
        zero_point_(arithmetic.input_zero_point),
        requantizer_(arithmetic.requantizer),
        lines_(CeilDiv(y_.filter, kQuad)),
        line_stride_(RoundUp(x_.Reach(x_.output) * channels_, routines.panel_width)),
        inside_(std::min(x_.input, x_.Reach(x_.output) - x_.pad_before) * channels_),
        panel_bytes_(PanelBytes(routines, QuadLayoutOf(setup.input(1)))),
        filter_(PackQuadFilter(routines, setup)),
        taps_(setup, lines_ * x_.filter * sizeof(const int32_t*)),
        blank_row_(setup, inside_) {
    const int64_t spare = kDepthwiseTilePixels * x_.stride * channels_ + routines.panel_width;
    staged_ = ThreadScratch(setup, (lines_ * line_stride_ + spare) * sizeof(int32_t));
  }

  absl::Status operator()(const Call& call) const {
    const std::byte* filter = filter_.Get(call);
    const double cycles = 0.1 * call.output().size() * (lines_ * x_.filter + 5);
    SplitRange(
        call.threads(), call.output().dim(0) * y_.output, cycles,
        [&](int64_t begin, int64_t end, int thread) { RunRows(call, filter, begin, end, thread); });
    return absl::OkStatus();
  }

 private:
  void PadLines(int32_t* staged) const {
    const int64_t before = x_.pad_before * channels_;
    for (int64_t line = 0; line < lines_; ++line, staged += line_stride_) {
      routines_->fill_staged(zero_point_, kQuad * before, staged);
      routines_->fill_staged(zero_point_, kQuad * (line_stride_ - before - inside_),
                             staged + before + inside_);
    }
  }

  void StageLines(const int8_t* image, int64_t top, const int8_t* blank_row,
                  int32_t* staged) const {
    for (int64_t line = 0; line < lines_; ++line) {
      std::array<const int8_t*, kQuad> rows;
      for (int i = 0; i < kQuad; ++i) {
        // Rows past the filter's last meet weights of zero, so any will do.
        const int64_t y = top + std::min(line * kQuad + i, y_.filter - 1) * y_.dilation;
        rows[i] = y >= 0 && y < y_.input ? image + y * x_.input * channels_ : blank_row;
      }
      routines_->stage_quads(rows, inside_,
                             staged + line * line_stride_ + x_.pad_before * channels_);
    }
  }

  // Rows are numbered through all the images.
  void RunRows(const Call& call, const std::byte* filter, int64_t begin, int64_t end,
               int thread) const {
    auto* staged = staged_.Get<int32_t>(call, thread);
    auto* blank_row = blank_row_.Get<int8_t>(call, thread);
    auto** taps = taps_.Get<const int32_t*>(call, thread);
    PadLines(staged);
    std::memset(blank_row, zero_point_, inside_);
    for (int64_t tap = 0; tap < lines_ * x_.filter; ++tap) {
      taps[tap] = staged + tap % lines_ * line_stride_ + tap / lines_ * x_.dilation * channels_;
    }
    const Tensor* bias = call.optional_input(2);
    DepthwiseQuadRow row{.taps = {taps, taps + lines_ * x_.filter},
                         .pixels = x_.output,
                         .pixel_step = x_.stride * channels_,
                         .channels = channels_,
                         .panels = filter,
                         .panel_bytes = panel_bytes_,
                         .bias = bias != nullptr ? bias->raw() : nullptr,
                         .input_zero_point = zero_point_,
                         .requantization = requantizer_.From(0)};
    const int64_t image_size = y_.input * x_.input * channels_;
    for (int64_t index = begin; index < end; ++index) {
      StageLines(call.input(0).data<int8_t>() + index / y_.output * image_size,
                 index % y_.output * y_.stride - y_.pad_before, blank_row, staged);
      row.output = call.output().mutable_data<int8_t>() + index * x_.output * channels_;
      routines_->depthwise_quads(row);
    }
  }

  const Routines* routines_;
  DepthwiseAxis y_;
  DepthwiseAxis x_;
  int64_t channels_;
  int32_t zero_point_;
  Requantizer requantizer_;
  int64_t lines_;  // Each holds four rows.
  int64_t line_stride_;
  int64_t inside_;  // The elements of a line that are not padding.
  int64_t panel_bytes_;
  PackedInput filter_;
  ThreadScratch taps_;
  ThreadScratch blank_row_;
  ThreadScratch staged_;
};

}  // namespace

Kernel PrepareQuadDepthwise(const Routines& routines, const Window& window,
                            const ProductArithmetic& arithmetic, Setup& setup) {
  const Tensor& input = setup.input(0);
  const DepthwiseAxis x(window, 1, setup);
  const double staged =
      1.0 * CeilDiv(setup.input(1).dim(1), kQuad) * x.Reach(x.output) * input.dim(3);
  if (routines.depthwise_quads == nullptr || arithmetic.kind != ProductArithmetic::kInt8 ||
      input.dim(3) != setup.output().dim(3) || !InProportion(staged, input.size())) {
    return {};
  }
  return QuadDepthwiseKernel(routines, window, arithmetic, setup);
}

}  // namespace flatlite::fast
