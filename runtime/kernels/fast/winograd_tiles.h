// How both kinds of Winograd's convolution divide their result: into tiles of two by two pixels,
// and those into blocks.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "runtime/kernels/fast/kernels.h"
#include "runtime/kernels/fast/work.h"

namespace flatlite::fast {

inline constexpr int kWinogradTaps = 9;
inline constexpr int kWinogradTerms = 16;

// Whether it is an ungrouped convolution with a constant 3x3 filter and steps of one, and has at
// least so many channels on each side and pixels in each result.
inline bool SuitsWinograd(const ops::Conv2D& op, const Setup& setup, int64_t channels,
                          int64_t pixels) {
  const Tensor& filter = setup.input(1);
  const Tensor& y = setup.output();
  for (int axis = 0; axis < 2; ++axis) {
    if (filter.dim(axis + 1) != 3 || op.window.strides[axis] != 1 ||
        op.window.dilations[axis] != 1 || y.dim(axis + 1) < 4) {
      return false;
    }
  }
  return setup.is_constant(1) && filter.dim(3) == setup.input(0).dim(3) &&
         std::min(filter.dim(0), filter.dim(3)) >= channels && y.dim(1) * y.dim(2) >= pixels;
}

// Some tiles, by some columns from the start of a panel.
struct WinogradBlock {
  int64_t first_tile = 0;
  int64_t tiles = 0;
  int64_t column = 0;
  int64_t columns = 0;
};

class WinogradTiles {
 public:
  WinogradTiles(const Routines& routines, const ops::Conv2D& op, const Setup& setup)
      : padding_(op.window.padding == Padding::kSame ? 1 : 0),
        tiles_down_(CeilDiv(setup.output().dim(1), 2)),
        tiles_across_(CeilDiv(setup.output().dim(2), 2)),
        tiles_(setup.output().dim(0) * tiles_down_ * tiles_across_),
        depth_(setup.input(0).dim(3)),
        columns_(setup.output().dim(3)),
        width_(routines.panel_width),
        panels_(CeilDiv(columns_, width_)) {
    // A block of tiles should fit the L2 cache, yet be large enough to amortize loading the filter.
    const int64_t wanted = (depth_ + columns_ > 128 ? 8 : 4) * kProductTileRows;
    block_tiles_ =
        RoundUp(CeilDiv(tiles_, std::max<int64_t>(tiles_ / wanted, 1)), kProductTileRows);
    const int64_t threads = setup.threads().size();
    if (CeilDiv(tiles_, block_tiles_) < 4 * threads) column_parts_ = std::min(threads, panels_);
  }

  // The most that a block has, in whole tiles of a product.
  int64_t block_tiles() const { return block_tiles_; }
  int64_t block_columns() const { return CeilDiv(panels_, column_parts_) * width_; }

  // The bytes from one term of a block to the next, if each tile has so many.
  int64_t TermStride(int64_t tile_bytes) const {
    // An extra cache line keeps the terms from mapping to the same cache set.
    return RoundUp(block_tiles_ * tile_bytes, 2 * kCacheLine) + kCacheLine;
  }

  void ForEachBlock(ThreadPool& threads,
                    absl::FunctionRef<void(const WinogradBlock&, int)> run) const {
    const int64_t blocks = CeilDiv(tiles_, block_tiles_);
    RunTasks(threads, WorthSharing(threads, 1.0 * tiles_ * depth_ * columns_),
             blocks * column_parts_, [&](int64_t task, int thread) {
               const int64_t first = task % blocks * block_tiles_;
               const int64_t part = task / blocks;
               const int64_t column = panels_ * part / column_parts_ * width_;
               const int64_t end =
                   std::min(panels_ * (part + 1) / column_parts_ * width_, columns_);
               run({first, std::min(block_tiles_, tiles_ - first), column, end - column}, thread);
             });
  }

  // Calls visit(i, pixels) with the sixteen pixels under each tile.
  template <class T, class Visit>
  void ForEachInput(const Tensor& x, const T* blank_pixel, const WinogradBlock& block,
                    const Visit& visit) const {
    ForEachTile<4>(x.dims(), x.data<T>(), blank_pixel, padding_, block.first_tile, block.tiles,
                   visit);
  }

  // Likewise with the block's columns of its four results, which are null beyond the image.
  template <class T, class Visit>
  void ForEachOutput(Tensor& y, const WinogradBlock& block, const Visit& visit) const {
    ForEachTile<2, T>(y.dims(), y.mutable_data<T>() + block.column, nullptr, 0, block.first_tile,
                      block.tiles, visit);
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

  int64_t padding_;
  int64_t tiles_down_;
  int64_t tiles_across_;
  int64_t tiles_;
  int64_t depth_;
  int64_t columns_;
  int64_t width_;  // Of a panel.
  int64_t panels_;
  int64_t block_tiles_ = 0;
  int64_t column_parts_ = 1;
};

}  // namespace flatlite::fast
