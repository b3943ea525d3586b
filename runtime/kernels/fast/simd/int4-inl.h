// Products with int4 weights. These are stored plus 8, and so are the unsigned side of x86's
// instructions. They are also small enough that sums of 16 bits cannot overflow within a chunk.
#if defined(FL_SIMD_INT4_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_SIMD_INT4_INL_H
#undef FL_SIMD_INT4_INL_H
#else
#define FL_SIMD_INT4_INL_H
#endif

#include "runtime/kernels/fast/simd/dot-inl.h"
#include "runtime/kernels/fast/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flatlite::fast::HWY_NAMESPACE {

using ByteVec = hn::Vec<ByteTag>;

// The sum of the two products in each 16-bit lane. Highway 1.0 lacks it.
HWY_INLINE ShortVec PairProducts(ByteVec nibbles, ByteVec x) {
#if HWY_TARGET == HWY_AVX3
  return ShortVec{_mm512_maddubs_epi16(nibbles.raw, x.raw)};
#elif HWY_TARGET == HWY_AVX2
  return ShortVec{_mm256_maddubs_epi16(nibbles.raw, x.raw)};
#elif HWY_ARCH_X86
  return ShortVec{_mm_maddubs_epi16(nibbles.raw, x.raw)};
#else
  return ShortVec(vpaddq_s16(vmull_s8(vget_low_s8(nibbles.raw), vget_low_s8(x.raw)),
                             vmull_high_s8(nibbles.raw, x.raw)));
#endif
}

// Adds the products of one chunk to the sums of a few rows by one panel.
template <class Dot, int kRows>
HWY_INLINE void AddNibbleChunk(const int8_t* x, int64_t stride, const std::byte* weights,
                               IntVec (&sums)[kRows][2]) {
  constexpr bool kHasDot = Dot::kGroup == 4;
  const ByteVec low_half = hn::Set(kI8, 15);
  [[maybe_unused]] ShortVec pairs[kRows][2];
  FL_UNROLL
  for (int k = 0; k < kNibbleChunk; k += 4) {
    const ByteVec both = hn::LoadU(kI8, reinterpret_cast<const int8_t*>(weights) + k * kLanes);
    const ByteVec shifted = hn::BitCast(kI8, hn::ShiftRight<4>(hn::BitCast(kI16, both)));
    const ByteVec w[2] = {hn::And(both, low_half), hn::And(shifted, low_half)};
    FL_PREFETCH(weights + k * kLanes + 2048);
    FL_UNROLL
    for (int r = 0; r < kRows; ++r) {
      int32_t group = 0;
      std::memcpy(&group, x + r * stride + k, sizeof(group));
      const ByteVec inputs = hn::BitCast(kI8, hn::Set(kI32, group));
      FL_UNROLL
      for (int v = 0; v < 2; ++v) {
        if constexpr (kHasDot) {
          Dot::Multiply(hn::BitCast(kI32, w[v]), inputs, sums[r][v], sums[r][v]);
        } else {
          const ShortVec products = PairProducts(w[v], inputs);
          auto sum = (k == 0 ? products : hn::Add(pairs[r][v], products)).raw;
#if HWY_ARCH_X86
          FL_PIN("+v"(sum));  // GCC would multiply all of the chunk first, and spill it.
#endif
          pairs[r][v] = ShortVec{sum};
        }
      }
    }
  }
  if constexpr (!kHasDot) {
    FL_UNROLL
    for (int r = 0; r < kRows; ++r) {
      FL_UNROLL
      for (int v = 0; v < 2; ++v) {
        IntVec wide = hn::Zero(kI32);
        IntVec rest = hn::Zero(kI32);
        Dot::Multiply(hn::BitCast(kI32, hn::Set(kI16, 1)), pairs[r][v], wide, rest);
        sums[r][v] = hn::Add(sums[r][v], Dot::Total(wide, rest));
      }
    }
  }
}

// Takes the sums of a row with one panel, in steps of the input, to the result.
HWY_INLINE void FinishInt4Row(const Int4Product& product, int64_t row, int64_t column,
                              const FloatVec (&sums)[2]) {
  FloatVec bias[2];
  LoadPanel(kF32, product.bias, column, product.columns, bias);
  const FloatVec scale = Splat(product.dequantization.row_scales[row]);
  FL_UNROLL
  for (int v = 0; v < 2; ++v) {
    const int64_t first = column + v * kLanes;
    if (first >= product.columns) break;
    StoreUpTo(Bounded(hn::Add(hn::Mul(sums[v], scale), bias[v]), product.bounds), kF32,
              product.output + row * product.output_stride + first, product.columns - first);
  }
}

template <class Dot, int kRows>
HWY_NOINLINE void Int4Tile(const Int4Product& product, int64_t row, int64_t column) {
  const std::byte* panel = product.panels + column / kPanel * product.panel_bytes;
  const std::byte* weights = panel + kPanel * sizeof(int32_t);
  const int64_t depth = product.depth;
  const int64_t run = product.block_size != 0 ? product.block_size : depth;
  const int64_t blocks = depth / run;
  const int8_t* x = product.input + row * depth;
  const int32_t* input_sums = product.input_sums + row * blocks;
  const int32_t* zero_points = product.dequantization.row_zero_points + row;
  HWY_ALIGN float totals[kRows][kPanel] = {};
  for (int64_t block = 0; block < blocks; ++block) {
    IntVec sums[kRows][2];
    FL_UNROLL
    for (int r = 0; r < kRows; ++r) {
      sums[r][0] = sums[r][1] = hn::Set(kI32, input_sums[r * blocks + block]);
    }
    for (int64_t done = 0; done < run; done += kNibbleChunk) {
      AddNibbleChunk<Dot>(x, depth, weights, sums);
      x += kNibbleChunk;
      weights += kNibbleChunk * kLanes;
    }
    FL_UNROLL
    for (int v = 0; v < 2; ++v) {
      const FloatVec scales = hn::LoadU(kF32, reinterpret_cast<const float*>(weights) + v * kLanes);
      if (product.block_size == 0) {
        FL_UNROLL
        for (int r = 0; r < kRows; ++r) {
          sums[r][v] =
              hn::Sub(sums[r][v], hn::Mul(hn::Set(kI32, zero_points[r]), ColumnSums(panel, v)));
        }
      }
      FL_UNROLL
      for (int r = 0; r < kRows; ++r) {
        float* total = totals[r] + v * kLanes;
        const FloatVec real = hn::Mul(hn::ConvertTo(kF32, sums[r][v]), scales);
        hn::Store(hn::Add(hn::Load(kF32, total), real), kF32, total);
      }
    }
    weights += kPanel * sizeof(float);
  }
  for (int r = 0; r < kRows; ++r) {
    FloatVec sums[2];
    FL_UNROLL
    for (int v = 0; v < 2; ++v) {
      sums[v] = hn::Load(kF32, totals[r] + v * kLanes);
      if (product.block_size == 0) continue;
      const FloatVec real_sums = hn::BitCast(kF32, ColumnSums(panel, v));
      sums[v] = hn::Sub(sums[v], hn::Mul(Splat(static_cast<float>(zero_points[r])), real_sums));
    }
    FinishInt4Row(product, row + r, column, sums);
  }
}

template <class Dot>
void ProductInt4(const Int4Product& product) {
  // As many as the registers hold.
  constexpr int kRows = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 6 : 4;
  for (int64_t column = 0; column < product.columns; column += kPanel) {
    int64_t row = 0;
    for (; row + kRows <= product.rows; row += kRows) Int4Tile<Dot, kRows>(product, row, column);
    for (; row + 2 <= product.rows; row += 2) Int4Tile<Dot, 2>(product, row, column);
    if (row < product.rows) Int4Tile<Dot, 1>(product, row, column);
  }
}

}  // namespace flatlite::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
