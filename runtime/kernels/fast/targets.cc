// Compiles simd/ once for each instruction set, and finds those that the processor has.
// Highway's own dispatch would need its library; its headers do not.

// So would its assertions, which it turns on in debug and sanitizer builds.
#define HWY_IS_DEBUG_BUILD 0

#include "runtime/kernels/fast/simd/targets.h"

#include <vector>

#include "runtime/kernels/fast/routines.h"
#include "support/processor.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/fast/targets.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

#if HWY_TARGET & FL_SIMD_TARGETS
#include "runtime/kernels/fast/simd/amx-inl.h"
#include "runtime/kernels/fast/simd/binary-inl.h"
#include "runtime/kernels/fast/simd/conversion-inl.h"
#include "runtime/kernels/fast/simd/depthwise-inl.h"
#include "runtime/kernels/fast/simd/depthwise_direct-inl.h"
#include "runtime/kernels/fast/simd/int4-inl.h"
#include "runtime/kernels/fast/simd/product-inl.h"
#include "runtime/kernels/fast/simd/reduction-inl.h"
#include "runtime/kernels/fast/simd/resize-inl.h"
#include "runtime/kernels/fast/simd/sparse-inl.h"
#include "runtime/kernels/fast/simd/transpose-inl.h"
#include "runtime/kernels/fast/simd/unary-inl.h"
#include "runtime/kernels/fast/simd/winograd-inl.h"
#include "runtime/kernels/fast/simd/winograd_int8-inl.h"

namespace flatlite::fast::HWY_NAMESPACE {

template <class Dot>
constexpr Routines RoutinesNamed(std::string_view name) {
  return {
      .name = name,
      .panel_width = kPanel,
      .depth_group = Dot::kGroup,
      .staged_size = sizeof(typename Dot::Staged),
      .stage_int8 = StageInt8<Dot>,
      .fill_staged = FillStaged<Dot>,
      .sum_panel = SumPanel<Dot>,
      .product_float = ProductFloat,
      .product_sparse = HWY_TARGET == HWY_AVX2 ? ProductSparse : nullptr,
      .product_int8 = IntegerProduct<VectorSums<Dot>, int8_t>,
      .product_int32 = IntegerProduct<VectorSums<Dot>, int32_t>,
      .product_hybrid = ProductHybrid<VectorSums<Dot>>,
      .product_int4 = ProductInt4<Dot>,
      .winograd_filter = WinogradFilter,
      .winograd_input = WinogradInput,
      .winograd_output = WinogradOutput,
      .winograd_filter_int8 = WinogradFilterInt8,
      .winograd_input_int8 = WinogradInputInt8,
      .product_pairs = ProductPairs,
      .winograd_output_int8 = WinogradOutputInt8,
      .depthwise_float = DepthwiseFloat,
      .depthwise_int8 = DepthwiseInt8,
      .depthwise_int16 = DepthwiseInt16,
      .find_direct_depthwise = FindDirectDepthwise,
      .dequantize = DequantizeInt8,
      .quantize = QuantizeInt8,
      .quantize_block = QuantizeBlock,
      .rescale = RescaleToInt8,
      .find_float_map = FindFloatMap,
      .clamp = ClampFloats,
      .leaky_relu = LeakyReluFloats,
      .look_up = LookUp,
      .find_float_plane = FindFloatPlane,
      .add_int8 = EstimateAddends<ops::Binary::kAdd>,
      .subtract_int8 = EstimateAddends<ops::Binary::kSub>,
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

constexpr Routines PlainRoutines(std::string_view name) { return RoutinesNamed<PairDot>(name); }

#if FL_HAVE_QUAD_DOT
constexpr Routines DotRoutines(std::string_view name) {
  Routines routines = RoutinesNamed<QuadDot>(name);
  routines.stage_quads = StageQuads;
  routines.depthwise_quads = DepthwiseQuads;
  return routines;
}
#endif

#if HWY_TARGET == HWY_AVX3
constexpr Routines DotAndPermuteRoutines(std::string_view name) {
  Routines routines = DotRoutines(name);
  routines.look_up = LookUpByPermuting;
  return routines;
}

constexpr Routines AmxRoutines(std::string_view name) {
  Routines routines = DotAndPermuteRoutines(name);
#ifdef FL_HAVE_AMX
  using Vectors = VectorSums<QuadDot>;
  routines.has_amx = true;
  routines.product_int8 =
      InTilesOrVectors<IntegerProduct<AmxSums, int8_t>, IntegerProduct<Vectors, int8_t>>;
  routines.product_int32 =
      InTilesOrVectors<IntegerProduct<AmxSums, int32_t>, IntegerProduct<Vectors, int32_t>>;
  routines.product_hybrid = InTilesOrVectors<ProductHybrid<AmxSums>, ProductHybrid<Vectors>>;
#endif
  return routines;
}
#endif

}  // namespace flatlite::fast::HWY_NAMESPACE
#endif

#if HWY_ONCE

namespace flatlite::fast {
namespace {

#define FL_OFFER(routines, supported)               \
  if (supported) {                                  \
    static constexpr Routines kRoutines = routines; \
    found.push_back(&kRoutines);                    \
  }

std::vector<const Routines*> FindRoutines() {
  std::vector<const Routines*> found;
  [[maybe_unused]] const ProcessorFeatures has = FindProcessorFeatures();
#if HWY_ARCH_X86
#if HWY_TARGETS & HWY_AVX3
  FL_OFFER(N_AVX3::AmxRoutines("amx"), has.amx)
  FL_OFFER(N_AVX3::DotAndPermuteRoutines("avx512_vnni_vbmi"), has.avx512_vbmi)
  FL_OFFER(N_AVX3::DotRoutines("avx512_vnni"), has.avx512_vnni)
  FL_OFFER(N_AVX3::PlainRoutines("avx512"), has.avx512)
#endif
#if HWY_TARGETS & HWY_AVX2
  FL_OFFER(N_AVX2::DotRoutines("avx_vnni"), has.avx_vnni)
  FL_OFFER(N_AVX2::PlainRoutines("avx2"), has.avx2)
#endif
#if HWY_TARGETS & HWY_SSE4
  FL_OFFER(N_SSE4::PlainRoutines("sse4"), has.sse4)
#endif
#elif HWY_ARCH_ARM_A64 && (HWY_TARGETS & FL_SIMD_TARGETS)
#if HWY_TARGETS & HWY_NEON
  namespace neon = N_NEON;
#else
  namespace neon = N_NEON_WITHOUT_AES;
#endif
  FL_OFFER(neon::DotRoutines("neon_dot"), has.neon_dot)
  FL_OFFER(neon::PlainRoutines("neon"), true)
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
