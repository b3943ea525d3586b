// The two ways to multiply int8. In each, a 32-bit lane holds a group of adjacent inputs, and one
// step adds their products with a group of weights to the lane's sum.
#if defined(FL_SIMD_DOT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_SIMD_DOT_INL_H
#undef FL_SIMD_DOT_INL_H
#else
#define FL_SIMD_DOT_INL_H
#endif

#include "runtime/kernels/fast/simd/vector-inl.h"

#undef FL_HAVE_QUAD_DOT
#define FL_HAVE_QUAD_DOT (HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || HWY_ARCH_ARM_A64)

HWY_BEFORE_NAMESPACE();
namespace flatlite::fast::HWY_NAMESPACE {

// Widens both sides to 16 bits, as every instruction set can.
struct PairDot {
  static constexpr int kGroup = 2;
  static constexpr int32_t kStagedOffset = 0;
  // Whether a sum may start from other than zero. Arm's two parts are in another order.
  static constexpr bool kTakesStart = HWY_ARCH_X86;
  using Staged = int16_t;
  using Vec = ShortVec;

  static HWY_INLINE Vec LoadWeights(const int8_t* from) {
    return hn::PromoteTo(kI16, hn::LoadU(kPanelI8, from));
  }
  static HWY_INLINE Vec LoadToStage(const int8_t* from) { return LoadWeights(from); }
  // Arm keeps a sum in two parts.
  static HWY_INLINE void Multiply(IntVec groups, Vec weights, IntVec& sum, IntVec& rest) {
    sum = hn::ReorderWidenMulAccumulate(kI32, hn::BitCast(kI16, groups), weights, sum, rest);
#if HWY_ARCH_X86
    auto total = sum.raw;
    FL_PIN_IN_ORDER("+v"(total));  // GCC would multiply all of a tile first, and spill it.
    sum = IntVec{total};
#endif
  }
  static HWY_INLINE IntVec Total(IntVec sum, IntVec rest) {
    return hn::RearrangeToOddPlusEven(sum, rest);
  }
};

#if FL_HAVE_QUAD_DOT
// For processors with AVX-512 VNNI, AVX-VNNI or Arm's dot products. Highway 1.0 has none of them,
// and later releases tie them to other extensions, so the one instruction is written out.
struct QuadDot {
  static constexpr int kGroup = 4;
  // x86 wants one side unsigned.
  static constexpr int32_t kStagedOffset = HWY_ARCH_X86 ? 128 : 0;
  static constexpr bool kTakesStart = true;
  using Staged = int8_t;
  using Vec = hn::Vec<ByteTag>;

  static HWY_INLINE Vec LoadWeights(const int8_t* from) { return hn::LoadU(kI8, from); }
  static HWY_INLINE Vec LoadToStage(const int8_t* from) {
    return hn::Xor(hn::LoadU(kI8, from), hn::Set(kI8, static_cast<int8_t>(kStagedOffset)));
  }
  static HWY_INLINE void Multiply(IntVec groups, Vec weights, IntVec& sum, IntVec& /*rest*/) {
    auto total = sum.raw;  // GCC would keep a member that is an operand in memory.
#if HWY_TARGET == HWY_AVX3
    asm("vpdpbusd %2, %1, %0" : "+v"(total) : "v"(groups.raw), "v"(weights.raw));
#elif HWY_TARGET == HWY_AVX2 && HWY_COMPILER_MSVC
    total = _mm256_dpbusd_avx_epi32(total, groups.raw, weights.raw);
#elif HWY_TARGET == HWY_AVX2
    // Without the prefix, the assembler would choose AVX-512's encoding.
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(total) : "x"(groups.raw), "x"(weights.raw));
#elif defined(__ARM_FEATURE_DOTPROD)
    total = vdotq_s32(total, vreinterpretq_s8_s32(groups.raw), weights.raw);
#else
    asm(".arch armv8.2-a+dotprod\n\tsdot %0.4s, %1.16b, %2.16b"
        : "+w"(total)
        : "w"(groups.raw), "w"(weights.raw));
#endif
    sum = IntVec{total};
  }
  static HWY_INLINE IntVec Total(IntVec sum, IntVec /*rest*/) { return sum; }
};
#endif

template <class Dot>
void StageInt8(const int8_t* from, int64_t count, void* to) {
  using Staged = typename Dot::Staged;
  using Tag = hn::ScalableTag<Staged>;
  MapInSteps<hn::MaxLanes(Tag())>(from, count, static_cast<Staged*>(to),
                                  [](const int8_t* some, Staged* staged) FL_INLINE_LAMBDA {
                                    hn::StoreU(Dot::LoadToStage(some), Tag(), staged);
                                  });
}

template <class Dot>
void FillStaged(int32_t value, int64_t count, void* to) {
  using Staged = typename Dot::Staged;
  const hn::ScalableTag<Staged> tag;
  const auto staged = hn::Set(tag, static_cast<Staged>(value + Dot::kStagedOffset));
  for (int64_t i = 0; i < count; i += hn::MaxLanes(tag)) {
    StoreUpTo(staged, tag, static_cast<Staged*>(to) + i, count - i);
  }
}

template <class Dot>
void SumPanel(const int8_t* weights, int64_t depth, int32_t* sums) {
  const IntVec ones = hn::BitCast(kI32, hn::Set(hn::ScalableTag<typename Dot::Staged>(), 1));
  for (int lane = 0; lane < kPanel; lane += kLanes) {
    IntVec sum = hn::Zero(kI32);
    IntVec rest = hn::Zero(kI32);
    for (int64_t k = 0; k < depth; k += Dot::kGroup) {
      Dot::Multiply(ones, Dot::LoadWeights(weights + k * kPanel + lane * Dot::kGroup), sum, rest);
    }
    hn::StoreU(Dot::Total(sum, rest), kI32, sums + lane);
  }
}

// The parts of an int8 panel. See packing.h.
HWY_INLINE IntVec ColumnSums(const std::byte* panel, int half) {
  return hn::LoadU(kI32, reinterpret_cast<const int32_t*>(panel) + half * kLanes);
}
HWY_INLINE const int8_t* PanelWeights(const std::byte* panel) {
  return reinterpret_cast<const int8_t*>(panel) + kPanel * sizeof(int32_t);
}

// What a panel's sums start from: the bias, less what the input's zero point will add.
template <class Dot>
HWY_INLINE void StartSums(const std::byte* panel, const void* bias, int64_t column, int64_t columns,
                          int32_t zero_point, IntVec (&starts)[2]) {
  LoadPanel(kI32, static_cast<const int32_t*>(bias), column, columns, starts);
  const IntVec staged_zero = hn::Set(kI32, zero_point + Dot::kStagedOffset);
  FL_UNROLL
  for (int half = 0; half < 2; ++half) {
    starts[half] = hn::Sub(starts[half], hn::Mul(staged_zero, ColumnSums(panel, half)));
  }
}

}  // namespace flatlite::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
