// Functions of float32 vectors, each within a few units in the last place unless it says otherwise.
// NaN gives NaN.
#if defined(FL_SIMD_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_SIMD_MATH_INL_H
#undef FL_SIMD_MATH_INL_H
#else
#define FL_SIMD_MATH_INL_H
#endif

#include "runtime/kernels/fast/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flatlite::fast::HWY_NAMESPACE {

// The coefficients start with the highest power's.
template <size_t kCount>
HWY_INLINE FloatVec Polynomial(FloatVec x, const float (&coefficients)[kCount]) {
  FloatVec sum = Splat(coefficients[0]);
  FL_UNROLL
  for (size_t i = 1; i < kCount; ++i) sum = hn::MulAdd(sum, x, Splat(coefficients[i]));
  return sum;
}

// e^x = 2^power * (1 + excess).
struct ExpParts {
  IntVec power;
  FloatVec excess;
};

HWY_INLINE ExpParts SplitExp(FloatVec x) {
  // Adding this rounds to a whole number, which the low bits of the sum then hold.
  const FloatVec rounder = Splat(0x1.8p23F);
  const FloatVec shifted = hn::MulAdd(x, Splat(1.442695041F), rounder);
  const FloatVec whole = hn::Sub(shifted, rounder);
  // ln 2 in two parts, the first so short that its product is exact.
  FloatVec r = hn::MulAdd(whole, Splat(-0.693359375F), x);
  r = hn::MulAdd(whole, Splat(2.12194440e-4F), r);
  const FloatVec series = Polynomial(r, {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 1.0F / 2});
  return {hn::Sub(hn::BitCast(kI32, shifted), hn::BitCast(kI32, rounder)),
          hn::MulAdd(hn::Mul(r, r), series, r)};
}

// Zero for a power of -127.
HWY_INLINE FloatVec PowerOfTwo(IntVec power) {
  return hn::BitCast(kF32, hn::ShiftLeft<23>(hn::Add(power, hn::Set(kI32, 127))));
}

// These two are for x <= 0, and give up what is too small for a normal float.
HWY_INLINE FloatVec ExpOfNegative(FloatVec x) {
  const ExpParts parts = SplitExp(AtLeast(x, Splat(-88)));
  const FloatVec scale = PowerOfTwo(parts.power);
  return hn::MulAdd(scale, parts.excess, scale);
}

HWY_INLINE FloatVec Expm1OfNegative(FloatVec x) {
  const ExpParts parts = SplitExp(AtLeast(x, Splat(-88)));
  const FloatVec scale = PowerOfTwo(parts.power);
  return hn::MulAdd(scale, parts.excess, hn::Sub(scale, Splat(1)));
}

HWY_INLINE FloatVec Exp(FloatVec x) {
  const ExpParts parts = SplitExp(Bounded(x, {-105, 89}));
  // In two steps, to reach both infinity and the subnormal numbers.
  const IntVec half = hn::ShiftRight<1>(parts.power);
  const FloatVec scale = PowerOfTwo(half);
  return hn::Mul(hn::MulAdd(scale, parts.excess, scale), PowerOfTwo(hn::Sub(parts.power, half)));
}

HWY_INLINE FloatVec MinusAbs(FloatVec x) { return hn::Or(x, hn::SignBit(kF32)); }

HWY_INLINE FloatVec Logistic(FloatVec x) {
  const FloatVec e = ExpOfNegative(MinusAbs(x));
  return hn::Div(hn::IfThenElse(hn::Gt(x, Splat(0)), Splat(1), e), hn::Add(e, Splat(1)));
}

HWY_INLINE FloatVec Tanh(FloatVec x) {
  const FloatVec e = Expm1OfNegative(MinusAbs(hn::Add(x, x)));
  return hn::CopySign(hn::Div(e, hn::Add(e, Splat(2))), x);
}

HWY_INLINE FloatVec Elu(FloatVec x) {
  return hn::IfThenElse(hn::Lt(x, Splat(0)), Expm1OfNegative(MinusAbs(x)), x);
}

// The normal distribution's tail is Abramowitz and Stegun's 26.2.17, good to 7.5e-8 absolutely.
HWY_INLINE FloatVec Gelu(FloatVec x) {
  const FloatVec t = hn::Div(Splat(1), hn::MulAdd(hn::Abs(x), Splat(0.2316419F), Splat(1)));
  constexpr float kDensity = 0.3989422804F;
  const FloatVec series =
      Polynomial(t, {kDensity * 1.330274429F, kDensity * -1.821255978F, kDensity * 1.781477937F,
                     kDensity * -0.356563782F, kDensity * 0.319381530F});
  const FloatVec tail =
      hn::Mul(hn::Mul(series, t), ExpOfNegative(hn::Mul(hn::Mul(x, x), Splat(-0.5F))));
  return hn::Mul(x, hn::IfThenElse(hn::Lt(x, Splat(0)), tail, hn::Sub(Splat(1), tail)));
}

// (1 + tanh(u)) / 2 is the logistic function of 2u.
HWY_INLINE FloatVec GeluTanh(FloatVec x) {
  constexpr float kSlope = 2 * 0.7978845608F;
  return hn::Mul(x, Logistic(hn::Mul(x, Polynomial(hn::Mul(x, x), {kSlope * 0.044715F, kSlope}))));
}

HWY_INLINE FloatVec HardSwish(FloatVec x) {
  return hn::Mul(x, Bounded(hn::MulAdd(x, Splat(1.0F / 6), Splat(0.5F)), {0, 1}));
}

}  // namespace flatlite::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
