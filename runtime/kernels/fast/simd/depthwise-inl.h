// Depthwise convolution, in tiles of a few pixels by one panel of channels.
#if defined(FL_SIMD_DEPTHWISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_SIMD_DEPTHWISE_INL_H
#undef FL_SIMD_DEPTHWISE_INL_H
#else
#define FL_SIMD_DEPTHWISE_INL_H
#endif

#include "runtime/kernels/fast/simd/dot-inl.h"
#include "runtime/kernels/fast/simd/rescale-inl.h"
#include "runtime/kernels/fast/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flatlite::fast::HWY_NAMESPACE {

template <int kVectors>
HWY_INLINE void SumTaps(const DepthwiseRow& row, int64_t pixel, int64_t channel,
                        const FloatVec (&start)[2],
                        FloatVec (&sums)[kDepthwiseTilePixels][kVectors]) {
  FL_UNROLL
  for (int i = 0; i < kDepthwiseTilePixels * kVectors; ++i)
    sums[i / kVectors][i % kVectors] = start[i % kVectors];
  const float* weights = row.weights + channel / kPanel * row.panel_step;
  const int64_t step = row.pixel_step;
  const int64_t offset = pixel * step + channel;
  for (const float* tap : row.taps) {
    FloatVec w[kVectors];
    FL_UNROLL
    for (int v = 0; v < kVectors; ++v) w[v] = hn::Load(kF32, weights + v * kLanes);
    weights += kPanel;
    FL_UNROLL
    for (int p = 0; p < kDepthwiseTilePixels; ++p) {
      FL_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        sums[p][v] =
            hn::MulAdd(hn::LoadU(kF32, tap + offset + p * step + v * kLanes), w[v], sums[p][v]);
      }
    }
  }
}

// Computes kVectors vectors of channels, the last of which may not be whole.
template <int kVectors>
HWY_INLINE void DepthwiseFloatTile(const DepthwiseRow& row, int64_t pixel, int64_t channel) {
  const int64_t channels = row.channels;
  FloatVec bias[2];
  LoadPanel(kF32, static_cast<const float*>(row.bias), channel, channels, bias);
  FloatVec sums[kDepthwiseTilePixels][kVectors];
  SumTaps(row, pixel, channel, bias, sums);

  constexpr int kLast = (kVectors - 1) * kLanes;
  const Bounds bounds = row.bounds;
  const int64_t pixels = row.pixels - pixel;
  float* output = static_cast<float*>(row.output) + pixel * channels + channel;
  FL_UNROLL
  for (int p = 0; p < kDepthwiseTilePixels; ++p) {
    if (p >= pixels) continue;
    float* to = output + p * channels;
    if constexpr (kVectors == 2) hn::StoreU(Bounded(sums[p][0], bounds), kF32, to);
    StoreUpTo(Bounded(sums[p][kVectors - 1], bounds), kF32, to + kLast, channels - channel - kLast);
  }
}

inline void DepthwiseFloat(const DepthwiseRow& row) {
  for (int64_t pixel = 0; pixel < row.pixels; pixel += kDepthwiseTilePixels) {
    int64_t channel = 0;
    for (; row.channels - channel > kLanes; channel += kPanel)
      DepthwiseFloatTile<2>(row, pixel, channel);
    if (channel < row.channels) DepthwiseFloatTile<1>(row, pixel, channel);
  }
}

// Inputs and weights are small integers held as floats, which multiply and add faster.
inline void DepthwiseInt8(const DepthwiseRow& row) {
  // Within 2^22 of this number, adding 1 to a float adds 1 to its bit pattern.
  const FloatVec origin = Splat(0x1.8p23F);
  static_assert(kMaxExactTaps * 255 * 128 < 1 << 22);
  const int64_t channels = row.channels;
  HWY_ALIGN int32_t tile[kDepthwiseTilePixels * kPanel];
  for (int64_t pixel = 0; pixel < row.pixels; pixel += kDepthwiseTilePixels) {
    const int64_t pixels = std::min<int64_t>(kDepthwiseTilePixels, row.pixels - pixel);
    for (int64_t channel = 0; channel < channels; channel += kPanel) {
      FloatVec sums[kDepthwiseTilePixels][2];
      SumTaps(row, pixel, channel, {origin, origin}, sums);
      IntVec terms[2];
      LoadPanel(kI32, static_cast<const int32_t*>(row.bias), channel, channels, terms);
      FL_UNROLL
      for (int i = 0; i < 2 * kDepthwiseTilePixels; ++i) {
        const IntVec term = hn::Sub(terms[i % 2], hn::BitCast(kI32, origin));
        hn::Store(hn::Add(hn::BitCast(kI32, sums[i / 2][i % 2]), term), kI32, tile + i * kLanes);
      }
      int8_t* output = static_cast<int8_t*>(row.output) + pixel * channels + channel;
      RequantizeEvenRows(tile, pixels, row.requantization, channel, channels - channel, output,
                         channels);
    }
  }
}

inline void DepthwiseInt16(std::span<const WideTap> taps, int64_t channels, int32_t* sums) {
  const hn::Rebind<int16_t, IntTag> shorts;
  const hn::Rebind<int8_t, IntTag> bytes;
  for (int64_t channel = 0; channel < channels; channel += kLanes) {
    const int64_t left = channels - channel;
    IntVec sum = hn::Zero(kI32);
    for (const WideTap& tap : taps) {
      sum =
          hn::Add(sum, hn::Mul(hn::PromoteTo(kI32, LoadUpTo(shorts, tap.input + channel, left)),
                               hn::PromoteTo(kI32, LoadUpTo(bytes, tap.weights + channel, left))));
    }
    StoreUpTo(sum, kI32, sums + channel, left);
  }
}

#if FL_HAVE_QUAD_DOT
// Stages one vector of each row.
HWY_INLINE void StageQuadVectors(const std::array<const int8_t*, 4>& rows, int64_t at,
                                 int32_t* to) {
  const auto load = [&](int row) FL_INLINE_LAMBDA {
    const QuadDot::Vec bytes = QuadDot::LoadToStage(rows[row] + at);
#if HWY_MAX_BYTES > 16
    // x86 interleaves each 128-bit block separately.
#if HWY_MAX_BYTES == 64
    constexpr int32_t kOrder[kLanes] = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
#else
    constexpr int32_t kOrder[kLanes] = {0, 2, 4, 6, 1, 3, 5, 7};
#endif
    return hn::BitCast(
        kI8, hn::TableLookupLanes(hn::BitCast(kI32, bytes), hn::SetTableIndices(kI32, kOrder)));
#else
    return bytes;
#endif
  };
  const auto store = [](QuadDot::Vec upper_rows, QuadDot::Vec lower_rows,
                        int32_t* quads) FL_INLINE_LAMBDA {
    const ShortVec a = hn::BitCast(kI16, upper_rows);
    const ShortVec b = hn::BitCast(kI16, lower_rows);
    hn::StoreU(hn::BitCast(kI32, hn::InterleaveLower(kI16, a, b)), kI32, quads);
    hn::StoreU(hn::BitCast(kI32, hn::InterleaveUpper(kI16, a, b)), kI32, quads + kLanes);
  };
  const QuadDot::Vec v[] = {load(0), load(1), load(2), load(3)};
  store(hn::InterleaveLower(kI8, v[0], v[1]), hn::InterleaveLower(kI8, v[2], v[3]), to);
  store(hn::InterleaveUpper(kI8, v[0], v[1]), hn::InterleaveUpper(kI8, v[2], v[3]), to + kPanel);
}

inline void StageQuads(const std::array<const int8_t*, 4>& four_rows, int64_t count, int32_t* to) {
  constexpr int kStep = 4 * kLanes;
  const std::array<const int8_t*, 4> rows = four_rows;
  if (count >= kStep) {
    CoverWithSteps<kStep>(count,
                          [&](int64_t i) FL_INLINE_LAMBDA { StageQuadVectors(rows, i, to + i); });
    return;
  }
  auto* bytes = reinterpret_cast<int8_t*>(to);
  for (int64_t i = 0; i < 4 * count; ++i) {
    bytes[i] = static_cast<int8_t>(rows[i % 4][i / 4] + QuadDot::kStagedOffset);
  }
}

template <int kVectors, class Rescaler>
HWY_INLINE void DepthwiseQuadPanel(const DepthwiseQuadRow& row, int64_t channel,
                                   const Rescaler& rescaler) {
  const std::byte* panel = row.panels + channel / kPanel * row.panel_bytes;
  const int64_t channels = row.channels;
  const int64_t count = channels - channel;
  const int64_t step = row.pixel_step;
  IntVec starts[2];
  StartSums<QuadDot>(panel, row.bias, channel, channels, row.input_zero_point, starts);
  for (int64_t pixel = 0; pixel < row.pixels; pixel += kDepthwiseTilePixels) {
    IntVec sums[kDepthwiseTilePixels][kVectors];
    IntVec rest = hn::Zero(kI32);
    FL_UNROLL
    for (int i = 0; i < kDepthwiseTilePixels * kVectors; ++i)
      sums[i / kVectors][i % kVectors] = starts[i % kVectors];
    const int8_t* weights = PanelWeights(panel);
    for (const int32_t* tap : row.taps) {
      const int32_t* x = tap + pixel * step + channel;
      // One vector of weights at a time, since AVX2 has only two registers beside the sums.
      FL_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const QuadDot::Vec w = QuadDot::LoadWeights(weights + v * kLanes * QuadDot::kGroup);
        FL_UNROLL
        for (int p = 0; p < kDepthwiseTilePixels; ++p) {
          QuadDot::Multiply(hn::LoadU(kI32, x + p * step + v * kLanes), w, sums[p][v], rest);
        }
      }
      weights += kPanel * QuadDot::kGroup;
    }
    int8_t* output = row.output + pixel * channels + channel;
    const int64_t pixels = row.pixels - pixel;
    FL_UNROLL
    for (int p = 0; p < kDepthwiseTilePixels; ++p) {
      if (p >= pixels) continue;
      const IntVec first = sums[p][0];
      const IntVec last = sums[p][kVectors - 1];
      StoreUpTo(kVectors == 2 ? rescaler.Row(first, last) : rescaler.TwoRows(first, last), kPanelI8,
                output + p * channels, count);
    }
  }
}

inline void DepthwiseQuads(const DepthwiseQuadRow& row) {
  for (int64_t channel = 0; channel < row.channels; channel += kPanel) {
    WithRescaler(row.requantization, channel, [&](const auto& rescaler) FL_INLINE_LAMBDA {
      if (row.channels - channel > kLanes) return DepthwiseQuadPanel<2>(row, channel, rescaler);
      DepthwiseQuadPanel<1>(row, channel, rescaler);
    });
  }
}
#endif

}  // namespace flatlite::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
