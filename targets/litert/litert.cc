#include "targets/litert/litert.h"

#include "targets/gpu/faults.h"
#include "targets/integer_arithmetic.h"
#include "targets/litert/workarounds.h"
#include "targets/litert/xnnpack.h"

namespace flatlite {
namespace litert {
namespace {

// Measured, one operator at a time: what gives the right numbers in both TensorFlow 2.19.1 and
// LiteRT 2.4, with XNNPACK and without. XNNPACK fails above rank 6 rather than decline.
KernelTable Kernels() {
  using namespace kernel_words;  // NOLINT(google-build-using-namespace)
  constexpr TypeSet kBytes = kWide | kI8 | kU8;
  constexpr TypeSet kPlain = kBytes | kI16;
  // clang-format off
  KernelTable table = TableOf({
      // Operators, then {types, highest rank, quantized types}.
      {{"abs"}, {kF32 | kI32, 6, kI8And16}},
      {{"neg"}, {kWide, 6}},
      {{"sign"}, {kF32 | kI32, 6}},
      {{"sin", "cos", "sqrt", "square", "floor", "ceil", "round", "atan2"}, {kF32, 6}},
      {{"exp", "log", "rsqrt", "logistic", "tanh", "clamp", "leaky_relu", "softmax"},
       {kF32, 6, kI8And16}},
      {{"elu", "gelu", "gelu_tanh", "log_softmax"}, {kF32, 6, kI8}},
      // XNNPACK lacks it in int8, so each one would cut its graph in two around a scalar kernel.
      {{"hard_swish"}, {.types = kF32, .max_rank = 6, .quantized = kI8, .is_slow_quantized = true}},
      {{"logical_not", "reduce_all", "reduce_any"}, {kBool}},
      {{"zeros_like", "bucketize", "cumsum", "range"}, {kWide}},
      {{"cast"}, {~TypeBit(DType::kU64)}},

      // ADD_N is left out: it has no int8 kernel, and XNNPACK declines it.
      {{"add", "sub", "mul"}, {kWide, 6, kI8And16}},
      {{"div"}, {kF32 | kI32, 5}},
      {{"floor_div", "pow"}, {kF32 | kI32, 4}},
      {{"floor_mod"}, {kWide, 4}},
      {{"maximum", "minimum"}, {kPlain, 5, kI8And16}},
      {{"squared_difference"}, {kF32 | kI32, 4, kI8}},
      {{"prelu", "l2_normalize"}, {kF32, 4, kI8}},
      {{"equal", "not_equal"}, {kWide | kBool | kText, 4, kI8}},
      {{"less", "less_equal", "greater", "greater_equal"}, {kWide, 4, kI8}},
      {{"logical_and", "logical_or"}, {kBool, 4}},
      {{"bitwise_xor", "right_shift"}, {kI8And16 | kU8 | TypeBit(DType::kU16) | kI32 | kU32, 4}},
      {{"select"}, {kPlain | kBool | kU32, 5, kI8And16}},
      {{"select_rows"}, {kPlain | kBool | kU32, kAnyRank, kI8And16}},

      {{"sum", "mean", "reduce_prod", "reduce_max", "reduce_min"}, {kWide, 6, kI8And16}},
      {{"arg_max", "arg_min"}, {kF32 | kI32 | kI8 | kU8 | kBool, kAnyRank, kI8}},
      {{"top_k"}, {kPlain, kAnyRank, kI8And16}},
      {{"unique", "matrix_diag", "matrix_set_diag"}, {kPlain}},
      {{"segment_sum", "unsorted_segment_sum", "unsorted_segment_prod", "unsorted_segment_max",
        "unsorted_segment_min"}, {kF32 | kI32}},

      {{"shape", "rank", "reshape", "expand_dims", "squeeze"}, {kAnyType, kAnyRank, kI8And16}},
      {{"broadcast_to"}, {~kText, kAnyRank, kI8And16}},
      {{"fill"}, {kWide | kI8And16 | kBool | kText, kAnyRank, kI8And16}},
      {{"transpose"}, {kPlain | kBool, 6, kI8And16}},
      {{"concat"}, {kPlain | kBool | kU32, 6, kI8And16}},
      {{"pack"}, {kPlain | kU32, kAnyRank, kI8And16}},
      {{"unpack"}, {kUpTo32 | kU8 | kBool, kAnyRank, kI8And16}},
      {{"split"}, {kPlain, 6, kI8And16}},
      {{"split_v", "mirror_pad"}, {kPlain, kAnyRank, kI8And16}},
      {{"pad"}, {kPlain, 5, kI8And16}},
      {{"tile"}, {kBytes | kBool | kText, kAnyRank, kI8}},
      {{"reverse"}, {kPlain | kBool, kAnyRank, kI8And16}},
      {{"reverse_sequence"}, {kWide | kU8 | kI16}},
      {{"space_to_depth", "depth_to_space"}, {kBytes, kAnyRank, kI8}},
      {{"space_to_batch", "batch_to_space"}, {kPlain, 4, kI8And16}},
      {{"slice", "strided_slice"}, {kPlain | kBool | kU32 | kText, 5, kI8And16}},
      {{"gather", "gather_nd"},
       {.types = kPlain | kBool | kText, .quantized = kI8And16, .int64_indices = kSecond}},
      {{"scatter_nd"}, {kBytes | kBool}},
      {{"dynamic_update_slice"}, {kWide | kI8 | kBool, kAnyRank, kI8}},
      {{"one_hot"}, {.types = kBytes | kBool, .int64_indices = kFirst}},
      {{"where"}, {kBytes | kBool | kU32}},
      {{"sparse_to_dense"}, {kBytes, 4}},

      {{"conv2d", "depthwise_conv2d", "fully_connected"}, {kF32, 6, kI8And16}},
      {{"batch_matmul"}, {kF32, 5, kI8And16}},
      {{"transpose_conv2d", "max_pool2d", "average_pool2d", "resize_bilinear"},
       {kF32, kAnyRank, kI8And16}},
      {{"conv3d", "transpose_conv3d", "l2_pool2d", "local_response_norm", "rfft2d"}, {kF32}},
      {{"resize_nearest"}, {kF32 | kI8And16 | kU8, kAnyRank, kI8And16}},

      // Only other tools write these.
      {{"lstm", "svdf"}, {kF32, kAnyRank, kI8}},
      {{"detect_boxes"}, {kF32, kAnyRank, kU8}},
      {{"softmax_to_int16"}, {kI8, kAnyRank, kI8 | kU8}},

      {{"if", "while", "call_once", "var_handle", "read_variable", "assign_variable", "quantize",
        "dequantize", "embedding_lookup", "bitcast"}, {kAnyType, kAnyRank, kAnyType}},
      {{"fake_quant", "broadcast_shapes", "real", "imag", "complex_abs", "non_max_suppression",
        "random_uniform", "random_normal", "multinomial", "hash_table", "table_find",
        "table_import", "table_size"}, {kAnyType}},
  });
  // clang-format on
  // Older converters quantized to uint8, and their files may be given other shapes or a GPU.
  for (const std::string_view name :
       {"conv2d", "depthwise_conv2d", "transpose_conv2d", "fully_connected", "add", "sub", "mul",
        "mean", "average_pool2d", "max_pool2d", "resize_bilinear", "clamp", "prelu", "hard_swish",
        "logistic", "tanh", "softmax", "l2_normalize"}) {
    table[name].quantized |= kU8;
  }
  return table;
}

std::vector<Workaround> Workarounds() {
  return {
      {"slice_within_axis",
       "XNNPACK takes an empty range for the whole axis, and fails on one that begins ahead of it",
       ForOperator(SliceWithinAxis)},
      {"add_idle_ellipsis",
       "XNNPACK gets such ranges wrong where only the run shows them, but declines an ellipsis",
       ForOperator(AddIdleEllipsis), HasIdleEllipsis},
      {"add_axis_for_ellipsis", "An ellipsis ahead of other entries takes one axis at least",
       ForOperator(AddAxisForEllipsis)},
      {"broadcast_for_kernel", "ATAN2 broadcasts nothing, and PRELU only its slope",
       ForOperator(BroadcastForKernel)},
      {"add_axes_ahead_of_lone_constant",
       "Quantized, XNNPACK takes a constant of one element for a scalar, and forgets its axes",
       ForOperator(AddAxesAheadOfLoneConstant)},
      {"sort_reduced_axes", "XNNPACK takes each axis once, and no empty list",
       ForOperator(SortReducedAxes)},
      {"mean_by_dividing",
       "XNNPACK multiplies by the count's reciprocal, so that the mean of 41 ones is below 1",
       ForOperator(MeanByDividing)},
      {"pad_empty_reduction", "XNNPACK in TensorFlow 2.19 gets a reduction of nothing wrong",
       ForOperator(PadEmptyReduction)},
      {"reverse_one_axis_at_a_time", "REVERSE_V2 takes one axis",
       ForOperator(ReverseOneAxisAtATime)},
      {"transpose_ahead_of_broadcast",
       "Some releases get BATCH_MATMUL wrong that transposes one operand and broadcasts the other",
       ForOperator(TransposeAheadOfBroadcast)},
      {"range_of_floats", "RANGE adds its step again and again, so that its rounding piles up",
       ForOperator(RangeOfFloats)},
      {"normalize_by_arithmetic", "Neither XNNPACK nor the GPU has L2_NORMALIZATION",
       ForOperator(NormalizeByArithmetic)},
      {"row_for_softmax", "The GPU takes a lone axis for the batch",
       ForOperator(gpu::RowForSoftmax)},
      {"rows_for_dense",
       "The GPU reads a dense layer's input by its last axis, and takes a lone axis for the batch",
       ForOperator(gpu::RowsForDense)},
      {"plain_running_sum", "The GPU ignores both options of CUMSUM",
       ForOperator(gpu::PlainRunningSum)},
      {"steep_leak_by_extreme", "The GPU's LEAKY_RELU needs a slope from 0 to 1",
       ForOperator(gpu::SteepLeakByExtreme)},
      {"average_by_dividing",
       "XNNPACK multiplies by the count's reciprocal, which a step function would show",
       ForOperator(AverageByDividing)},
      {"average_over_large_window",
       "XNNPACK miscounts some SAME windows that are larger than the image",
       ForOperator(AverageOverLargeWindow)},
      {"inverse_root_of_zero", "XNNPACK's inverse root of zero is NaN, not infinity",
       ForOperator(InverseRootOfZero)},
      {"pad_ahead_of_wide_stride",
       "XNNPACK misplaces a SAME window whose stride is larger than itself", PadAheadOfWideStride},
  };
}

std::vector<LateWorkaround> LateWorkarounds() {
  return {
      {"update_images", "Below four axes, the GPU writes an update to the first row",
       gpu::UpdateImages},
      {"copy_around_control_flow",
       "IF, WHILE and READ_VARIABLE lose results that repeat, move or change their size",
       CopyAroundControlFlow},
      {"reverse_across_channels", "The GPU reverses the last axis in whole vectors of four",
       Everywhere<gpu::ReverseAcrossChannels>},
      {"top_k_on_cpu", "The GPU's TOPK_V2 misses the last elements, and infinite ones",
       Everywhere<gpu::TopKOnCpu>},
      {"arg_max_on_cpu", "Among equals, the GPU's ARG_MAX does not give the first",
       Everywhere<gpu::ArgMaxOnCpu>},
      {"bitcast_on_cpu", "The GPU loses the new type in the operator behind a BITCAST",
       Everywhere<gpu::BitcastOnCpu>},
      {"round_to_half_on_cpu", "The GPU's CAST to float16 does not round",
       Everywhere<gpu::RoundToHalfOnCpu>},
      {"extreme_of_masked_on_cpu",
       "The GPU's REDUCE_MAX sticks at a first element that is infinite",
       Everywhere<gpu::ExtremeOfMaskedOnCpu>},
      {"pad_on_cpu", "The GPU cannot pad integers, or with infinity", Everywhere<gpu::PadOnCpu>},
      {"int16_on_cpu", "The GPU takes quantized int16 for plain integers",
       [](Model& model) {
         return RewriteEveryFunction(model, {"int16_on_cpu", nullptr, gpu::Int16OnCpu});
       }},
      {"pad_image", "The GPU pads three axes wrongly",
       [](Model& model) {
         return RewriteEveryFunction(model, {"pad_image", nullptr, gpu::PadImage});
       }},
      {"crop_behind_transposed",
       "The GPU works out a TRANSPOSE_CONV's padding from its input's size",
       Everywhere<gpu::CropBehindTransposed>},
      {"convolve_by_widened_weights",
       "The GPU fails on a dense layer behind DEQUANTIZE of int8 weights",
       Everywhere<gpu::ConvolveByWidenedWeights>},
      {"stride_ahead_of_pointwise",
       "The GPU ignores the stride of a 1x1 convolution whose weights are int8",
       Everywhere<gpu::StrideAheadOfPointwise>},
      {"pointwise_by_groups",
       "The GPU ignores the groups of a 1x1 convolution whose weights are int8",
       Everywhere<gpu::PointwiseByGroups>},
      {"store_grouped_filter_in_float",
       "Behind DEQUANTIZE of int8 weights, the GPU gets groups and depth multipliers wrong",
       [](Model& model) {
         return RewriteEveryFunction(
             model, {"store_grouped_filter_in_float", nullptr, gpu::StoreGroupedFilterInFloat});
       }},
      {"align_with_constant",
       "The GPU lays a constant operand along other axes than a computed one",
       Everywhere<gpu::AlignWithConstant>},
      {"align_condition", "The GPU adds no axes to the condition of SELECT_V2",
       Everywhere<gpu::AlignCondition>},
      {"copy_repeated_values", "The GPU loses a value that is two operands, or two ports",
       gpu::CopyRepeatedValues},
      {"prevent_fusions", "The GPU fuses neighbours where that changes or loses a result",
       gpu::PreventFusions},
      {"separate_shared_buffers",
       "An operator may write over a reshaped value that something else still reads",
       SeparateSharedBuffers},
  };
}

}  // namespace
}  // namespace litert

const Target& LiteRtTarget() {
  static const Target target{.name = "LiteRT",
                             .kernels = litert::Kernels(),
                             .widens_weights = true,
                             .has_releases = true,
                             .quantized_fault = ReferenceKernelFault,
                             .workarounds = litert::Workarounds(),
                             .late_workarounds = litert::LateWorkarounds(),
                             .accelerator = std::make_shared<Target>(litert::Xnnpack())};
  return target;
}

}  // namespace flatlite
