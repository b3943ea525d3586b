// Maps of each element.
#if defined(FL_SIMD_UNARY_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_SIMD_UNARY_INL_H
#undef FL_SIMD_UNARY_INL_H
#else
#define FL_SIMD_UNARY_INL_H
#endif

#include "runtime/kernels/fast/simd/math-inl.h"
#include "runtime/kernels/fast/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flatlite::fast::HWY_NAMESPACE {

template <class Function>
HWY_INLINE void MapFloats(const float* from, int64_t count, float* to, const Function& function) {
  MapInSteps<kLanes>(from, count, to, [&](const float* x, float* y) FL_INLINE_LAMBDA {
    hn::StoreU(function(hn::LoadU(kF32, x)), kF32, y);
  });
}

template <FloatVec (*kFunction)(FloatVec)>
void MapWith(const float* from, int64_t count, float* to) {
  MapFloats(from, count, to, [](FloatVec x) FL_INLINE_LAMBDA { return kFunction(x); });
}

HWY_INLINE FloatVec Magnitude(FloatVec x) { return hn::Abs(x); }
HWY_INLINE FloatVec Negative(FloatVec x) { return hn::Neg(x); }
HWY_INLINE FloatVec Square(FloatVec x) { return hn::Mul(x, x); }
HWY_INLINE FloatVec Root(FloatVec x) { return hn::Sqrt(x); }
HWY_INLINE FloatVec InverseRoot(FloatVec x) { return hn::Div(Splat(1), hn::Sqrt(x)); }

inline FloatMap FindFloatMap(ops::Unary::Kind kind) {
  switch (kind) {
    case ops::Unary::kAbs: return MapWith<Magnitude>;
    case ops::Unary::kNeg: return MapWith<Negative>;
    case ops::Unary::kSquare: return MapWith<Square>;
    case ops::Unary::kSqrt: return MapWith<Root>;
    case ops::Unary::kRsqrt: return MapWith<InverseRoot>;
    case ops::Unary::kExp: return MapWith<Exp>;
    case ops::Unary::kLogistic: return MapWith<Logistic>;
    case ops::Unary::kTanh: return MapWith<Tanh>;
    case ops::Unary::kElu: return MapWith<Elu>;
    case ops::Unary::kHardSwish: return MapWith<HardSwish>;
    case ops::Unary::kGelu: return MapWith<Gelu>;
    case ops::Unary::kGeluTanh: return MapWith<GeluTanh>;
    default: return nullptr;
  }
}

inline void ClampFloats(const float* from, int64_t count, Bounds bounds, float* to) {
  MapFloats(from, count, to, [=](FloatVec x) FL_INLINE_LAMBDA { return Bounded(x, bounds); });
}

inline void LeakyReluFloats(const float* from, int64_t count, float alpha, float* to) {
  MapFloats(from, count, to, [=](FloatVec x) FL_INLINE_LAMBDA {
    return hn::IfThenElse(hn::Gt(x, Splat(0)), x, hn::Mul(x, Splat(alpha)));
  });
}

// One instruction looks up sixteen entries. Each higher bit of the index picks between two halves.
template <int kEntries, class Tag>
HWY_INLINE hn::Vec<Tag> LookUpIn(Tag tag, const uint8_t* table, hn::Vec<Tag> index) {
  if constexpr (kEntries == 16) {
    return hn::TableLookupBytes(hn::LoadDup128(tag, table), hn::And(index, hn::Set(tag, 15)));
  } else {
    constexpr int kHalf = kEntries / 2;
    return hn::IfThenElse(hn::TestBit(index, hn::Set(tag, kHalf)),
                          LookUpIn<kHalf>(tag, table + kHalf, index),
                          LookUpIn<kHalf>(tag, table, index));
  }
}

inline void LookUp(const uint8_t* from, int64_t count, const uint8_t* table, uint8_t* to) {
  using Tag = hn::ScalableTag<uint8_t>;
  MapInSteps<hn::MaxLanes(Tag())>(
      from, count, to, [=](const uint8_t* x, uint8_t* y) FL_INLINE_LAMBDA {
        hn::StoreU(LookUpIn<256>(Tag(), table, hn::LoadU(Tag(), x)), Tag(), y);
      });
}

#if HWY_TARGET == HWY_AVX3
// For processors with AVX-512 VBMI, where one instruction looks up 128 entries.
inline void LookUpByPermuting(const uint8_t* from, int64_t count, const uint8_t* table,
                              uint8_t* to) {
  using Tag = hn::ScalableTag<uint8_t>;
  using Vec = hn::Vec<Tag>;
  const Vec quarters[] = {hn::LoadU(Tag(), table), hn::LoadU(Tag(), table + 64),
                          hn::LoadU(Tag(), table + 128), hn::LoadU(Tag(), table + 192)};
  const auto permute = [](Vec index, Vec first, Vec second) FL_INLINE_LAMBDA {
    auto entries = index.raw;
    asm("vpermi2b %2, %1, %0" : "+v"(entries) : "v"(first.raw), "v"(second.raw));
    return Vec{entries};
  };
  MapInSteps<64>(from, count, to, [&](const uint8_t* x, uint8_t* y) FL_INLINE_LAMBDA {
    const Vec index = hn::LoadU(Tag(), x);
    hn::StoreU(hn::IfThenElse(hn::TestBit(index, hn::Set(Tag(), 128)),
                              permute(index, quarters[2], quarters[3]),
                              permute(index, quarters[0], quarters[1])),
               Tag(), y);
  });
}
#endif

}  // namespace flatlite::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
