// The transforms and the product of winograd_int8.cc. Sums may wrap around before they are whole.
#if defined(FL_SIMD_WINOGRAD_INT8_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_SIMD_WINOGRAD_INT8_INL_H
#undef FL_SIMD_WINOGRAD_INT8_INL_H
#else
#define FL_SIMD_WINOGRAD_INT8_INL_H
#endif

#include "runtime/kernels/fast/simd/dot-inl.h"
#include "runtime/kernels/fast/simd/rescale-inl.h"
#include "runtime/kernels/fast/simd/winograd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flatlite::fast::HWY_NAMESPACE {

inline void WinogradFilterInt8(const int8_t* taps, int64_t count, int16_t* terms,
                               int64_t term_stride) {
  const auto step = [](const ShortVec* g, ShortVec* to) FL_INLINE_LAMBDA {
    const ShortVec ends = hn::Add(g[0], g[2]);
    to[0] = hn::Add(g[0], g[0]);
    to[1] = hn::Add(ends, g[1]);
    to[2] = hn::Sub(ends, g[1]);
    to[3] = hn::Add(g[2], g[2]);
  };
  for (int64_t at = 0; at < count; at += kPanel) {
    TransformSquare<3, 4>(
        [&](int i) FL_INLINE_LAMBDA { return PairDot::LoadWeights(taps + i * count + at); }, step,
        TermStorer<int16_t>{terms + at, term_stride});
  }
}

inline void WinogradInputInt8(const std::array<const int8_t*, 16>& pixels, int64_t channels,
                              int16_t* terms, int64_t term_stride) {
  for (int64_t next = 0; next < channels; next += kPanel) {
    const int64_t at = std::min(next, channels - kPanel);
    TransformSquare<4, 4>([&](int i)
                              FL_INLINE_LAMBDA { return PairDot::LoadToStage(pixels[i] + at); },
                          WinogradInputStep(), TermStorer<int16_t>{terms + at, term_stride});
  }
}

inline void WinogradOutputInt8(const int32_t* terms, const WinogradFinish& finish,
                               const std::array<int8_t*, 4>& pixels) {
  const int64_t term_stride = finish.term_stride;
  HWY_ALIGN int32_t sums[4 * kPanel];
  int8_t levels[4 * kPanel];
  for (int64_t column = 0; column < finish.channels; column += kPanel) {
    const int64_t left = finish.channels - column;
#pragma GCC unroll 1
    for (int lane = 0; lane < kPanel; lane += kLanes) {
      const int64_t at = column + lane;
      const IntVec bias = finish.bias != nullptr && lane < left
                              ? LoadUpTo(kI32, finish.bias + at, left - lane)
                              : hn::Zero(kI32);
      const IntVec offset = hn::Sub(bias, hn::Mul(hn::Set(kI32, finish.input_zero_point),
                                                  hn::LoadU(kI32, finish.column_sums + at)));
      TransformSquare<4, 2>(TermLoader<int32_t>{terms + at, term_stride}, WinogradOutputStep(),
                            [&](int i, IntVec v) FL_INLINE_LAMBDA {
                              hn::Store(hn::Add(hn::ShiftRight<2>(v), offset), kI32,
                                        sums + i * kPanel + lane);
                            });
    }
    RequantizeEvenRows(sums, 4, finish.requantization, column, kPanel, levels, kPanel);
    for (int i = 0; i < 4; ++i) {
      if (pixels[i] == nullptr) continue;
      StoreUpTo(hn::LoadU(kPanelI8, levels + i * kPanel), kPanelI8, pixels[i] + column, left);
    }
  }
}

inline void ProductPairs(const PairProduct& whole) {
  const PairProduct product = whole;
  const int64_t depth = product.depth;
  const int64_t ahead_step = 2 * kPanel / (product.rows / kProductTileRows) + 1;
  for (int64_t column = 0; column < product.columns; column += kPanel) {
    const int16_t* panel = product.panels + column * depth;
    const int16_t* end = panel + kPanel * depth;
    const int16_t* ahead = column + kPanel < product.columns ? end : product.next_panels;
    int32_t* output = product.output + column;
    for (int64_t row = 0; row < product.rows; row += kProductTileRows) {
      IntVec sums[2 * kProductTileRows];
      IntVec rests[2 * kProductTileRows];
      FL_UNROLL
      for (int i = 0; i < 2 * kProductTileRows; ++i) sums[i] = rests[i] = hn::Zero(kI32);
      const int16_t* x = product.input + row * depth;
      const int16_t* weights = panel;
      do {
        const ShortVec w[] = {hn::Load(kI16, weights), hn::Load(kI16, weights + kPanel)};
        FL_UNROLL
        for (int r = 0; r < kProductTileRows; ++r) {
          int32_t pair = 0;
          std::memcpy(&pair, x + r * depth, sizeof(pair));
          PairDot::Multiply(hn::Set(kI32, pair), w[0], sums[2 * r], rests[2 * r]);
          PairDot::Multiply(hn::Set(kI32, pair), w[1], sums[2 * r + 1], rests[2 * r + 1]);
        }
        FL_PREFETCH(ahead, 0, 2);
        ahead += ahead_step;
        x += 2;
        weights += 2 * kPanel;
      } while (weights != end);
      FL_UNROLL
      for (int r = 0; r < kProductTileRows; ++r, output += product.columns) {
        hn::StoreU(PairDot::Total(sums[2 * r], rests[2 * r]), kI32, output);
        hn::StoreU(PairDot::Total(sums[2 * r + 1], rests[2 * r + 1]), kI32, output + kLanes);
      }
    }
  }
}

}  // namespace flatlite::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
