// Matrix products, in tiles of a few rows by one panel of columns that stay in registers.
// Each sum is taken in the order of its terms, however the rows and columns are divided.
#if defined(FL_SIMD_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_SIMD_PRODUCT_INL_H
#undef FL_SIMD_PRODUCT_INL_H
#else
#define FL_SIMD_PRODUCT_INL_H
#endif

#include "runtime/kernels/fast/simd/rescale-inl.h"
#include "runtime/kernels/fast/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flatlite::fast::HWY_NAMESPACE {

// How int8 inputs are staged, and a group of them multiplied by a vector of packed weights.
#if HWY_TARGET & FL_DOT_TARGETS
inline constexpr int kDepthGroup = 4;
inline constexpr int32_t kStagedOffset = HWY_ARCH_X86 ? 128 : 0;
using Staged = hwy::If<kStagedOffset != 0, uint8_t, int8_t>;
using StagedTag = hn::ScalableTag<Staged>;

HWY_INLINE auto LoadWeights(const int8_t* from) {
  return hn::LoadU(hn::ScalableTag<int8_t>(), from);
}
HWY_INLINE auto LoadToStage(const int8_t* from) {
  return hn::Xor(hn::BitCast(StagedTag(), LoadWeights(from)), hn::Set(StagedTag(), kStagedOffset));
}
template <class Weights>
HWY_INLINE void MultiplyGroup(IntVec group, Weights weights, IntVec& sum, IntVec& /*rest*/) {
  sum = hn::SumOfMulQuadAccumulate(kI32, hn::BitCast(StagedTag(), group), weights, sum);
}
HWY_INLINE IntVec Total(IntVec sum, IntVec /*rest*/) { return sum; }
#else
inline constexpr int kDepthGroup = 2;
inline constexpr int32_t kStagedOffset = 0;
using Staged = int16_t;
using StagedTag = ShortTag;

HWY_INLINE ShortVec LoadWeights(const int8_t* from) {
  return hn::PromoteTo(kI16, hn::LoadU(kPanelI8, from));
}
HWY_INLINE ShortVec LoadToStage(const int8_t* from) { return LoadWeights(from); }
HWY_INLINE void MultiplyGroup(IntVec group, ShortVec weights, IntVec& sum, IntVec& rest) {
  sum = hn::ReorderWidenMulAccumulate(kI32, hn::BitCast(kI16, group), weights, sum, rest);
}
HWY_INLINE IntVec Total(IntVec sum, IntVec rest) { return hn::RearrangeToOddPlusEven(sum, rest); }
#endif

inline void StageInt8(const int8_t* from, int64_t count, void* to) {
  MapInSteps<hn::MaxLanes(StagedTag())>(from, count, static_cast<Staged*>(to),
                                        [](const int8_t* some, Staged* staged) FL_INLINE_LAMBDA {
                                          hn::StoreU(LoadToStage(some), StagedTag(), staged);
                                        });
}

inline void FillStaged(int32_t value, int64_t count, void* to) {
  const auto staged = hn::Set(StagedTag(), static_cast<Staged>(value + kStagedOffset));
  for (int64_t i = 0; i < count; i += hn::MaxLanes(StagedTag())) {
    StoreUpTo(staged, StagedTag(), static_cast<Staged*>(to) + i, count - i);
  }
}

inline void SumPanel(const int8_t* weights, int64_t depth, int32_t* sums) {
  const IntVec ones = hn::BitCast(kI32, hn::Set(StagedTag(), 1));
  for (int lane = 0; lane < kPanel; lane += kLanes) {
    IntVec sum = hn::Zero(kI32);
    IntVec rest = hn::Zero(kI32);
    for (int64_t k = 0; k < depth; k += kDepthGroup) {
      MultiplyGroup(ones, LoadWeights(weights + k * kPanel + lane * kDepthGroup), sum, rest);
    }
    hn::StoreU(Total(sum, rest), kI32, sums + lane);
  }
}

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
  return {product, column, panel, last ? product.panels : panel + product.panel_bytes,
          static_cast<int64_t>(kPanel * group * sizeof(Weight)) / tiles};
}

template <int kRows, int kVectors>
struct FloatTile {
  static HWY_NOINLINE void Run(PanelPass& pass, int64_t first_row, const float* bias) {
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

template <int kRows, int kVectors>
struct IntegerTile {
  static HWY_NOINLINE void Run(PanelPass& pass, int64_t first_row, int32_t* block) {
    const Product& product = pass.product;
    IntVec sums[kRows][kVectors];
    IntVec rests[kRows][kVectors];  // Arm keeps a sum in two parts.
    const Staged* rows[kRows];
    FL_UNROLL
    for (int r = 0; r < kRows; ++r) {
      rows[r] = static_cast<const Staged*>(product.input) + product.row_offsets[first_row + r];
      FL_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        sums[r][v] = hn::Zero(kI32);
        rests[r][v] = hn::Zero(kI32);
      }
    }
    const auto* weights = reinterpret_cast<const int8_t*>(pass.weights) + kPanel * sizeof(int32_t);
    const std::byte* ahead = pass.ahead;
    const int64_t ahead_step = pass.ahead_step;
    for (const int64_t run : product.run_offsets) {
      int64_t k = run;
      const int64_t end = run + product.run_length;
      do {
        decltype(LoadWeights(weights)) w[kVectors];
        FL_UNROLL
        for (int v = 0; v < kVectors; ++v) w[v] = LoadWeights(weights + v * kLanes * kDepthGroup);
        FL_UNROLL
        for (int r = 0; r < kRows; ++r) {
          int32_t group = 0;
          std::memcpy(&group, rows[r] + k, sizeof(group));
          const IntVec x = hn::Set(kI32, group);
          FL_UNROLL
          for (int v = 0; v < kVectors; ++v) MultiplyGroup(x, w[v], sums[r][v], rests[r][v]);
        }
        __builtin_prefetch(ahead, 0, 2);
        ahead += ahead_step;
        weights += kPanel * kDepthGroup;
        k += kDepthGroup;
      } while (k != end);
    }
    pass.ahead = ahead;

    int32_t* to = block + first_row % kBlockRows * kPanel;
    FL_UNROLL
    for (int r = 0; r < kRows; ++r) {
      FL_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        hn::Store(Total(sums[r][v], rests[r][v]), kI32, to + r * kPanel + v * kLanes);
      }
      if (kVectors == 1) hn::Store(hn::Zero(kI32), kI32, to + r * kPanel + kLanes);
    }
  }
};

// Covers the rows from `row` to `end` with the largest tiles that fit.
template <template <int, int> class Tile, int kVectors, class... Arguments>
HWY_INLINE void RunTilesOfWidth(PanelPass& pass, int64_t row, int64_t end, Arguments... arguments) {
  for (; end - row >= kProductTileRows; row += kProductTileRows) {
    Tile<kProductTileRows, kVectors>::Run(pass, row, arguments...);
  }
  if (end - row >= 4) {
    Tile<4, kVectors>::Run(pass, row, arguments...);
    row += 4;
  }
  if (end - row >= 2) {
    Tile<2, kVectors>::Run(pass, row, arguments...);
    row += 2;
  }
  if (row < end) Tile<1, kVectors>::Run(pass, row, arguments...);
}

template <template <int, int> class Tile, class... Arguments>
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

HWY_INLINE IntVec ColumnSums(const PanelPass& pass, int half) {
  return hn::LoadU(kI32, reinterpret_cast<const int32_t*>(pass.weights) + half * kLanes);
}

template <class Destination>
HWY_INLINE void StoreSums(const int32_t* sums, const IntVec (&terms)[2], int64_t rows, int64_t count,
                          const Destination& destination) {
  for (int lane = 0; lane < kPanel && lane < count; lane += kLanes) {
    for (int64_t row = 0; row < rows; ++row) {
      StoreUpTo(hn::Add(hn::Load(kI32, sums + row * kPanel + lane), terms[lane / kLanes]), kI32,
                destination(row) + lane, count - lane);
    }
  }
}

template <class Result>
void IntegerProduct(const Product& product) {
  HWY_ALIGN int32_t block[kBlockRows * kPanel];
  const IntVec zero_point = hn::Set(kI32, product.input_zero_point + kStagedOffset);
  for (int64_t column = 0; column < product.columns; column += kPanel) {
    PanelPass pass = StartPass<int8_t>(product, column, kDepthGroup);
    IntVec terms[2];
    LoadPanel(kI32, static_cast<const int32_t*>(product.bias), column, product.columns, terms);
    FL_UNROLL
    for (int half = 0; half < 2; ++half) {
      terms[half] = hn::Sub(terms[half], hn::Mul(zero_point, ColumnSums(pass, half)));
    }
    Result* output = static_cast<Result*>(product.output) + column;
    for (int64_t first = 0; first < product.rows; first += kBlockRows) {
      const int64_t rows = std::min<int64_t>(kBlockRows, product.rows - first);
      RunTiles<IntegerTile>(pass, first, first + rows, block);
      for (int64_t i = 0; product.row_terms != nullptr && i < rows * kPanel; i += kLanes) {
        const IntVec term = hn::Set(kI32, product.row_terms[first + i / kPanel]);
        hn::Store(hn::Add(hn::Load(kI32, block + i), term), kI32, block + i);
      }
      const int64_t* offsets = product.output_offsets + first;
      const auto destination = [=](int64_t row) { return output + offsets[row]; };
      if constexpr (sizeof(Result) == 1) {
        Requantize(block, terms, rows, product.requantization, column, pass.columns_left(), destination);
      } else {
        StoreSums(block, terms, rows, pass.columns_left(), destination);
      }
    }
  }
}

inline void ProductHybrid(const Product& product) {
  HWY_ALIGN int32_t block[kBlockRows * kPanel];
  const Dequantization& how = product.dequantization;
  for (int64_t column = 0; column < product.columns; column += kPanel) {
    PanelPass pass = StartPass<int8_t>(product, column, kDepthGroup);
    FloatVec bias[2];
    FloatVec scales[2];
    LoadPanel(kF32, static_cast<const float*>(product.bias), column, product.columns, bias);
    LoadPanel(kF32, how.column_scales, column, product.columns, scales);
    for (int64_t first = 0; first < product.rows; first += kBlockRows) {
      const int64_t end = std::min<int64_t>(first + kBlockRows, product.rows);
      RunTiles<IntegerTile>(pass, first, end, block);
      for (int half = 0; half < 2 && half * kLanes < pass.columns_left(); ++half) {
        const int lane = half * kLanes;
        float* output = static_cast<float*>(product.output) + column + lane;
        for (int64_t row = first; row < end; ++row) {
          const IntVec zero_point =
              hn::Set(kI32, how.row_zero_points[row * how.row_step] + kStagedOffset);
          const IntVec sum = hn::Sub(hn::Load(kI32, block + (row - first) * kPanel + lane),
                                     hn::Mul(zero_point, ColumnSums(pass, half)));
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
