// Matrix products, in tiles of a few rows by one panel of columns that stay in registers.
// Each sum is taken in the order of its terms, however the rows and columns are divided.
#if defined(FL_SIMD_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_SIMD_PRODUCT_INL_H
#undef FL_SIMD_PRODUCT_INL_H
#else
#define FL_SIMD_PRODUCT_INL_H
#endif

#include "runtime/kernels/fast/simd/dot-inl.h"
#include "runtime/kernels/fast/simd/rescale-inl.h"
#include "runtime/kernels/fast/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flatlite::fast::HWY_NAMESPACE {

// One panel's pass over all the rows. It prefetches a little of the next panel at each step.
struct PanelPass {
  const Product& product;
  int64_t column;
  const std::byte* weights;
  const std::byte* ahead;
  int64_t ahead_step;

  int64_t columns_left() const { return product.columns - column; }
};

template <class Weight>
HWY_INLINE PanelPass StartPass(const Product& product, int64_t column, int group) {
  const std::byte* panel = product.panels + column / kPanel * product.panel_bytes;
  const int64_t tiles = (product.rows + kProductTileRows - 1) / kProductTileRows;
  const bool last = column + kPanel >= product.columns;
  const std::byte* next = product.next_panels != nullptr ? product.next_panels : product.panels;
  return {product, column, panel, last ? next : panel + product.panel_bytes,
          static_cast<int64_t>(kPanel * group * sizeof(Weight)) / tiles};
}

HWY_NOINLINE inline void StoreShortRows(const float* tile, int rows, int64_t count, float* output,
                                        const int64_t* offsets) {
  for (int r = 0; r < rows; ++r) {
    CopyFew<kPanel * sizeof(float)>(tile + r * kPanel, count * sizeof(float), output + offsets[r]);
  }
}

// Clamping to one bound costs as much as one step of the sum, and most layers need one or none.
template <int kRows, int kVectors>
HWY_INLINE void BoundTile(FloatVec (&sums)[kRows][kVectors], const Bounds& bounds) {
  if (bounds.lo > -kInfinity) {
    FL_UNROLL
    for (int i = 0; i < kRows * kVectors; ++i) {
      FloatVec& sum = sums[i / kVectors][i % kVectors];
      sum = AtLeast(sum, Splat(bounds.lo));
    }
  }
  if (bounds.hi < kInfinity) {
    FL_UNROLL
    for (int i = 0; i < kRows * kVectors; ++i) {
      FloatVec& sum = sums[i / kVectors][i % kVectors];
      sum = AtMost(sum, Splat(bounds.hi));
    }
  }
}

// Runs whole tiles of a whole panel, from the first row to `end`, for one run and evenly spaced
// rows. A shallow tile would spend a fifth of its time on looking up its rows.
HWY_NOINLINE inline void RunEvenTiles(PanelPass& pass, int64_t end, const float* bias) {
  constexpr int kHalf = kProductTileRows / 2;
  const Product& product = pass.product;
  const int64_t step = product.row_offsets[1] - product.row_offsets[0];
  const int64_t output_step = product.output_offsets[1] - product.output_offsets[0];
  const float* input =
      static_cast<const float*>(product.input) + product.row_offsets[0] + product.run_offsets[0];
  float* output = static_cast<float*>(product.output) + product.output_offsets[0] + pass.column;
  const auto* first_weights = reinterpret_cast<const float*>(pass.weights);
  const float* end_weights = first_weights + product.run_length * kPanel;
  const std::byte* ahead = pass.ahead;
  const int64_t ahead_step = pass.ahead_step;
  for (; end > 0; end -= kProductTileRows, input += kProductTileRows * step) {
    FloatVec sums[kProductTileRows][2];
    FL_UNROLL
    for (int i = 0; i < 2 * kProductTileRows; ++i)
      sums[i / 2][i % 2] = hn::Load(kF32, bias + i % 2 * kLanes);
    const float* upper = input;
    const float* lower = input + kHalf * step;
    const float* weights = first_weights;
    do {
      const FloatVec w[] = {hn::Load(kF32, weights), hn::Load(kF32, weights + kLanes)};
      FL_UNROLL
      for (int r = 0; r < kProductTileRows; ++r) {
        const FloatVec x = Splat((r < kHalf ? upper : lower)[r % kHalf * step]);
        sums[r][0] = hn::MulAdd(x, w[0], sums[r][0]);
        sums[r][1] = hn::MulAdd(x, w[1], sums[r][1]);
      }
      FL_PREFETCH(ahead, 0, 2);
      ahead += ahead_step;
      ++upper;
      ++lower;
      // GCC would keep a pointer for each row, and set them all up for each tile.
      FL_PIN("+r"(upper), "+r"(lower), "+r"(ahead));
      weights += kPanel;
    } while (weights != end_weights);
    BoundTile(sums, product.bounds);
    FL_UNROLL
    for (int r = 0; r < kProductTileRows; ++r, output += output_step) {
      hn::StoreU(sums[r][0], kF32, output);
      hn::StoreU(sums[r][1], kF32, output + kLanes);
    }
  }
  pass.ahead = ahead;
}

struct FloatTile {
  template <int kRows, int kVectors>
  static HWY_INLINE void Run(PanelPass& pass, int64_t first_row, const float* bias) {
    const Product& product = pass.product;
    FloatVec sums[kRows][kVectors];
    const float* rows[kRows];
    const int64_t* row_offsets = product.row_offsets + first_row;
    const int64_t* offsets = product.output_offsets + first_row;
    float* output = static_cast<float*>(product.output) + pass.column;
    FL_UNROLL
    for (int r = 0; r < kRows; ++r) {
      rows[r] = static_cast<const float*>(product.input) + row_offsets[r];
      FL_UNROLL
      for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::Load(kF32, bias + v * kLanes);
    }
    const auto* weights = reinterpret_cast<const float*>(pass.weights);
    const std::byte* ahead = pass.ahead;
    const int64_t ahead_step = pass.ahead_step;
    for (const int64_t run : product.run_offsets) {
      int64_t k = run;
      const int64_t end = run + product.run_length;
      do {
        FloatVec w[kVectors];
        FL_UNROLL
        for (int v = 0; v < kVectors; ++v) w[v] = hn::Load(kF32, weights + v * kLanes);
        FL_UNROLL
        for (int r = 0; r < kRows; ++r) {
          const FloatVec x = Splat(rows[r][k]);
          FL_UNROLL
          for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::MulAdd(x, w[v], sums[r][v]);
        }
        FL_PREFETCH(ahead, 0, 2);
        ahead += ahead_step;
        weights += kPanel;
      } while (++k != end);
    }
    pass.ahead = ahead;

    BoundTile(sums, product.bounds);
    const int64_t count = pass.columns_left();
    if (HWY_LIKELY(count >= kVectors * kLanes)) {
      FL_UNROLL
      for (int r = 0; r < kRows; ++r) {
        float* to = output + offsets[r];
        FL_UNROLL
        for (int v = 0; v < kVectors; ++v) hn::StoreU(sums[r][v], kF32, to + v * kLanes);
      }
      return;
    }
    HWY_ALIGN float tile[kRows * kPanel];
    FL_UNROLL
    for (int i = 0; i < kRows * kVectors; ++i) {
      hn::Store(sums[i / kVectors][i % kVectors], kF32,
                tile + i / kVectors * kPanel + i % kVectors * kLanes);
    }
    StoreShortRows(tile, kRows, count, output, offsets);
  }
};

// Leaves its sums at their rows of `block`, which holds kBlockRows rows of a panel.
inline constexpr int kBlockRows = 8 * kProductTileRows;

template <class Dot>
struct IntegerTile {
  template <int kRows, int kVectors>
  static HWY_INLINE void Run(PanelPass& pass, int64_t first_row, const IntVec* starts,
                             int32_t* block) {
    using Staged = typename Dot::Staged;
    const Product& product = pass.product;
    IntVec sums[kRows][kVectors];
    IntVec rests[kRows][kVectors];
    const Staged* rows[kRows];
    const int64_t* row_offsets = product.row_offsets + first_row;
    FL_UNROLL
    for (int r = 0; r < kRows; ++r) {
      rows[r] = static_cast<const Staged*>(product.input) + row_offsets[r];
      FL_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        sums[r][v] = Dot::kTakesStart ? starts[v] : hn::Zero(kI32);
        rests[r][v] = hn::Zero(kI32);
      }
    }
    const int8_t* weights = PanelWeights(pass.weights);
    const std::byte* ahead = pass.ahead;
    const int64_t ahead_step = pass.ahead_step;
    for (const int64_t run : product.run_offsets) {
      int64_t k = run;
      const int64_t end = run + product.run_length;
      do {
        typename Dot::Vec w[kVectors];
        FL_UNROLL
        for (int v = 0; v < kVectors; ++v)
          w[v] = Dot::LoadWeights(weights + v * kLanes * Dot::kGroup);
        FL_UNROLL
        for (int r = 0; r < kRows; ++r) {
          int32_t group = 0;
          std::memcpy(&group, rows[r] + k, sizeof(group));
          const IntVec x = hn::Set(kI32, group);
          FL_UNROLL
          for (int v = 0; v < kVectors; ++v) Dot::Multiply(x, w[v], sums[r][v], rests[r][v]);
        }
        FL_PREFETCH(ahead, 0, 2);
        ahead += ahead_step;
        weights += kPanel * Dot::kGroup;
        k += Dot::kGroup;
      } while (k != end);
    }
    pass.ahead = ahead;

    int32_t* to = block + static_cast<uint64_t>(first_row) % kBlockRows * kPanel;
    FL_UNROLL
    for (int r = 0; r < kRows; ++r) {
      FL_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const IntVec total = Dot::Total(sums[r][v], rests[r][v]);
        hn::Store(Dot::kTakesStart ? total : hn::Add(total, starts[v]), kI32,
                  to + r * kPanel + v * kLanes);
      }
    }
  }
};

// Runs as many tiles as fit from `row` to `end`, and returns the first row that is left.
template <class Tile, int kRows, int kVectors, class... Arguments>
HWY_NOINLINE int64_t RepeatTile(PanelPass& pass, int64_t row, int64_t end, Arguments... arguments) {
  for (; end - row >= kRows; row += kRows)
    Tile::template Run<kRows, kVectors>(pass, row, arguments...);
  return row;
}

// Covers the rows from `row` to `end` with the largest tiles that fit.
template <class Tile, int kVectors, class... Arguments>
HWY_INLINE void RunTilesOfWidth(PanelPass& pass, int64_t row, int64_t end, Arguments... arguments) {
  if (end - row >= kProductTileRows)
    row = RepeatTile<Tile, kProductTileRows, kVectors>(pass, row, end, arguments...);
  if (end - row >= 4) row = RepeatTile<Tile, 4, kVectors>(pass, row, end, arguments...);
  if (end - row >= 2) row = RepeatTile<Tile, 2, kVectors>(pass, row, end, arguments...);
  if (row < end) RepeatTile<Tile, 1, kVectors>(pass, row, end, arguments...);
}

template <class Tile, class... Arguments>
HWY_NOINLINE void RunTiles(PanelPass& pass, int64_t row, int64_t end, Arguments... arguments) {
  if (pass.columns_left() > kLanes) {
    RunTilesOfWidth<Tile, 2>(pass, row, end, arguments...);
  } else {
    RunTilesOfWidth<Tile, 1>(pass, row, end, arguments...);
  }
}

inline void ProductFloat(const Product& product) {
  for (int64_t column = 0; column < product.columns; column += kPanel) {
    FloatVec halves[2];
    LoadPanel(kF32, static_cast<const float*>(product.bias), column, product.columns, halves);
    HWY_ALIGN float bias[kPanel];
    hn::Store(halves[0], kF32, bias);
    hn::Store(halves[1], kF32, bias + kLanes);
    PanelPass pass = StartPass<float>(product, column, 1);
    // A tile of fewer than four rows is bound by latency, so the last tiles overlap instead.
    const int64_t rows = product.rows;
    const int64_t odd = rows > kProductTileRows ? rows % kProductTileRows : 0;
    const int64_t end = rows - odd - (odd == 1 || odd == 2 ? 2 : 0);
    int64_t row = 0;
    if (product.evenly_spaced && product.run_offsets.size() == 1 && pass.columns_left() >= kPanel) {
      row = end / kProductTileRows * kProductTileRows;
      if (row > 0) RunEvenTiles(pass, row, bias);
    }
    if (row < end) RunTiles<FloatTile>(pass, row, end, bias);
    if (odd > 0) RunTiles<FloatTile>(pass, rows - (odd <= 4 ? 4 : kProductTileRows), rows, bias);
  }
}

HWY_INLINE void AddRowTerms(const int32_t* terms, int64_t rows, int64_t count, int32_t* sums) {
  for (int lane = 0; lane < kPanel && lane < count; lane += kLanes) {
    for (int64_t row = 0; row < rows; ++row) {
      int32_t* at = sums + row * kPanel + lane;
      hn::Store(hn::Add(hn::Load(kI32, at), hn::Set(kI32, terms[row])), kI32, at);
    }
  }
}

template <class Destination>
HWY_INLINE void StoreSums(const int32_t* sums, int64_t rows, int64_t count,
                          const Destination& destination) {
  for (int lane = 0; lane < kPanel && lane < count; lane += kLanes) {
    for (int64_t row = 0; row < rows; ++row) {
      StoreUpTo(hn::Load(kI32, sums + row * kPanel + lane), kI32, destination(row) + lane,
                count - lane);
    }
  }
}

// Sums a panel's rows, kRows at a time.
template <class DotKind>
struct VectorSums {
  using Dot = DotKind;
  static constexpr int kRows = kBlockRows;

  explicit VectorSums(const Product& /*product*/) {}
  HWY_INLINE void Sum(PanelPass& pass, int64_t first, int64_t rows, const IntVec* starts,
                      int32_t* block) const {
    RunTiles<IntegerTile<Dot>>(pass, first, first + rows, starts, block);
  }
};

template <class Sums, class Result>
void IntegerProduct(const Product& product) {
  using Dot = typename Sums::Dot;
  const Sums sums(product);
  HWY_ALIGN int32_t block[Sums::kRows * kPanel];
  for (int64_t column = 0; column < product.columns; column += kPanel) {
    PanelPass pass = StartPass<int8_t>(product, column, Dot::kGroup);
    IntVec starts[2];
    StartSums<Dot>(pass.weights, product.bias, column, product.columns, product.input_zero_point,
                   starts);
    Result* output = static_cast<Result*>(product.output) + column;
    const int64_t count = pass.columns_left();
    for (int64_t first = 0; first < product.rows; first += Sums::kRows) {
      const int64_t rows = std::min<int64_t>(Sums::kRows, product.rows - first);
      sums.Sum(pass, first, rows, starts, block);
      if (product.row_terms != nullptr) AddRowTerms(product.row_terms + first, rows, count, block);
      const int64_t* offsets = product.output_offsets + first;
      const auto destination = [=](int64_t row) { return output + offsets[row]; };
      if constexpr (sizeof(Result) == 1) {
        Requantize(block, rows, product.requantization, column, count, destination);
      } else {
        StoreSums(block, rows, count, destination);
      }
    }
  }
}

template <class Sums>
void ProductHybrid(const Product& product) {
  using Dot = typename Sums::Dot;
  const Sums sums(product);
  HWY_ALIGN int32_t block[Sums::kRows * kPanel];
  IntVec zeros[2] = {hn::Zero(kI32), hn::Zero(kI32)};
  const Dequantization& how = product.dequantization;
  for (int64_t column = 0; column < product.columns; column += kPanel) {
    PanelPass pass = StartPass<int8_t>(product, column, Dot::kGroup);
    FloatVec bias[2];
    FloatVec scales[2];
    LoadPanel(kF32, static_cast<const float*>(product.bias), column, product.columns, bias);
    LoadPanel(kF32, how.column_scales, column, product.columns, scales);
    for (int64_t first = 0; first < product.rows; first += Sums::kRows) {
      const int64_t end = std::min<int64_t>(first + Sums::kRows, product.rows);
      sums.Sum(pass, first, end - first, zeros, block);
      for (int half = 0; half < 2 && half * kLanes < pass.columns_left(); ++half) {
        const int lane = half * kLanes;
        float* output = static_cast<float*>(product.output) + column + lane;
        for (int64_t row = first; row < end; ++row) {
          const IntVec zero_point =
              hn::Set(kI32, how.row_zero_points[row * how.row_step] + Dot::kStagedOffset);
          const IntVec sum = hn::Sub(hn::Load(kI32, block + (row - first) * kPanel + lane),
                                     hn::Mul(zero_point, ColumnSums(pass.weights, half)));
          const FloatVec row_scale = Splat(how.row_scales[row * how.row_step]);
          const FloatVec real = hn::Add(
              hn::Mul(hn::Mul(hn::ConvertTo(kF32, sum), scales[half]), row_scale), bias[half]);
          StoreUpTo(Bounded(real, product.bounds), kF32, output + product.output_offsets[row],
                    pass.columns_left() - lane);
        }
      }
    }
  }
}

}  // namespace flatlite::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
