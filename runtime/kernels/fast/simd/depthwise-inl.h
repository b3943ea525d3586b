// Depthwise convolution, in tiles of a few pixels by one panel of channels.
#if defined(FL_SIMD_DEPTHWISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_SIMD_DEPTHWISE_INL_H
#undef FL_SIMD_DEPTHWISE_INL_H
#else
#define FL_SIMD_DEPTHWISE_INL_H
#endif

#include "runtime/kernels/fast/simd/rescale-inl.h"
#include "runtime/kernels/fast/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flatlite::fast::HWY_NAMESPACE {

using DepthwiseSums = FloatVec[kDepthwiseTilePixels][2];

HWY_INLINE void SumTaps(const DepthwiseRow& row, int64_t pixel, int64_t channel,
                        const FloatVec (&start)[2], DepthwiseSums& sums) {
  FL_UNROLL
  for (int p = 0; p < kDepthwiseTilePixels; ++p) {
    sums[p][0] = start[0];
    sums[p][1] = start[1];
  }
  const float* weights = row.weights + channel / kPanel * row.panel_step;
  const int64_t step = row.pixel_step;
  const int64_t offset = pixel * step + channel;
  for (const float* tap : row.taps) {
    const FloatVec first = hn::Load(kF32, weights);
    const FloatVec second = hn::Load(kF32, weights + kLanes);
    weights += kPanel;
    FL_UNROLL
    for (int p = 0; p < kDepthwiseTilePixels; ++p) {
      const float* x = tap + offset + p * step;
      sums[p][0] = hn::MulAdd(hn::LoadU(kF32, x), first, sums[p][0]);
      sums[p][1] = hn::MulAdd(hn::LoadU(kF32, x + kLanes), second, sums[p][1]);
    }
  }
}

inline void DepthwiseFloat(const DepthwiseRow& row) {
  const int64_t channels = row.channels;
  HWY_ALIGN float tile[kDepthwiseTilePixels * kPanel];
  for (int64_t pixel = 0; pixel < row.pixels; pixel += kDepthwiseTilePixels) {
    const int64_t pixels = std::min<int64_t>(kDepthwiseTilePixels, row.pixels - pixel);
    for (int64_t channel = 0; channel < channels; channel += kPanel) {
      FloatVec bias[2];
      LoadPanel(kF32, static_cast<const float*>(row.bias), channel, channels, bias);
      DepthwiseSums sums;
      SumTaps(row, pixel, channel, bias, sums);

      float* output = static_cast<float*>(row.output) + pixel * channels + channel;
      const int64_t count = channels - channel;
      const bool whole = pixels == kDepthwiseTilePixels && count >= kPanel;
      float* to = whole ? output : tile;
      const int64_t stride = whole ? channels : kPanel;
      const Bounds bounds = row.bounds;
      FL_UNROLL
      for (int p = 0; p < kDepthwiseTilePixels; ++p) {
        hn::StoreU(Bounded(sums[p][0], bounds), kF32, to + p * stride);
        hn::StoreU(Bounded(sums[p][1], bounds), kF32, to + p * stride + kLanes);
      }
      for (int64_t p = 0; !whole && p < pixels; ++p) {
        for (int lane = 0; lane < kPanel && lane < count; lane += kLanes) {
          StoreUpTo(hn::Load(kF32, tile + p * kPanel + lane), kF32, output + p * channels + lane,
                    count - lane);
        }
      }
    }
  }
}

// Inputs and weights are small integers held as floats, which multiply and add faster.
inline void DepthwiseInt8(const DepthwiseRow& row) {
  // Within 2^22 of this number, a float's bits count in ones.
  const FloatVec origin = Splat(0x1.8p23F);
  static_assert(kMaxExactTaps * 255 * 128 < 1 << 22);
  const int64_t channels = row.channels;
  HWY_ALIGN int32_t tile[kDepthwiseTilePixels * kPanel];
  for (int64_t pixel = 0; pixel < row.pixels; pixel += kDepthwiseTilePixels) {
    const int64_t pixels = std::min<int64_t>(kDepthwiseTilePixels, row.pixels - pixel);
    for (int64_t channel = 0; channel < channels; channel += kPanel) {
      DepthwiseSums sums;
      SumTaps(row, pixel, channel, {origin, origin}, sums);
      FL_UNROLL
      for (int i = 0; i < 2 * kDepthwiseTilePixels; ++i) {
        hn::Store(hn::BitCast(kI32, sums[i / 2][i % 2]), kI32, tile + i * kLanes);
      }
      IntVec terms[2];
      LoadPanel(kI32, static_cast<const int32_t*>(row.bias), channel, channels, terms);
      terms[0] = hn::Sub(terms[0], hn::BitCast(kI32, origin));
      terms[1] = hn::Sub(terms[1], hn::BitCast(kI32, origin));
      int8_t* output = static_cast<int8_t*>(row.output) + pixel * channels + channel;
      Requantize(tile, terms, pixels, row.requantization, channel, channels - channel,
                 [=](int64_t p) { return output + p * channels; });
    }
  }
}

}  // namespace flatlite::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
