// Winograd's F(2x2, 3x3) for int8, on processors that widen it to 16 bits anyway. With the filter's
// terms taken four times as large nothing is halved, so every step is exact.
#include <cstring>
#include <optional>
#include <vector>

#include "runtime/kernels/fast/kernels.h"
#include "runtime/kernels/fast/packing.h"
#include "runtime/kernels/fast/weighted.h"
#include "runtime/kernels/fast/winograd_tiles.h"
#include "runtime/memory.h"

namespace flatlite::fast {
namespace {

// The 16-bit terms lie as [term][panel][depth / 2][column][2]. Each column's sum follows.
PackedInput PackWinogradPairs(const Routines& routines, Setup& setup) {
  constexpr int64_t kPairsForm = -5;
  const int64_t width = routines.panel_width;
  const int64_t columns = setup.input(1).dim(0);
  const int64_t depth = setup.input(1).dim(3);
  const int64_t panel_size = RoundUp(depth, 2) * width;
  const int64_t term_stride = CeilDiv(columns, width) * panel_size;
  const int64_t sums_at = kWinogradTerms * term_stride * sizeof(int16_t);
  const auto pack = [=, &routines](const std::byte* from, std::byte* to) {
    MatrixLayout layout{
        .integer = true, .column_stride = kWinogradTaps * depth, .segment_length = depth};
    for (int tap = 0; tap < kWinogradTaps; ++tap) layout.segment_offsets.push_back(tap * depth);
    AlignedBuffer panel;
    panel.Reserve(PanelBytes(routines, layout));
    const int64_t sums_bytes = width * sizeof(int32_t);
    for (int64_t column = 0; column < columns; column += width) {
      layout.columns = std::min(width, columns - column);
      PackPanels(routines, layout, from + column * layout.column_stride, panel.data());
      std::memcpy(to + sums_at + column * sizeof(int32_t), panel.data(), sums_bytes);
      routines.winograd_filter_int8(
          reinterpret_cast<const int8_t*>(panel.data() + sums_bytes), panel_size,
          reinterpret_cast<int16_t*>(to) + column / width * panel_size, term_stride);
    }
  };
  return {setup,
          1,
          {kPairsForm, width, columns, depth},
          sums_at + RoundUp(columns, width) * int64_t{sizeof(int32_t)},
          pack};
}

class Int8WinogradKernel {
 public:
  Int8WinogradKernel(const Routines& routines, const ops::Conv2D& op,
                     const ProductArithmetic& arithmetic, Setup& setup)
      : routines_(&routines),
        tiles_(routines, op, setup),
        requantizer_(arithmetic.requantizer),
        zero_point_(arithmetic.input_zero_point),
        depth_(RoundUp(setup.input(0).dim(3), 2)),
        term_size_(RoundUp(setup.output().dim(3), routines.panel_width) * depth_),
        filter_(PackWinogradPairs(routines, setup)),
        blank_pixel_(depth_, static_cast<int8_t>(zero_point_)),
        term_stride_(tiles_.TermStride(
            std::max(depth_ * sizeof(int16_t), tiles_.block_columns() * sizeof(int32_t)))),
        terms_(setup, (kWinogradTerms + 1) * term_stride_) {}

  absl::Status operator()(const Call& call) const {
    const auto* filter = reinterpret_cast<const int16_t*>(filter_.Get(call));
    tiles_.ForEachBlock(call.threads(), [&](const WinogradBlock& block, int thread) {
      RunBlock(call, filter, block, terms_.Get(call, thread));
    });
    return absl::OkStatus();
  }

 private:
  void RunBlock(const Call& call, const int16_t* filter, const WinogradBlock& block,
                std::byte* terms) const {
    // Each term's result takes the place of the term before.
    auto* inputs = reinterpret_cast<int16_t*>(terms + term_stride_);
    auto* outputs = reinterpret_cast<int32_t*>(terms);
    const int64_t input_stride = term_stride_ / sizeof(int16_t);
    const int64_t output_stride = term_stride_ / sizeof(int32_t);
    const int64_t channels = call.input(0).dim(3);
    tiles_.ForEachInput(
        call.input(0), blank_pixel_.data(), block, [&](int64_t i, const auto& pixels) {
          routines_->winograd_input_int8(pixels, channels, inputs + i * depth_, input_stride);
        });

    const int16_t* panels = filter + block.column * depth_;
    const int64_t columns = RoundUp(block.columns, routines_->panel_width);
    for (int term = 0; term < kWinogradTerms; ++term) {
      routines_->product_pairs({.input = inputs + term * input_stride,
                                .rows = RoundUp(block.tiles, kProductTileRows),
                                .depth = depth_,
                                .panels = panels + term * term_size_,
                                .next_panels = panels + (term + 1) % kWinogradTerms * term_size_,
                                .columns = columns,
                                .output = outputs + term * output_stride});
    }

    const Tensor* bias = call.optional_input(2);
    const WinogradFinish finish{
        .term_stride = output_stride,
        .channels = block.columns,
        .bias = bias != nullptr ? bias->data<int32_t>() + block.column : nullptr,
        .column_sums =
            reinterpret_cast<const int32_t*>(filter + kWinogradTerms * term_size_) + block.column,
        .input_zero_point = zero_point_,
        .requantization = requantizer_.From(block.column)};
    tiles_.ForEachOutput<int8_t>(call.output(), block, [&](int64_t i, const auto& pixels) {
      routines_->winograd_output_int8(outputs + i * columns, finish, pixels);
    });
  }

  const Routines* routines_;
  WinogradTiles tiles_;
  Requantizer requantizer_;
  int32_t zero_point_;
  int64_t depth_;      // In whole pairs. An odd one's last input is junk, and meets zeros.
  int64_t term_size_;  // Of the filter.
  PackedInput filter_;
  std::vector<int8_t> blank_pixel_;
  int64_t term_stride_;  // In bytes.
  ThreadScratch terms_;
};

}  // namespace

Kernel PrepareInt8Winograd(const Routines& routines, const ops::Conv2D& op, Setup& setup) {
  // The filter takes over three times its memory, which is not worth it for a small image.
  constexpr int64_t kFewestPixels = 128;
  if (routines.depth_group != 2 || !IsInt8(setup.input(0)) || !IsSymmetricInt8(setup.input(1)) ||
      !SuitsWinograd(op, setup, std::max(16, routines.panel_width), kFewestPixels) ||
      setup.input(0).dim(3) > kDeepestInt8Winograd) {
    return {};
  }
  const std::optional<ProductArithmetic> arithmetic =
      ArithmeticOf({.bounds = BoundsOf(op.activation)}, setup);
  return arithmetic ? Int8WinogradKernel(routines, op, *arithmetic, setup) : Kernel();
}

}  // namespace flatlite::fast
