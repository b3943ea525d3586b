// From int8 to float32 and back.
#if defined(FL_SIMD_CONVERSION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_SIMD_CONVERSION_INL_H
#undef FL_SIMD_CONVERSION_INL_H
#else
#define FL_SIMD_CONVERSION_INL_H
#endif

#include "runtime/kernels/fast/simd/rescale-inl.h"
#include "runtime/kernels/fast/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flatlite::fast::HWY_NAMESPACE {

inline void DequantizeInt8(const int8_t* from, int64_t count, float scale, int32_t zero_point,
                           float* to) {
  MapInSteps<kLanes>(from, count, to, [=](const int8_t* some, float* real) FL_INLINE_LAMBDA {
    const IntVec steps = hn::Sub(LoadWidened(some), hn::Set(kI32, zero_point));
    hn::StoreU(hn::Mul(hn::ConvertTo(kF32, steps), Splat(scale)), kF32, real);
  });
}

// Rounds steps(x), with ties away from zero and adds the zero point. NaN gives level 0.
template <class Steps>
HWY_INLINE void RoundToInt8(const float* from, int64_t count, int32_t zero_point, int8_t* to,
                            const Steps& steps) {
  const Narrowing narrowing = MakeNarrowing({zero_point, INT8_MIN, INT8_MAX});
  const FloatVec to_level_zero = Splat(static_cast<float>(-zero_point));
  // The whole halves in |v| round upward as |v| does. Their complement then rounds downward.
  const auto halves = [&](const float* real) FL_INLINE_LAMBDA {
    FloatVec v = steps(hn::LoadU(kF32, real));
    v = hn::IfThenElse(hn::Eq(v, v), v, to_level_zero);
    const FloatVec size = hn::Min(hn::Abs(hn::Add(v, v)), Splat(2048));
    return hn::Xor(hn::ConvertTo(kI32, size), hn::BroadcastSignBit(hn::BitCast(kI32, v)));
  };
  MapInSteps<kPanel>(from, count, to, [&](const float* real, int8_t* levels) FL_INLINE_LAMBDA {
    hn::StoreU(NarrowHalves(halves(real), halves(real + kLanes), narrowing), kPanelI8, levels);
  });
}

inline void QuantizeInt8(const float* from, int64_t count, float scale, int32_t zero_point,
                         int8_t* to) {
  RoundToInt8(from, count, zero_point, to,
              [=](FloatVec x) FL_INLINE_LAMBDA { return hn::Div(x, Splat(scale)); });
}

inline void QuantizeBlock(const float* from, int64_t count, const BlockQuantizer& quantizer,
                          int8_t* to) {
  const FloatVec inverse = Splat(quantizer.inverse_scale());
  const FloatVec zero = Splat(static_cast<float>(quantizer.zero_point()));
  RoundToInt8(from, count, 0, to,
              [&](FloatVec x) FL_INLINE_LAMBDA { return hn::Add(zero, hn::Mul(x, inverse)); });
}

inline void RescaleToInt8(const int32_t* from, int64_t count, Multiplier multiplier,
                          const OutputStage& output, int8_t* to) {
  const auto rescale = UniformRescaler(multiplier, output);
  MapInSteps<kPanel>(from, count, to, [&](const int32_t* sums, int8_t* levels) FL_INLINE_LAMBDA {
    hn::StoreU(rescale(hn::LoadU(kI32, sums), hn::LoadU(kI32, sums + kLanes)), kPanelI8, levels);
  });
}

}  // namespace flatlite::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
