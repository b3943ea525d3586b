// Winograd's F(2x2, 3x3): a tile of four results takes 16 products for each pair of channels,
// not 36. Filter and input are each transformed to 16 terms, and each term is a product of
// matrices.
//
// The transforms only add and halve, so rounding errors stay of the usual size. An infinite input
// may give NaN where a plain sum gives infinity.
#include <algorithm>
#include <array>
#include <vector>

#include "runtime/kernels/fast/kernels.h"
#include "runtime/kernels/fast/packing.h"
#include "runtime/kernels/fast/work.h"
#include "runtime/memory.h"

namespace flatlite::fast {
namespace {

constexpr int kTaps = 9;
constexpr int kTerms = 16;
constexpr int64_t kFloatsInLine = kCacheLine / sizeof(float);
// With fewer channels the transforms cost what they save, and with fewer tiles the larger filter
// does.
constexpr int64_t kFewestChannels = 16;
constexpr int64_t kFewestTiles = 12;

// As [term][panel][input channel][column].
PackedInput PackWinogradFilter(const Routines& routines, Setup& setup) {
  constexpr int64_t kWinogradForm = -3;
  const int64_t width = routines.panel_width;
  const int64_t columns = setup.input(1).dim(0);
  const int64_t depth = setup.input(1).dim(3);
  const int64_t term_stride = RoundUp(columns, width) * depth;
  const auto pack = [=, &routines](const std::byte* from, std::byte* to) {
    MatrixLayout layout{
        .column_stride = kTaps * depth, .segment_offsets = {0}, .segment_length = kTaps * depth};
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
          static_cast<int64_t>(kTerms * term_stride * sizeof(float)),
          pack};
}

class WinogradKernel {
 public:
  WinogradKernel(const Routines& routines, const ops::Conv2D& op, Setup& setup)
      : routines_(&routines),
        bounds_(BoundsOf(op.activation)),
        padding_(op.window.padding == Padding::kSame ? 1 : 0),
        tiles_down_(CeilDiv(setup.output().dim(1), 2)),
        tiles_across_(CeilDiv(setup.output().dim(2), 2)),
        tiles_(setup.output().dim(0) * tiles_down_ * tiles_across_),
        depth_(setup.input(0).dim(3)),
        columns_(setup.output().dim(3)),
        panels_(CeilDiv(columns_, routines.panel_width)),
        filter_(PackWinogradFilter(routines, setup)),
        blank_pixel_(depth_) {
    // A block of tiles should stay in the second cache, and be enough to repay fetching the filter.
    const int64_t wanted = (depth_ + columns_ > 128 ? 8 : 4) * kProductTileRows;
    block_tiles_ =
        RoundUp(CeilDiv(tiles_, std::max<int64_t>(tiles_ / wanted, 1)), kProductTileRows);
    const int64_t threads = setup.threads().size();
    if (CeilDiv(tiles_, block_tiles_) < 4 * threads) column_parts_ = std::min(threads, panels_);

    const int64_t input_row = RoundUp(depth_, kFloatsInLine);
    const int64_t output_row = CeilDiv(panels_, column_parts_) * routines.panel_width;
    for (int64_t tile = 0; tile < block_tiles_; ++tile) {
      input_offsets_.push_back(tile * input_row);
      output_offsets_.push_back(tile * output_row);
    }
    // One more line keeps the terms from falling in one set of the cache.
    term_stride_ =
        RoundUp(block_tiles_ * std::max(input_row, output_row), 2 * kFloatsInLine) + kFloatsInLine;
    terms_ = ThreadScratch(setup, (kTerms + 1) * term_stride_ * sizeof(float));
  }

  absl::Status operator()(const Call& call) const {
    const std::byte* filter = filter_.Get(call);
    const int64_t blocks = CeilDiv(tiles_, block_tiles_);
    RunTasks(call.threads(), WorthSharing(call.threads(), 1.0 * tiles_ * depth_ * columns_),
             blocks * column_parts_, [&](int64_t task, int thread) {
               RunBlock(call, filter, task % blocks * block_tiles_, task / blocks,
                        terms_.Get<float>(call, thread));
             });
    return absl::OkStatus();
  }

 private:
  // Calls visit(i, pixels) for `count` tiles. Each has a square of pixels that starts `margin`
  // before its first result, with `outside` for those that the image lacks.
  template <int kSide, class T, class Visit>
  void ForEachTile(const Ints& dims, T* data, T* outside, int64_t margin, int64_t first,
                   int64_t count, const Visit& visit) const {
    const int64_t height = dims[1];
    const int64_t width = dims[2];
    const int64_t channels = dims[3];
    int64_t across = first % tiles_across_;
    int64_t down = first / tiles_across_ % tiles_down_;
    int64_t image = first / tiles_across_ / tiles_down_;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t top = down * 2 - margin;
      const int64_t left = across * 2 - margin;
      const int64_t corner = ((image * height + top) * width + left) * channels;
      const auto pixel = [&](int y, int x) { return data + (corner + (y * width + x) * channels); };
      std::array<T*, size_t{kSide} * kSide> pixels;
      if (top >= 0 && top + kSide <= height && left >= 0 && left + kSide <= width) {
#pragma GCC unroll 16
        for (int at = 0; at < kSide * kSide; ++at) pixels[at] = pixel(at / kSide, at % kSide);
      } else {
#pragma GCC unroll 16
        for (int at = 0; at < kSide * kSide; ++at) {
          const int y = at / kSide;
          const int x = at % kSide;
          const bool inside = top + y >= 0 && top + y < height && left + x >= 0 && left + x < width;
          pixels[at] = inside ? pixel(y, x) : outside;
        }
      }
      visit(i, pixels);
      if (++across < tiles_across_) continue;
      across = 0;
      if (++down < tiles_down_) continue;
      down = 0;
      ++image;
    }
  }

  void RunBlock(const Call& call, const std::byte* filter, int64_t first, int64_t part,
                float* outputs) const {
    // Each term's result takes the place of the term before, which halves the cache that they need.
    float* inputs = outputs + term_stride_;
    const int64_t count = std::min(block_tiles_, tiles_ - first);
    const Tensor& x = call.input(0);
    ForEachTile<4>(x.dims(), x.data<float>(), blank_pixel_.data(), padding_, first, count,
                   [&](int64_t i, const auto& pixels) {
                     routines_->winograd_input(pixels, depth_, inputs + input_offsets_[i],
                                               term_stride_);
                   });

    const int64_t width = routines_->panel_width;
    const int64_t first_panel = panels_ * part / column_parts_;
    const int64_t column = first_panel * width;
    const int64_t columns =
        std::min(panels_ * (part + 1) / column_parts_ * width, columns_) - column;
    const int64_t panel_bytes = depth_ * width * static_cast<int64_t>(sizeof(float));
    const auto panels_of = [&](int term) {
      return filter + (term * panels_ + first_panel) * panel_bytes;
    };
    static constexpr int64_t kOneRun[] = {0};
    Product product{.rows = count,
                    .row_offsets = input_offsets_.data(),
                    .run_offsets = kOneRun,
                    .run_length = depth_,
                    .panel_bytes = panel_bytes,
                    .columns = RoundUp(columns, width / 2),  // The panels are filled up with zeros.
                    .output_offsets = output_offsets_.data(),
                    .evenly_spaced = true};
    for (int term = 0; term < kTerms; ++term) {
      product.input = inputs + term * term_stride_;
      product.panels = panels_of(term);
      product.next_panels = panels_of((term + 1) % kTerms);
      product.output = outputs + term * term_stride_;
      routines_->product_float(product);
    }

    const Tensor* bias = call.optional_input(2);
    const float* offsets = bias != nullptr ? bias->data<float>() + column : nullptr;
    Tensor& y = call.output();
    ForEachTile<2, float>(y.dims(), y.mutable_data<float>() + column, nullptr, 0, first, count,
                          [&](int64_t i, const auto& pixels) {
                            routines_->winograd_output(outputs + output_offsets_[i], term_stride_,
                                                       columns, offsets, bounds_, pixels);
                          });
  }

  const Routines* routines_;
  Bounds bounds_;
  int64_t padding_;
  int64_t tiles_down_;
  int64_t tiles_across_;
  int64_t tiles_;
  int64_t depth_;
  int64_t columns_;
  int64_t panels_;
  PackedInput filter_;
  std::vector<float> blank_pixel_;
  int64_t block_tiles_ = 0;
  int64_t column_parts_ = 1;
  Ints input_offsets_;  // For each tile of a block, within a term.
  Ints output_offsets_;
  int64_t term_stride_ = 0;  // From one term to the next.
  ThreadScratch terms_;
};

}  // namespace

Kernel PrepareWinograd(const Routines& routines, const ops::Conv2D& op, Setup& setup) {
  const Tensor& filter = setup.input(1);
  const Tensor& y = setup.output();
  for (int axis = 0; axis < 2; ++axis) {
    if (filter.dim(axis + 1) != 3 || op.window.strides[axis] != 1 ||
        op.window.dilations[axis] != 1 || y.dim(axis + 1) < 4) {
      return {};
    }
  }
  if (!AllFloat(setup) || !setup.is_constant(1) || filter.dim(3) != setup.input(0).dim(3) ||
      std::min(filter.dim(0), filter.dim(3)) < kFewestChannels ||
      y.dim(1) * y.dim(2) < 4 * kFewestTiles) {
    return {};
  }
  return WinogradKernel(routines, op, setup);
}

}  // namespace flatlite::fast
