// Compiles simd/ once for each instruction set, and finds those that the processor has.
// Highway's own dispatch would need its library; its headers do not.

// Highway 1.2, which brought this header, has int8 dot products and targets that offer them.
#if __has_include("hwy/abort.h")
#define FL_SIMD_TARGETS (HWY_SSE4 | HWY_AVX2 | HWY_AVX3 | HWY_NEON_WITHOUT_AES | FL_DOT_TARGETS)
#define FL_DOT_TARGETS (HWY_AVX3_DL | HWY_NEON_BF16)
#define HWY_WANT_AVX3_DL
#else
#define FL_SIMD_TARGETS (HWY_SSE4 | HWY_AVX2 | HWY_AVX3 | HWY_NEON)
#define FL_DOT_TARGETS 0
#endif
#define HWY_DISABLED_TARGETS (~(FL_SIMD_TARGETS | HWY_EMU128 | HWY_SCALAR))
#define HWY_DISABLE_PCLMUL_AES
#define HWY_DISABLE_F16C

#include <vector>

#include "runtime/kernels/fast/routines.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/fast/targets.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

#if HWY_TARGET & FL_SIMD_TARGETS
#include "runtime/kernels/fast/simd/binary-inl.h"
#include "runtime/kernels/fast/simd/conversion-inl.h"
#include "runtime/kernels/fast/simd/depthwise-inl.h"
#include "runtime/kernels/fast/simd/product-inl.h"
#include "runtime/kernels/fast/simd/reduction-inl.h"
#include "runtime/kernels/fast/simd/resize-inl.h"
#include "runtime/kernels/fast/simd/transpose-inl.h"
#include "runtime/kernels/fast/simd/unary-inl.h"

namespace flatlite::fast::HWY_NAMESPACE {

constexpr Routines RoutinesNamed(std::string_view name) {
  return {
      .name = name,
      .panel_width = kPanel,
      .depth_group = kDepthGroup,
      .staged_size = sizeof(Staged),
      .stage_int8 = StageInt8,
      .fill_staged = FillStaged,
      .sum_panel = SumPanel,
      .product_float = ProductFloat,
      .product_int8 = IntegerProduct<int8_t>,
      .product_int32 = IntegerProduct<int32_t>,
      .product_hybrid = ProductHybrid,
      .depthwise_float = DepthwiseFloat,
      .depthwise_int8 = DepthwiseInt8,
      .dequantize = DequantizeInt8,
      .quantize = QuantizeInt8,
      .quantize_block = QuantizeBlock,
      .rescale = RescaleToInt8,
      .find_float_map = FindFloatMap,
      .clamp = ClampFloats,
      .leaky_relu = LeakyReluFloats,
      .look_up = LookUp,
      .find_float_plane = FindFloatPlane,
      .add_int8 = CombineAddends<ops::Binary::kAdd>,
      .subtract_int8 = CombineAddends<ops::Binary::kSub>,
      .squared_difference_int8 = CombineAddends<ops::Binary::kSquaredDifference>,
      .multiply_int8 = MultiplyInt8,
      .fold_patch = FoldPatch,
      .fold_rows = FoldRows,
      .max_patch_int8 = MaxPatchInt8,
      .sum_patch_int8 = SumPatchInt8,
      .sum_rows_int8 = SumRowsInt8,
      .softmax = SoftmaxFloats,
      .exponentials_int8 = ExponentialsInt8,
      .bilinear_float = BilinearFloat,
      .bilinear_int8 = BilinearInt8,
      .copy_rows = CopyRows,
      .transpose_bytes = TransposeElements<uint8_t>,
      .transpose_words = TransposeElements<uint32_t>,
  };
}

}  // namespace flatlite::fast::HWY_NAMESPACE
#endif

#if HWY_ONCE

#if HWY_ARCH_ARM_A64 && HWY_OS_LINUX
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

namespace flatlite::fast {
namespace {

#define FL_OFFER(target, name, supported)                              \
  if (supported) {                                                     \
    static constexpr Routines kRoutines = target::RoutinesNamed(name); \
    found.push_back(&kRoutines);                                       \
  }

std::vector<const Routines*> FindRoutines() {
  std::vector<const Routines*> found;
#if HWY_ARCH_X86
#define FL_HAS(feature) (__builtin_cpu_supports(feature) != 0)
  __builtin_cpu_init();
  const bool sse4 = FL_HAS("sse4.2");
  const bool avx2 = sse4 && FL_HAS("avx2") && FL_HAS("fma") && FL_HAS("bmi") && FL_HAS("bmi2");
  [[maybe_unused]] const bool avx512 =
      avx2 && FL_HAS("avx512f") && FL_HAS("avx512vl") && FL_HAS("avx512dq") && FL_HAS("avx512bw");
#if HWY_TARGETS & FL_DOT_TARGETS
  FL_OFFER(N_AVX3_DL, "avx512_vnni",
           avx512 && FL_HAS("avx512vnni") && FL_HAS("avx512vbmi") && FL_HAS("avx512vbmi2") &&
               FL_HAS("avx512bitalg") && FL_HAS("avx512vpopcntdq") && FL_HAS("gfni"))
#endif
#if HWY_TARGETS & HWY_AVX3
  FL_OFFER(N_AVX3, "avx512", avx512)
#endif
#if HWY_TARGETS & HWY_AVX2
  FL_OFFER(N_AVX2, "avx2", avx2)
#endif
#if HWY_TARGETS & HWY_SSE4
  FL_OFFER(N_SSE4, "sse4", sse4)
#endif
#elif HWY_ARCH_ARM_A64
#if (HWY_TARGETS & FL_DOT_TARGETS) && HWY_OS_LINUX
  FL_OFFER(N_NEON_BF16, "neon_dot",
           (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) && (getauxval(AT_HWCAP2) & HWCAP2_BF16) &&
               (getauxval(AT_HWCAP2) & HWCAP2_I8MM))
#endif
#if HWY_TARGETS & HWY_NEON
  FL_OFFER(N_NEON, "neon", true)
#elif HWY_TARGETS & HWY_NEON_WITHOUT_AES
  FL_OFFER(N_NEON_WITHOUT_AES, "neon", true)
#endif
#endif
  return found;
}

}  // namespace

std::span<const Routines* const> AvailableRoutines() {
  static const auto* const available = new std::vector<const Routines*>(FindRoutines());
  return *available;
}

}  // namespace flatlite::fast
#endif
