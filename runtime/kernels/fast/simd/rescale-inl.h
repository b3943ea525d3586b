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

// The fractions must not be negative.
HWY_INLINE IntVec HighProducts(IntVec x, IntVec fractions) {
#if HWY_ARCH_ARM_A64
  return IntVec(vqrdmulhq_s32(x.raw, fractions.raw));
#else
  const hn::Repartition<uint64_t, IntTag> u64;
  const auto odd_lanes = [&](IntVec v) FL_INLINE_LAMBDA {
    return hn::BitCast(kI32, hn::ShiftRight<32>(hn::BitCast(u64, v)));
  };
  const auto half = hn::Set(u64, uint64_t{1} << 30);
  const auto even = hn::Add(hn::BitCast(u64, hn::MulEven(x, fractions)), half);
  const auto odd = hn::Add(hn::BitCast(u64, hn::MulEven(odd_lanes(x), odd_lanes(fractions))), half);
  return hn::OddEven(hn::BitCast(kI32, hn::Add(odd, odd)),
                     hn::BitCast(kI32, hn::ShiftRight<31>(even)));
#endif
}

// Rescale(x, {fraction, shift}) as a count of halves, for NarrowHalves.
template <bool kAllBelowHalf>
HWY_INLINE IntVec RescaleToHalves(IntVec x, IntVec fractions, IntVec shifts) {
  const IntVec zero = hn::Zero(kI32);
  if constexpr (kAllBelowHalf) {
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
  PanelBytes bytes =
      hn::DemoteTo(kPanelI8, hn::ShiftRight<1>(hn::SaturatedAdd(halves, narrowing.offset)));
#if HWY_MAX_BYTES > 16
  // x86 narrows each 128 bits by themselves, so fours of `first` and `second` now alternate.
  const hn::Repartition<int32_t, PanelByteTag> fours;
  constexpr int32_t kOrders[2][8] = {{0, 2, 1, 3}, {0, 2, 4, 6, 1, 3, 5, 7}};
  const auto order = hn::SetTableIndices(fours, kOrders[kLanes / 16]);
  bytes = hn::BitCast(kPanelI8, hn::TableLookupLanes(hn::BitCast(fours, bytes), order));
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
      return NarrowHalves(RescaleToHalves<true>(first, fraction, shift),
                          RescaleToHalves<true>(second, fraction, shift), narrowing);
    }
    return NarrowHalves(RescaleToHalves<false>(first, fraction, shift),
                        RescaleToHalves<false>(second, fraction, shift), narrowing);
  };
}

// Adds each column's term to `rows` rows of a panel's sums, requantizes them, and stores `count` of
// each row at destination(row).
template <bool kAllBelowHalf, class Destination>
HWY_INLINE void RequantizeRows(const int32_t* sums, const IntVec (&terms)[2], int64_t rows,
                               const Requantization& how, int64_t column, int64_t count,
                               const Destination& destination) {
  const Narrowing narrowing = MakeNarrowing(how.output);
  IntVec fractions[2];
  IntVec shifts[2];
  FL_UNROLL
  for (int half = 0; half < 2; ++half) {
    fractions[half] = hn::LoadU(kI32, how.fractions + column + half * kLanes);
    shifts[half] = hn::LoadU(kI32, how.shifts + column + half * kLanes);
  }
  for (int64_t row = 0; row < rows; ++row, sums += kPanel) {
    const IntVec first = RescaleToHalves<kAllBelowHalf>(hn::Add(hn::Load(kI32, sums), terms[0]),
                                                        fractions[0], shifts[0]);
    const IntVec second = RescaleToHalves<kAllBelowHalf>(
        hn::Add(hn::Load(kI32, sums + kLanes), terms[1]), fractions[1], shifts[1]);
    StoreUpTo(NarrowHalves(first, second, narrowing), kPanelI8, destination(row), count);
  }
}

template <class Destination>
HWY_INLINE void Requantize(const int32_t* sums, const IntVec (&terms)[2], int64_t rows,
                           const Requantization& how, int64_t column, int64_t count,
                           const Destination& destination) {
  if (how.all_below_half) {
    RequantizeRows<true>(sums, terms, rows, how, column, count, destination);
  } else {
    RequantizeRows<false>(sums, terms, rows, how, column, count, destination);
  }
}

}  // namespace flatlite::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
