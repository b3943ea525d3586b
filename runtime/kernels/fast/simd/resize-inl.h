// Bilinear resizing: two rows are blended into one line, and then two pixels of that line.
#if defined(FL_SIMD_RESIZE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_SIMD_RESIZE_INL_H
#undef FL_SIMD_RESIZE_INL_H
#else
#define FL_SIMD_RESIZE_INL_H
#endif

#include "runtime/kernels/fast/simd/rescale-inl.h"
#include "runtime/kernels/fast/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flatlite::fast::HWY_NAMESPACE {

inline void BilinearFloat(const BilinearRow<float, float>& row) {
  const auto blend = [](FloatVec first, FloatVec second, float weight) FL_INLINE_LAMBDA {
    return hn::MulAdd(second, Splat(weight), hn::Mul(first, Splat(1 - weight)));
  };
  float* line = row.line.data();
  const int64_t length = std::ssize(row.line);
  for (int64_t i = 0; i < length; i += kLanes) {
    hn::StoreU(blend(LoadUpTo(kF32, row.upper + i, length - i),
                     LoadUpTo(kF32, row.lower + i, length - i), row.lower_weight),
               kF32, line + i);
  }
  const int64_t channels = row.channels;
  float* output = row.output;
  for (const BilinearPixel<float> pixel : row.pixels) {
    for (int64_t c = 0; c < channels; c += kLanes) {
      StoreUpTo(blend(hn::LoadU(kF32, line + pixel.left + c),
                      hn::LoadU(kF32, line + pixel.right + c), pixel.right_weight),
                kF32, output + c, channels - c);
    }
    output += channels;
  }
}

inline void BilinearInt8(const BilinearRow<int8_t, int32_t>& row) {
  const auto blend = [](IntVec first, IntVec second, int32_t weight) FL_INLINE_LAMBDA {
    return hn::Add(hn::ShiftLeft<kBilinearBits>(first),
                   hn::Mul(hn::Sub(second, first), hn::Set(kI32, weight)));
  };
  int32_t* line = row.line.data();
  const int64_t length = std::ssize(row.line);
  const hn::Rebind<int8_t, IntTag> bytes;
  for (int64_t i = 0; i < length; i += kLanes) {
    hn::StoreU(
        blend(hn::PromoteTo(kI32, LoadUpTo(bytes, row.upper + i, length - i)),
              hn::PromoteTo(kI32, LoadUpTo(bytes, row.lower + i, length - i)), row.lower_weight),
        kI32, line + i);
  }
  const Narrowing narrowing = MakeNarrowing({0, INT8_MIN, INT8_MAX});
  const int64_t channels = row.channels;
  int8_t* output = row.output;
  for (const BilinearPixel<int32_t> pixel : row.pixels) {
    const auto halves = [&](int64_t c) FL_INLINE_LAMBDA {
      const IntVec sum = blend(hn::LoadU(kI32, line + pixel.left + c),
                               hn::LoadU(kI32, line + pixel.right + c), pixel.right_weight);
      return hn::ShiftRight<2 * kBilinearBits - 1>(hn::Add(sum, hn::BroadcastSignBit(sum)));
    };
    for (int64_t c = 0; c < channels; c += kPanel) {
      StoreUpTo(NarrowHalves(halves(c), halves(c + kLanes), narrowing), kPanelI8, output + c,
                channels - c);
    }
    output += channels;
  }
}

}  // namespace flatlite::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
