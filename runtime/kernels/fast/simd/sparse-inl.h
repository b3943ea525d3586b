// Float products that skip the zeros of their input, which after a ReLU are about half of it. Rows
// are multiplied one at a time by a block of weights that stays in the L1 cache.
#if defined(FL_SIMD_SPARSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_SIMD_SPARSE_INL_H
#undef FL_SIMD_SPARSE_INL_H
#else
#define FL_SIMD_SPARSE_INL_H
#endif

#include <bit>

#include "runtime/kernels/fast/simd/product-inl.h"
#include "runtime/kernels/fast/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flatlite::fast::HWY_NAMESPACE {

inline constexpr int kSparseDepth = std::min(64, 1024 / kPanel);
inline constexpr int kSparseRows = 64;
inline constexpr int kSparsePanels = 6;
inline constexpr int kSparseWidth = kSparsePanels * kPanel;

HWY_INLINE uint64_t ZeroBits(FloatVec x) {
  uint8_t bytes[8] = {};
  hn::StoreMaskBits(kF32, hn::Eq(x, hn::Zero(kF32)), bytes);
  return bytes[0] | uint64_t{bytes[1]} << 8;
}

// A bit for each of up to kSparseDepth elements.
HWY_INLINE uint64_t NonzeroBits(const float* x, int64_t count) {
  uint64_t zeros = 0;
  if (HWY_LIKELY(count == kSparseDepth)) {
    FL_UNROLL
    for (int i = 0; i < kSparseDepth; i += kLanes) zeros |= ZeroBits(hn::LoadU(kF32, x + i)) << i;
  } else {
    for (int i = 0; i < count; i += kLanes)
      zeros |= ZeroBits(LoadUpTo(kF32, x + i, count - i)) << i;
  }
  return ~zeros & ~uint64_t{0} >> (64 - count);
}

// A few rows of the input, by a stretch of the depth and a few panels.
struct SparseBlock {
  const float* input = nullptr;
  const int64_t* row_offsets = nullptr;
  int64_t rows = 0;
  int64_t depth = 0;
  const float* weights = nullptr;
  const std::byte* ahead = nullptr;  // The next block's weights, to prefetch.
  int64_t panel_step = 0;
  const float* starts = nullptr;  // The bias, or the sums so far.
  int64_t start_step = 0;
  float* sums = nullptr;  // [row][kSparseWidth]
  // Set for the last block of the depth, which then stores its result there.
  float* output = nullptr;
  const int64_t* output_offsets = nullptr;
  int64_t columns = 0;
  Bounds bounds;
};

template <int kPanels>
HWY_NOINLINE void AddSparseBlock(const SparseBlock& block) {
  constexpr int kLine = 64;
  const int64_t rows = block.rows;
  const int64_t fetches = rows > 1 ? kSparseDepth * kPanel * sizeof(float) / kLine / rows + 1 : 0;
  const std::byte* ahead = block.ahead;
  const float* panels[kPanels];
  FL_UNROLL
  for (int p = 0; p < kPanels; ++p) {
    panels[p] = block.weights + p * block.panel_step;
    FL_PIN("+r"(panels[p]));  // GCC would work them out again for each term.
  }
  uint64_t next_bits = NonzeroBits(block.input + block.row_offsets[0], block.depth);
  for (int64_t row = 0; row < rows; ++row) {
    const float* x = block.input + block.row_offsets[row];
    uint64_t bits = next_bits;
    if (row + 1 < rows) {
      next_bits = NonzeroBits(block.input + block.row_offsets[row + 1], block.depth);
    }
    if (row + 2 < rows) {
      const float* later = block.input + block.row_offsets[row + 2];
      FL_UNROLL
      for (int k = 0; k < kSparseDepth; k += kLine / sizeof(float)) FL_PREFETCH(later + k);
    }
    for (int64_t i = 0; i < fetches; ++i, ahead += kLine) {
      FL_UNROLL
      for (int p = 0; p < kPanels; ++p) {
        FL_PREFETCH(ahead + p * block.panel_step * sizeof(float), 0, 2);
      }
    }
    FloatVec sums[kPanels][2];
    FL_UNROLL
    for (int v = 0; v < 2 * kPanels; ++v) {
      sums[v / 2][v % 2] = hn::Load(kF32, block.starts + row * block.start_step + v * kLanes);
    }
    FL_PIN("+r"(x));
    for (; bits != 0; bits &= bits - 1) {
      const int64_t k = std::countr_zero(bits);
      const FloatVec factor = Splat(x[k]);
      FL_UNROLL
      for (int v = 0; v < 2 * kPanels; ++v) {
        const FloatVec w = hn::Load(kF32, panels[v / 2] + k * kPanel + v % 2 * kLanes);
        sums[v / 2][v % 2] = hn::MulAdd(factor, w, sums[v / 2][v % 2]);
      }
    }
    const bool last = block.output != nullptr;
    const bool whole = block.columns == kPanels * kPanel;
    if (last) BoundTile(sums, block.bounds);
    float* to =
        last && whole ? block.output + block.output_offsets[row] : block.sums + row * kSparseWidth;
    FL_UNROLL
    for (int v = 0; v < 2 * kPanels; ++v) hn::StoreU(sums[v / 2][v % 2], kF32, to + v * kLanes);
    if (last && !whole) std::copy_n(to, block.columns, block.output + block.output_offsets[row]);
  }
}

// Takes the rows and columns of `block` through the whole depth.
HWY_INLINE void RunSparseBlocks(const Product& product, int64_t column, SparseBlock block) {
  static constexpr void (*kAdders[kSparsePanels])(const SparseBlock&) = {
      AddSparseBlock<1>, AddSparseBlock<2>, AddSparseBlock<3>,
      AddSparseBlock<4>, AddSparseBlock<5>, AddSparseBlock<6>};
  const int64_t more_panels = (block.columns - 1) / kPanel;
  HWY_ALIGN float bias[kSparseWidth] = {};
  if (product.bias != nullptr) {
    std::copy_n(static_cast<const float*>(product.bias) + column, block.columns, bias);
  }
  block.starts = bias;
  block.weights =
      reinterpret_cast<const float*>(product.panels) + column / kPanel * block.panel_step;
  const float* end = block.weights + block.panel_step;
  for (const int64_t run : product.run_offsets) {
    for (int64_t done = 0; done < product.run_length; done += kSparseDepth) {
      block.input = static_cast<const float*>(product.input) + run + done;
      block.depth = std::min<int64_t>(kSparseDepth, product.run_length - done);
      const float* next = block.weights + block.depth * kPanel;
      if (next == end) {
        block.output = static_cast<float*>(product.output) + column;
        next += more_panels * block.panel_step;
      }
      block.ahead = reinterpret_cast<const std::byte*>(next);
      kAdders[more_panels](block);
      block.weights = next;
      block.starts = block.sums;
      block.start_step = kSparseWidth;
    }
  }
}

// Rows and panels are divided evenly, since small blocks are slow.
inline void ProductSparse(const Product& product) {
  HWY_ALIGN float sums[kSparseRows * kSparseWidth];
  const int64_t panels = (product.columns + kPanel - 1) / kPanel;
  const int64_t parts = (panels + kSparsePanels - 1) / kSparsePanels;
  const int64_t turns = (product.rows + kSparseRows - 1) / kSparseRows;
  for (int64_t part = 0; part < parts; ++part) {
    const int64_t column = panels * part / parts * kPanel;
    const int64_t end = std::min(panels * (part + 1) / parts * kPanel, product.columns);
    for (int64_t turn = 0; turn < turns; ++turn) {
      const int64_t first = product.rows * turn / turns;
      RunSparseBlocks(product, column,
                      {.row_offsets = product.row_offsets + first,
                       .rows = product.rows * (turn + 1) / turns - first,
                       .panel_step = product.panel_bytes / int64_t{sizeof(float)},
                       .sums = sums,
                       .output_offsets = product.output_offsets + first,
                       .columns = end - column,
                       .bounds = product.bounds});
    }
  }
}

}  // namespace flatlite::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
