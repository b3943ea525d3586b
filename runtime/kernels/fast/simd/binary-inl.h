// Arithmetic on two operands, either of which may be broadcast.
#if defined(FL_SIMD_BINARY_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_SIMD_BINARY_INL_H
#undef FL_SIMD_BINARY_INL_H
#else
#define FL_SIMD_BINARY_INL_H
#endif

#include "runtime/kernels/fast/simd/rescale-inl.h"
#include "runtime/kernels/fast/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flatlite::fast::HWY_NAMESPACE {

// Runs step(a, b, result), which combines kStep elements, over a plane.
template <class T, int kStep, class Step>
HWY_INLINE void CombinePlane(const Plane& whole, const Step& step) {
  const Plane plane = whole;
  const int64_t columns = plane.columns;
  // Holds a broadcast element, or a row too short for a step.
  T copies[2][kStep] = {};
  const auto row_of = [&](const Plane::Operand& operand, int64_t row, T* copy)
                          FL_INLINE_LAMBDA -> const T* {
    const T* data = reinterpret_cast<const T*>(operand.data) + row * operand.row_stride;
    if (operand.column_stride == 0) {
      const hn::CappedTag<T, kStep> tag;
      hn::StoreU(hn::Set(tag, *data), tag, copy);
      return copy;
    }
    if (columns >= kStep) return data;
    CopyFew<sizeof(T) * kStep>(data, columns * sizeof(T), copy);
    return copy;
  };
  const int64_t a_mask = -plane.a.column_stride;
  const int64_t b_mask = -plane.b.column_stride;
  const int64_t last = std::max<int64_t>(columns - kStep, 0);
  for (int64_t row = 0; row < plane.rows; ++row) {
    const T* a = row_of(plane.a, row, copies[0]);
    const T* b = row_of(plane.b, row, copies[1]);
    T* result = reinterpret_cast<T*>(plane.result) + row * columns;
    T few[kStep];
    T* to = columns >= kStep ? result : few;
    for (int64_t next = 0; next < columns; next += kStep) {
      const int64_t i = std::min(next, last);
      step(a + (i & a_mask), b + (i & b_mask), to + i);
    }
    if (columns < kStep) CopyFew<sizeof(few)>(few, columns * sizeof(T), result);
  }
}

template <ops::Binary::Kind kKind>
HWY_INLINE FloatVec Combined(FloatVec a, FloatVec b) {
  switch (kKind) {
    case ops::Binary::kAdd: return hn::Add(a, b);
    case ops::Binary::kSub: return hn::Sub(a, b);
    case ops::Binary::kMul: return hn::Mul(a, b);
    case ops::Binary::kDiv: return hn::Div(a, b);
    case ops::Binary::kMaximum: return hn::IfThenElse(hn::Eq(b, b), AtLeast(a, b), b);
    case ops::Binary::kMinimum: return hn::IfThenElse(hn::Eq(b, b), AtMost(a, b), b);
    case ops::Binary::kPrelu: return hn::IfThenElse(hn::Ge(a, Splat(0)), a, hn::Mul(a, b));
    default: return hn::Mul(hn::Sub(a, b), hn::Sub(a, b));
  }
}

template <ops::Binary::Kind kKind>
void CombineFloats(const Plane& plane, Bounds bounds) {
  CombinePlane<float, kLanes>(
      plane, [=](const float* a, const float* b, float* result) FL_INLINE_LAMBDA {
        hn::StoreU(Bounded(Combined<kKind>(hn::LoadU(kF32, a), hn::LoadU(kF32, b)), bounds), kF32,
                   result);
      });
}

inline FloatPlane FindFloatPlane(ops::Binary::Kind kind) {
  using B = ops::Binary;
  switch (kind) {
    case B::kAdd: return CombineFloats<B::kAdd>;
    case B::kSub: return CombineFloats<B::kSub>;
    case B::kMul: return CombineFloats<B::kMul>;
    case B::kDiv: return CombineFloats<B::kDiv>;
    case B::kMaximum: return CombineFloats<B::kMaximum>;
    case B::kMinimum: return CombineFloats<B::kMinimum>;
    case B::kPrelu: return CombineFloats<B::kPrelu>;
    case B::kSquaredDifference: return CombineFloats<B::kSquaredDifference>;
    default: return nullptr;
  }
}

// Rescales what combine(a, b) gives for each kLanes elements.
template <class Combine>
HWY_INLINE void CombineInt8(const Plane& plane, Multiplier multiplier, const OutputStage& output,
                            const Combine& combine) {
  const auto rescale = UniformRescaler(multiplier, output);
  CombinePlane<int8_t, kPanel>(
      plane, [&](const int8_t* a, const int8_t* b, int8_t* result) FL_INLINE_LAMBDA {
        const IntVec first = combine(LoadWidened(a), LoadWidened(b));
        const IntVec second = combine(LoadWidened(a + kLanes), LoadWidened(b + kLanes));
        hn::StoreU(rescale(first, second), kPanelI8, result);
      });
}

// The function AddParams::ScaleA or ScaleB, whose multiplier is at most one half.
HWY_INLINE auto AddendScaler(int32_t zero_point, int left_shift, Multiplier multiplier) {
  const int shift = multiplier.right_shift();
  const bool is_half = multiplier.fraction == 1 << 30 && shift == 0;  // As the larger scale's is.
  const IntVec zero = hn::Set(kI32, zero_point);
  const IntVec left = hn::Set(kI32, is_half ? left_shift - 1 : left_shift);
  const IntVec fraction = hn::Set(kI32, multiplier.fraction);
  const IntVec right = hn::Set(kI32, shift);
  const IntVec half = hn::Set(kI32, shift > 0 ? 1 << (shift - 1) : 0);
  const IntVec negative_below = hn::Set(kI32, shift > 0 ? 0 : INT32_MIN);
  return [=](IntVec levels) FL_INLINE_LAMBDA {
    const IntVec shifted = hn::Shl(hn::Sub(levels, zero), left);
    if (is_half) return shifted;
    const IntVec high = HighProducts(shifted, fraction);
    const IntVec nudge = hn::Add(half, hn::VecFromMask(kI32, hn::Lt(high, negative_below)));
    return hn::Shr(hn::Add(high, nudge), right);
  };
}

template <ops::Binary::Kind kKind>
HWY_INLINE auto AddendCombiner(const AddParams& params) {
  const auto scale_a = AddendScaler(params.a_zero_point, params.left_shift, params.a_multiplier);
  const auto scale_b = AddendScaler(params.b_zero_point, params.left_shift, params.b_multiplier);
  return [=](IntVec a, IntVec b) FL_INLINE_LAMBDA {
    if (kKind == ops::Binary::kAdd) return hn::Add(scale_a(a), scale_b(b));
    const IntVec difference = hn::Sub(scale_a(a), scale_b(b));
    return kKind == ops::Binary::kSub ? difference : hn::Mul(difference, difference);
  };
}

template <ops::Binary::Kind kKind>
HWY_NOINLINE void CombineAddends(const Plane& plane, const AddParams& params) {
  CombineInt8(plane, params.result_multiplier, params.output, AddendCombiner<kKind>(params));
}

// Uses the SumEstimate, except in the few steps where it is uncertain for some element.
template <ops::Binary::Kind kKind>
void EstimateAddends(const Plane& plane, const AddParams& params, const SumEstimate& estimate) {
  if (!estimate.usable) return CombineAddends<kKind>(plane, params);
  const auto combine = AddendCombiner<kKind>(params);
  const auto rescale = UniformRescaler(params.result_multiplier, params.output);
  Narrowing narrowing = MakeNarrowing(params.output);
  narrowing.offset = hn::Sub(narrowing.offset, hn::Set(kI16, 1));  // The estimate holds the half.
  const IntVec a_factor = hn::Set(kI32, estimate.a_factor);
  const IntVec b_factor = hn::Set(kI32, estimate.b_factor);
  const IntVec offset = hn::Set(kI32, estimate.offset);
  const IntVec sure_bits = hn::Set(kI32, estimate.sure_bits);
  const IntVec shift = hn::Set(kI32, estimate.fraction_bits - 1);
  CombinePlane<int8_t, kPanel>(
      plane, [&](const int8_t* a, const int8_t* b, int8_t* result) FL_INLINE_LAMBDA {
        const IntVec as[] = {LoadWidened(a), LoadWidened(a + kLanes)};
        const IntVec bs[] = {LoadWidened(b), LoadWidened(b + kLanes)};
        const auto sum = [&](int half) FL_INLINE_LAMBDA {
          return hn::Add(hn::Add(hn::Mul(as[half], a_factor), offset), hn::Mul(bs[half], b_factor));
        };
        const IntVec first = sum(0);
        const IntVec second = sum(1);
        const IntVec least_sure = hn::Min(hn::And(first, sure_bits), hn::And(second, sure_bits));
        if (HWY_LIKELY(hn::AllFalse(kI32, hn::Eq(least_sure, hn::Zero(kI32))))) {
          hn::StoreU(NarrowHalves(hn::Shr(first, shift), hn::Shr(second, shift), narrowing),
                     kPanelI8, result);
        } else {
          hn::StoreU(rescale(combine(as[0], bs[0]), combine(as[1], bs[1])), kPanelI8, result);
        }
      });
}

inline void MultiplyInt8(const Plane& plane, const MulParams& params) {
  const IntVec a_zero = hn::Set(kI32, params.a_zero_point);
  const IntVec b_zero = hn::Set(kI32, params.b_zero_point);
  CombineInt8(plane, params.multiplier, params.output, [&](IntVec a, IntVec b) FL_INLINE_LAMBDA {
    return hn::Mul(hn::Sub(a, a_zero), hn::Sub(b, b_zero));
  });
}

}  // namespace flatlite::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
