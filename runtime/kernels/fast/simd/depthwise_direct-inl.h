// Depthwise convolution straight from the input, for the usual widths and strides. A tile is a few
// pixels by one vector of channels, and loads each input once for all the taps of a row.
#if defined(FL_SIMD_DEPTHWISE_DIRECT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_SIMD_DEPTHWISE_DIRECT_INL_H
#undef FL_SIMD_DEPTHWISE_DIRECT_INL_H
#else
#define FL_SIMD_DEPTHWISE_DIRECT_INL_H
#endif

#include "runtime/kernels/fast/simd/rescale-inl.h"
#include "runtime/kernels/fast/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flatlite::fast::HWY_NAMESPACE {

HWY_INLINE FloatVec LoadAsFloats(const float* from) { return hn::LoadU(kF32, from); }
HWY_INLINE FloatVec LoadAsFloats(const int8_t* from) {
  return hn::ConvertTo(kF32, LoadWidened(from));
}

// `left` is the input's column under the tile's first tap.
template <class T, int kWidth, int kStride>
HWY_INLINE void SumDirectTaps(const DirectDepthwiseRow& row, int64_t left, int64_t channel,
                              FloatVec start, FloatVec (&sums)[kDepthwiseTilePixels]) {
  constexpr int kColumns = (kDepthwiseTilePixels - 1) * kStride + kWidth;
  constexpr int kMargin = kWidth / 2;
  const int64_t channels = row.channels;
  const int64_t right = row.input_pixels - left;
  const FloatVec padding = Splat(row.padding);
  FL_UNROLL
  for (FloatVec& sum : sums) sum = start;
  const float* weights = row.weights + channel;
  for (const void* line : row.lines) {
    FloatVec w[kWidth];
    FL_UNROLL
    for (int tap = 0; tap < kWidth; ++tap) w[tap] = hn::LoadU(kF32, Advance(weights, channels));
    const T* inside = static_cast<const T*>(line) + (left + kMargin) * channels + channel;
    FL_UNROLL
    for (int column = 0; column < kColumns; ++column) {
      FloatVec x = padding;
      if (column < kMargin) {
        if (left + column >= 0) x = LoadAsFloats(inside - (kMargin - column) * channels);
      } else if (column < kColumns - kMargin || column < right) {
        x = LoadAsFloats(Advance(inside, channels));
      }
      FL_UNROLL
      for (int tap = 0; tap < kWidth; ++tap) {
        const int first = column - tap;
        if (first < 0 || first % kStride != 0 || first / kStride >= kDepthwiseTilePixels) continue;
        sums[first / kStride] = hn::MulAdd(x, w[tap], sums[first / kStride]);
      }
    }
  }
}

// The last tile of pixels, and the last of channels, overlap those before.
template <int kWidth, int kStride>
void DirectDepthwiseFloat(const DirectDepthwiseRow& whole) {
  const DirectDepthwiseRow row = whole;
  const auto* bias = static_cast<const float*>(row.bias);
  for (int64_t next_pixel = 0; next_pixel < row.pixels; next_pixel += kDepthwiseTilePixels) {
    const int64_t pixel = std::min(next_pixel, row.pixels - kDepthwiseTilePixels);
    for (int64_t next = 0; next < row.channels; next += kLanes) {
      const int64_t channel = std::min(next, row.channels - kLanes);
      FloatVec sums[kDepthwiseTilePixels];
      SumDirectTaps<float, kWidth, kStride>(
          row, pixel * kStride - row.pad_before, channel,
          bias != nullptr ? hn::LoadU(kF32, bias + channel) : hn::Zero(kF32), sums);
      float* to = static_cast<float*>(row.output) + pixel * row.channels + channel;
      FL_UNROLL
      for (int p = 0; p < kDepthwiseTilePixels; ++p) {
        hn::StoreU(Bounded(sums[p], row.bounds), kF32, Advance(to, row.channels));
      }
    }
  }
}

template <int kWidth, int kStride>
void DirectDepthwiseInt8(const DirectDepthwiseRow& whole) {
  const DirectDepthwiseRow row = whole;
  const auto* bias = static_cast<const int32_t*>(row.bias);
  HWY_ALIGN int32_t tile[kDepthwiseTilePixels * kPanel];
  for (int64_t next_pixel = 0; next_pixel < row.pixels; next_pixel += kDepthwiseTilePixels) {
    const int64_t pixel = std::min(next_pixel, row.pixels - kDepthwiseTilePixels);
    for (int64_t next = 0; next < row.channels; next += kPanel) {
      const int64_t first = std::min(next, row.channels - kPanel);
#pragma GCC unroll 1
      for (int lane = 0; lane < kPanel; lane += kLanes) {
        const int64_t channel = first + lane;
        FloatVec sums[kDepthwiseTilePixels];
        const FloatVec start =
            hn::Mul(hn::LoadU(kF32, row.weight_sums + channel), Splat(-row.padding));
        SumDirectTaps<int8_t, kWidth, kStride>(row, pixel * kStride - row.pad_before, channel,
                                               start, sums);
        const IntVec term = bias != nullptr ? hn::LoadU(kI32, bias + channel) : hn::Zero(kI32);
        FL_UNROLL
        for (int p = 0; p < kDepthwiseTilePixels; ++p) {
          hn::Store(hn::Add(hn::NearestInt(sums[p]), term), kI32, tile + p * kPanel + lane);
        }
      }
      RequantizeEvenRows(
          tile, kDepthwiseTilePixels, whole.requantization, first, row.channels - first,
          static_cast<int8_t*>(row.output) + pixel * row.channels + first, row.channels);
    }
  }
}

inline DirectDepthwise FindDirectDepthwise(bool int8, int64_t width, int64_t stride) {
  if (width == 3 && stride == 1)
    return int8 ? DirectDepthwiseInt8<3, 1> : DirectDepthwiseFloat<3, 1>;
  if (width == 3 && stride == 2)
    return int8 ? DirectDepthwiseInt8<3, 2> : DirectDepthwiseFloat<3, 2>;
  if (width == 5 && stride == 1)
    return int8 ? DirectDepthwiseInt8<5, 1> : DirectDepthwiseFloat<5, 1>;
  if (width == 5 && stride == 2)
    return int8 ? DirectDepthwiseInt8<5, 2> : DirectDepthwiseFloat<5, 2>;
  return nullptr;
}

}  // namespace flatlite::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
