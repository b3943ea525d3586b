// Vector types, and loads and stores of fewer elements than a vector holds.
// The headers of this folder are included once for each instruction set, hence their guards.
#if defined(FL_SIMD_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_SIMD_VECTOR_INL_H
#undef FL_SIMD_VECTOR_INL_H
#else
#define FL_SIMD_VECTOR_INL_H
#endif

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "hwy/highway.h"
#include "runtime/kernels/fast/routines.h"
#include "support/compiler.h"

HWY_BEFORE_NAMESPACE();
namespace flatlite::fast::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Register tiles are arrays, which stay in registers only if every loop over them is unrolled.
#define FL_UNROLL _Pragma("GCC unroll 32")

// A lambda needs the instruction set named again, and a call would spill its vectors.
#define FL_INLINE_LAMBDA HWY_ATTR FL_ALWAYS_INLINE

using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::ScalableTag<int32_t>;
using ShortTag = hn::ScalableTag<int16_t>;
using ByteTag = hn::ScalableTag<int8_t>;
using PanelByteTag = hn::Rebind<int8_t, ShortTag>;
using FloatVec = hn::Vec<FloatTag>;
using IntVec = hn::Vec<IntTag>;
using ShortVec = hn::Vec<ShortTag>;
using PanelBytes = hn::Vec<PanelByteTag>;

inline constexpr FloatTag kF32;
inline constexpr IntTag kI32;
inline constexpr ShortTag kI16;
inline constexpr ByteTag kI8;
inline constexpr PanelByteTag kPanelI8;

inline constexpr int kLanes = hn::MaxLanes(kF32);
inline constexpr int kPanel = 2 * kLanes;
static_assert(kPanel <= kWidestPanel);

HWY_INLINE FloatVec Splat(float value) { return hn::Set(kF32, value); }

// Returns the pointer, and moves it on. GCC would rather keep a pointer for each step of an
// unrolled loop, and spill them.
template <class T>
HWY_INLINE T* Advance(T*& pointer, int64_t step) {
  FL_PIN("+r"(pointer));
  return std::exchange(pointer, pointer + step);
}

// Copies fewer than kLimit bytes without a call, which would spill every vector register.
template <size_t kLimit>
HWY_INLINE void CopyFew(const void* from, size_t bytes, void* to) {
  if constexpr (kLimit > 1) {
    constexpr size_t kHalf = kLimit / 2;
    if (bytes < kHalf) return CopyFew<kHalf>(from, bytes, to);
    std::memcpy(to, from, kHalf);
    std::memcpy(static_cast<char*>(to) + bytes - kHalf,
                static_cast<const char*>(from) + bytes - kHalf, kHalf);
  }
}

// Loads up to `count` elements, where `count` is positive. Other lanes get `filler`.
template <class Tag, class T>
HWY_INLINE hn::Vec<Tag> LoadUpTo(Tag tag, const T* from, int64_t count, T filler = 0) {
  constexpr int64_t kCount = hn::MaxLanes(Tag());
  if (HWY_LIKELY(count >= kCount)) return hn::LoadU(tag, from);
#if HWY_MEM_OPS_MIGHT_FAULT
  T lanes[kCount];
  hn::StoreU(hn::Set(tag, filler), tag, lanes);
  CopyFew<sizeof(lanes)>(from, count * sizeof(T), lanes);
  return hn::LoadU(tag, lanes);
#else
  const auto wanted = hn::FirstN(tag, count);
  return hn::IfThenElse(wanted, hn::MaskedLoad(wanted, tag, from), hn::Set(tag, filler));
#endif
}

// Stores up to `count` elements, where `count` is positive.
template <class Tag, class T>
HWY_INLINE void StoreUpTo(hn::Vec<Tag> v, Tag tag, T* to, int64_t count) {
  constexpr int64_t kCount = hn::MaxLanes(Tag());
  if (HWY_LIKELY(count >= kCount)) return hn::StoreU(v, tag, to);
#if HWY_MEM_OPS_MIGHT_FAULT
  T lanes[kCount];
  hn::StoreU(v, tag, lanes);
  CopyFew<sizeof(lanes)>(lanes, count * sizeof(T), to);
#else
  hn::BlendedStore(v, hn::FirstN(tag, count), tag, to);
#endif
}

// A panel's worth of per-column values, or zeros where `values` is null.
template <class Tag, class T>
HWY_INLINE void LoadPanel(Tag tag, const T* values, int64_t column, int64_t columns,
                          hn::Vec<Tag> (&panel)[2]) {
  FL_UNROLL
  for (int half = 0; half < 2; ++half) {
    const int64_t first = column + half * kLanes;
    panel[half] = values != nullptr && first < columns
                      ? LoadUpTo(tag, values + first, columns - first)
                      : hn::Zero(tag);
  }
}

HWY_INLINE IntVec LoadWidened(const int8_t* from) {
  return hn::PromoteTo(kI32, hn::LoadU(hn::Rebind<int8_t, IntTag>(), from));
}

// As std::max(v, lo) and std::min(v, hi): a NaN in `v` stays. Only x86's instructions do that.
HWY_INLINE FloatVec AtLeast(FloatVec v, FloatVec lo) {
  return HWY_ARCH_X86 ? hn::Max(lo, v) : hn::IfThenElse(hn::Lt(v, lo), lo, v);
}
HWY_INLINE FloatVec AtMost(FloatVec v, FloatVec hi) {
  return HWY_ARCH_X86 ? hn::Min(hi, v) : hn::IfThenElse(hn::Lt(hi, v), hi, v);
}
HWY_INLINE FloatVec Bounded(FloatVec v, Bounds bounds) {
  return AtMost(AtLeast(v, Splat(bounds.lo)), Splat(bounds.hi));
}

// Calls step(i) for steps of kStep that cover [0, count), the last overlapping the one before.
// `count` must be at least kStep.
template <int kStep, class Step>
HWY_INLINE void CoverWithSteps(int64_t count, const Step& step) {
  const int64_t last = count - kStep;
  for (int64_t i = 0; i < last; i += kStep) step(i);
  step(last);
}

// Runs step(from, to), which maps kStep elements, over `count` of them.
template <int kStep, class From, class To, class Step>
HWY_INLINE void MapInSteps(const From* from, int64_t count, To* to, const Step& step) {
  if (count >= kStep) {
    CoverWithSteps<kStep>(count, [&](int64_t i) FL_INLINE_LAMBDA { step(from + i, to + i); });
    return;
  }
  From few[kStep] = {};
  To results[kStep];
  CopyFew<sizeof(few)>(from, count * sizeof(From), few);
  step(few, results);
  CopyFew<sizeof(results)>(results, count * sizeof(To), to);
}

}  // namespace flatlite::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
