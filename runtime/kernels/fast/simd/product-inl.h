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

// One panel's turn over all the rows. Meanwhile the next panel is fetched, a little at each step.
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

struct FloatTile {
  template <int kRows, int kVectors>
  static HWY_INLINE void Run(PanelPass& pass, int64_t first_row, const float* bias) {
    const Product& product = pass.product;
    FloatVec sums[kRows][kVectors];
    const float* rows[kRows];
    FL_UNROLL
    for (int r = 0; r < kRows; ++r) {
      rows[r] = static_cast<const float*>(product.input) + product.row_offsets[first_row + r];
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
        __builtin_prefetch(ahead, 0, 2);
        ahead += ahead_step;
        weights += kPanel;
      } while (++k != end);
    }
    pass.ahead = ahead;

    const Bounds bounds = product.bounds;
    const int64_t count = pass.columns_left();
    const int64_t* offsets = product.output_offsets + first_row;
    float* output = static_cast<float*>(product.output) + pass.column;
    FL_UNROLL
    for (int r = 0; r < kRows; ++r) {
      float* to = output + offsets[r];
      if constexpr (kVectors == 2) hn::StoreU(Bounded(sums[r][0], bounds), kF32, to);
      constexpr int kLast = (kVectors - 1) * kLanes;
      StoreUpTo(Bounded(sums[r][kVectors - 1], bounds), kF32, to + kLast, count - kLast);
    }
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
    FL_UNROLL
    for (int r = 0; r < kRows; ++r) {
      rows[r] = static_cast<const Staged*>(product.input) + product.row_offsets[first_row + r];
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
        __builtin_prefetch(ahead, 0, 2);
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
HWY_INLINE void RunTiles(PanelPass& pass, int64_t row, int64_t end, Arguments... arguments) {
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
    RunTiles<FloatTile>(pass, 0, product.rows, bias);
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

template <class Dot, class Result>
void IntegerProduct(const Product& product) {
  HWY_ALIGN int32_t block[kBlockRows * kPanel];
  for (int64_t column = 0; column < product.columns; column += kPanel) {
    PanelPass pass = StartPass<int8_t>(product, column, Dot::kGroup);
    IntVec starts[2];
    StartSums<Dot>(pass.weights, product.bias, column, product.columns, product.input_zero_point,
                   starts);
    Result* output = static_cast<Result*>(product.output) + column;
    const int64_t count = pass.columns_left();
    for (int64_t first = 0; first < product.rows; first += kBlockRows) {
      const int64_t rows = std::min<int64_t>(kBlockRows, product.rows - first);
      RunTiles<IntegerTile<Dot>>(pass, first, first + rows, starts, block);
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

template <class Dot>
void ProductHybrid(const Product& product) {
  HWY_ALIGN int32_t block[kBlockRows * kPanel];
  IntVec zeros[2] = {hn::Zero(kI32), hn::Zero(kI32)};
  const Dequantization& how = product.dequantization;
  for (int64_t column = 0; column < product.columns; column += kPanel) {
    PanelPass pass = StartPass<int8_t>(product, column, Dot::kGroup);
    FloatVec bias[2];
    FloatVec scales[2];
    LoadPanel(kF32, static_cast<const float*>(product.bias), column, product.columns, bias);
    LoadPanel(kF32, how.column_scales, column, product.columns, scales);
    for (int64_t first = 0; first < product.rows; first += kBlockRows) {
      const int64_t end = std::min<int64_t>(first + kBlockRows, product.rows);
      RunTiles<IntegerTile<Dot>>(pass, first, end, zeros, block);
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
