// The arithmetic of reference/fixed_point.h on vectors, bit for bit.
//
// The last rounding, of x / 2^s, is taken in two parts: a shift by s - 1 gives a count of halves,
// and those are rounded once they are narrowed to 16 bits, where twice as many fit a vector.
#if defined(FL_SIMD_RESCALE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_SIMD_RESCALE_INL_H
#undef FL_SIMD_RESCALE_INL_H
#else
#define FL_SIMD_RESCALE_INL_H
#endif

#include "runtime/kernels/fast/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flatlite::fast::HWY_NAMESPACE {

#if !HWY_ARCH_ARM_A64
using WideTag = hn::Repartition<uint64_t, IntTag>;
inline constexpr WideTag kU64;

// x * fractions + 2^30, in 64 bits.
struct NudgedProducts {
  hn::Vec<WideTag> even;
  hn::Vec<WideTag> odd;
};

HWY_INLINE NudgedProducts MultiplyAndNudge(IntVec x, IntVec fractions) {
  const auto half = hn::Set(kU64, uint64_t{1} << 30);
  const auto odd = hn::MulEven(hn::Shuffle2301(x), hn::Shuffle2301(fractions));
  return {hn::Add(hn::BitCast(kU64, hn::MulEven(x, fractions)), half),
          hn::Add(hn::BitCast(kU64, odd), half)};
}
#endif

// The fractions must not be negative.
HWY_INLINE IntVec HighProducts(IntVec x, IntVec fractions) {
#if HWY_ARCH_ARM_A64
  return IntVec(vqrdmulhq_s32(x.raw, fractions.raw));
#else
  const NudgedProducts products = MultiplyAndNudge(x, fractions);
  return hn::OddEven(hn::BitCast(kI32, hn::Add(products.odd, products.odd)),
                     hn::BitCast(kI32, hn::ShiftRight<31>(products.even)));
#endif
}

// HighProducts without the last bit, which on x86 are simply the products' upper words.
HWY_INLINE IntVec HalfHighProducts(IntVec x, IntVec fractions) {
#if HWY_ARCH_ARM_A64
  return hn::ShiftRight<1>(HighProducts(x, fractions));
#else
  const NudgedProducts products = MultiplyAndNudge(x, fractions);
#if HWY_MAX_BYTES == 64
  return IntVec{
      _mm512_mask_shuffle_epi32(products.odd.raw, 0x5555, products.even.raw, _MM_PERM_DDBB)};
#else
  return hn::OddEven(hn::BitCast(kI32, products.odd),
                     hn::Shuffle2301(hn::BitCast(kI32, products.even)));
#endif
#endif
}

// Rescale(x, {fraction, shift}) as a count of halves, for NarrowHalves.
template <Rescaling kRescaling>
HWY_INLINE IntVec RescaleToHalves(IntVec x, IntVec fractions, IntVec shifts) {
  const IntVec zero = hn::Zero(kI32);
  if constexpr (kRescaling == Rescaling::kRectified) {
    return hn::Shr(HalfHighProducts(x, fractions), hn::Sub(hn::Set(kI32, -2), shifts));
  } else if constexpr (kRescaling == Rescaling::kBelowHalf) {
    const IntVec high = HighProducts(x, fractions);
    return hn::Shr(hn::Add(high, hn::BroadcastSignBit(high)), hn::Not(shifts));
  } else {
    const IntVec high = HighProducts(hn::Shl(x, hn::Max(shifts, zero)), fractions);
    const IntVec shifted =
        hn::Shr(hn::Add(high, hn::BroadcastSignBit(high)), hn::Max(hn::Not(shifts), zero));
    const IntVec whole = hn::Min(hn::Max(high, hn::Set(kI32, INT16_MIN)), hn::Set(kI32, INT16_MAX));
    return hn::IfThenElse(hn::Lt(shifts, zero), shifted, hn::Add(whole, whole));
  }
}

// An OutputStage.
struct Narrowing {
  ShortVec offset;
  PanelBytes lo;
  PanelBytes hi;
};

HWY_INLINE Narrowing MakeNarrowing(const OutputStage& stage) {
  return {hn::Set(kI16, static_cast<int16_t>(2 * stage.zero_point + 1)),
          hn::Set(kPanelI8, static_cast<int8_t>(stage.lo)),
          hn::Set(kPanelI8, static_cast<int8_t>(stage.hi))};
}

// Rounds two vectors of halves, adds the zero point and clamps.
HWY_INLINE PanelBytes NarrowHalves(IntVec first, IntVec second, const Narrowing& narrowing) {
  const ShortVec halves = hn::ReorderDemote2To(kI16, first, second);
  const ShortVec levels = hn::ShiftRight<1>(hn::SaturatedAdd(halves, narrowing.offset));
#if HWY_MAX_BYTES > 16
  // x86 narrows each 128 bits by themselves, which scatters fours of `first` and `second`.
#if HWY_MAX_BYTES == 64
  const IntVec fours{_mm512_packs_epi16(levels.raw, levels.raw)};
  constexpr int32_t kOrder[kLanes] = {0, 4, 8, 12, 1, 5, 9, 13};
#else
  const IntVec fours{_mm256_packs_epi16(levels.raw, levels.raw)};
  constexpr int32_t kOrder[kLanes] = {0, 4, 1, 5};
#endif
  const IntVec ordered = hn::TableLookupLanes(fours, hn::SetTableIndices(kI32, kOrder));
  const PanelBytes bytes = hn::LowerHalf(kPanelI8, hn::BitCast(kI8, ordered));
#else
  const PanelBytes bytes = hn::DemoteTo(kPanelI8, levels);
#endif
  return hn::Min(hn::Max(bytes, narrowing.lo), narrowing.hi);
}

// The function that takes two vectors of sums to int8, all with one multiplier.
HWY_INLINE auto UniformRescaler(Multiplier multiplier, const OutputStage& output) {
  const Narrowing narrowing = MakeNarrowing(output);
  const IntVec fraction = hn::Set(kI32, multiplier.fraction);
  const IntVec shift = hn::Set(kI32, multiplier.shift);
  return [=](IntVec first, IntVec second) FL_INLINE_LAMBDA {
    if (multiplier.shift < 0) {
      return NarrowHalves(RescaleToHalves<Rescaling::kBelowHalf>(first, fraction, shift),
                          RescaleToHalves<Rescaling::kBelowHalf>(second, fraction, shift),
                          narrowing);
    }
    return NarrowHalves(RescaleToHalves<Rescaling::kAny>(first, fraction, shift),
                        RescaleToHalves<Rescaling::kAny>(second, fraction, shift), narrowing);
  };
}

// Takes the sums of one panel's columns to int8.
template <Rescaling kRescaling>
class PanelRescaler {
 public:
  HWY_INLINE PanelRescaler(const Requantization& how, int64_t column)
      : narrowing_(MakeNarrowing(how.output)),
        fractions_{hn::LoadU(kI32, how.fractions + column),
                   hn::LoadU(kI32, how.fractions + column + kLanes)},
        shifts_{hn::LoadU(kI32, how.shifts + column),
                hn::LoadU(kI32, how.shifts + column + kLanes)} {}

  HWY_INLINE PanelBytes Row(IntVec first, IntVec second) const {
    return NarrowHalves(Halves(first, 0), Halves(second, 1), narrowing_);
  }
  // For a panel that is at most half full.
  HWY_INLINE PanelBytes TwoRows(IntVec first, IntVec second) const {
    return NarrowHalves(Halves(first, 0), Halves(second, 0), narrowing_);
  }

 private:
  HWY_INLINE IntVec Halves(IntVec sums, int half) const {
    return RescaleToHalves<kRescaling>(sums, fractions_[half], shifts_[half]);
  }

  Narrowing narrowing_;
  IntVec fractions_[2];
  IntVec shifts_[2];
};

// Calls use(rescaler) with the cheapest that serves.
template <class Use>
HWY_INLINE void WithRescaler(const Requantization& how, int64_t column, const Use& use) {
  switch (how.rescaling) {
    case Rescaling::kRectified: return use(PanelRescaler<Rescaling::kRectified>(how, column));
    case Rescaling::kBelowHalf: return use(PanelRescaler<Rescaling::kBelowHalf>(how, column));
    case Rescaling::kAny: return use(PanelRescaler<Rescaling::kAny>(how, column));
  }
}

// Requantizes `rows` rows of a panel's sums, and stores `count` of each at destination(row).
template <class Destination>
HWY_INLINE void Requantize(const int32_t* sums, int64_t rows, const Requantization& how,
                           int64_t column, int64_t count, const Destination& destination) {
  WithRescaler(how, column, [&](const auto& rescaler) FL_INLINE_LAMBDA {
    if (count > kLanes) {
      for (int64_t row = 0; row < rows; ++row) {
        const int32_t* from = sums + row * kPanel;
        StoreUpTo(rescaler.Row(hn::Load(kI32, from), hn::Load(kI32, from + kLanes)), kPanelI8,
                  destination(row), count);
      }
      return;
    }
    const hn::Half<PanelByteTag> half;
    for (int64_t row = 0; row < rows; row += 2) {
      const int64_t next = std::min(row + 1, rows - 1);
      const PanelBytes both = rescaler.TwoRows(hn::Load(kI32, sums + row * kPanel),
                                               hn::Load(kI32, sums + next * kPanel));
      StoreUpTo(hn::LowerHalf(half, both), half, destination(row), count);
      StoreUpTo(hn::UpperHalf(half, both), half, destination(next), count);
    }
  });
}

HWY_NOINLINE inline void RequantizeEvenRows(const int32_t* sums, int64_t rows,
                                            const Requantization& how, int64_t column,
                                            int64_t count, int8_t* output, int64_t stride) {
  Requantize(sums, rows, how, column, count, [=](int64_t row) { return output + row * stride; });
}

}  // namespace flatlite::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
