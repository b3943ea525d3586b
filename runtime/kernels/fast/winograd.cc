// Winograd's F(2x2, 3x3): a tile of four results takes 16 products for each pair of channels,
// not 36. Filter and input are each transformed to 16 terms, and each term is a product of
// matrices.
//
// The transforms only add and halve, so rounding errors stay of the usual size. An infinite input
// may give NaN where a plain sum gives infinity.
#include <algorithm>
#include <vector>

#include "runtime/kernels/fast/kernels.h"
#include "runtime/kernels/fast/packing.h"
#include "runtime/kernels/fast/winograd_tiles.h"
#include "runtime/memory.h"

namespace flatlite::fast {
namespace {

// As [term][panel][input channel][column].
PackedInput PackWinogradFilter(const Routines& routines, Setup& setup) {
  constexpr int64_t kWinogradForm = -3;
  const int64_t width = routines.panel_width;
  const int64_t columns = setup.input(1).dim(0);
  const int64_t depth = setup.input(1).dim(3);
  const int64_t term_stride = RoundUp(columns, width) * depth;
  const auto pack = [=, &routines](const std::byte* from, std::byte* to) {
    MatrixLayout layout{.column_stride = kWinogradTaps * depth,
                        .segment_offsets = {0},
                        .segment_length = kWinogradTaps * depth};
    AlignedBuffer taps;
    taps.Reserve(PanelBytes(routines, layout));
    for (int64_t column = 0; column < columns; column += width) {
      layout.columns = std::min(width, columns - column);
      PackPanels(routines, layout, from + column * layout.column_stride * sizeof(float),
                 taps.data());
      routines.winograd_filter(reinterpret_cast<const float*>(taps.data()), depth * width,
                               reinterpret_cast<float*>(to) + column * depth, term_stride);
    }
  };
  return {setup,
          1,
          {kWinogradForm, width, columns, depth},
          static_cast<int64_t>(kWinogradTerms * term_stride * sizeof(float)),
          pack};
}

class WinogradKernel {
 public:
  WinogradKernel(const Routines& routines, const ops::Conv2D& op, Setup& setup)
      : routines_(&routines),
        tiles_(routines, op, setup),
        bounds_(BoundsOf(op.activation)),
        depth_(setup.input(0).dim(3)),
        term_size_(RoundUp(setup.output().dim(3), routines.panel_width) * depth_),
        filter_(PackWinogradFilter(routines, setup)),
        blank_pixel_(depth_) {
    const int64_t input_row = RoundUp(depth_, kCacheLine / sizeof(float));
    for (int64_t tile = 0; tile < tiles_.block_tiles(); ++tile) {
      input_offsets_.push_back(tile * input_row);
      output_offsets_.push_back(tile * tiles_.block_columns());
    }
    const int64_t bytes =
        tiles_.TermStride(std::max(input_row, tiles_.block_columns()) * sizeof(float));
    term_stride_ = bytes / sizeof(float);
    terms_ = ThreadScratch(setup, (kWinogradTerms + 1) * bytes);
  }

  absl::Status operator()(const Call& call) const {
    const std::byte* filter = filter_.Get(call);
    tiles_.ForEachBlock(call.threads(), [&](const WinogradBlock& block, int thread) {
      RunBlock(call, filter, block, terms_.Get<float>(call, thread));
    });
    return absl::OkStatus();
  }

 private:
  void RunBlock(const Call& call, const std::byte* filter, const WinogradBlock& block,
                float* outputs) const {
    // Each term's result takes the place of the term before, which halves the cache that they need.
    float* inputs = outputs + term_stride_;
    tiles_.ForEachInput(
        call.input(0), blank_pixel_.data(), block, [&](int64_t i, const auto& pixels) {
          routines_->winograd_input(pixels, depth_, inputs + input_offsets_[i], term_stride_);
        });

    const int64_t width = routines_->panel_width;
    const auto panels_of = [&](int term) {
      return filter + (term * term_size_ + block.column * depth_) * sizeof(float);
    };
    static constexpr int64_t kOneRun[] = {0};
    Product product{.rows = block.tiles,
                    .row_offsets = input_offsets_.data(),
                    .run_offsets = kOneRun,
                    .run_length = depth_,
                    .panel_bytes = depth_ * width * int64_t{sizeof(float)},
                    // The panels are filled up with zeros.
                    .columns = RoundUp(block.columns, width / 2),
                    .output_offsets = output_offsets_.data(),
                    .evenly_spaced = true};
    for (int term = 0; term < kWinogradTerms; ++term) {
      product.input = inputs + term * term_stride_;
      product.panels = panels_of(term);
      product.next_panels = panels_of((term + 1) % kWinogradTerms);
      product.output = outputs + term * term_stride_;
      routines_->product_float(product);
    }

    const Tensor* bias = call.optional_input(2);
    const float* offsets = bias != nullptr ? bias->data<float>() + block.column : nullptr;
    tiles_.ForEachOutput<float>(call.output(), block, [&](int64_t i, const auto& pixels) {
      routines_->winograd_output(outputs + output_offsets_[i], term_stride_, block.columns, offsets,
                                 bounds_, pixels);
    });
  }

  const Routines* routines_;
  WinogradTiles tiles_;
  Bounds bounds_;
  int64_t depth_;
  int64_t term_size_;  // Of the filter.
  PackedInput filter_;
  std::vector<float> blank_pixel_;
  Ints input_offsets_;  // For each tile of a block, within a term.
  Ints output_offsets_;
  int64_t term_stride_ = 0;
  ThreadScratch terms_;
};

}  // namespace

Kernel PrepareWinograd(const Routines& routines, const ops::Conv2D& op, Setup& setup) {
  // With fewer channels the transforms cost as much as they save. With fewer pixels, the larger
  // filter does.
  constexpr int64_t kFewestChannels = 16;
  constexpr int64_t kFewestPixels = 48;
  if (!AllFloat(setup) || !SuitsWinograd(op, setup, kFewestChannels, kFewestPixels)) return {};
  return WinogradKernel(routines, op, setup);
}

}  // namespace flatlite::fast
