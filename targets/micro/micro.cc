#include "targets/micro/micro.h"

#include "targets/integer_arithmetic.h"
#include "targets/litert/workarounds.h"
#include "targets/micro/arena.h"
#include "targets/micro/workarounds.h"

namespace flatlite {
namespace micro {
namespace {

// Measured, one operator at a time.
KernelTable Kernels() {
  using namespace kernel_words;  // NOLINT(google-build-using-namespace)
  // clang-format off
  return TableOf({
      // Operators, then {types, highest rank, quantized types}.
      {{"neg", "exp", "log", "sin", "cos", "sqrt", "square", "floor", "ceil", "round"}, {kF32, 6}},
      {{"abs", "rsqrt", "logistic", "tanh", "clamp", "leaky_relu", "softmax"}, {kF32, 6, kI8And16}},
      {{"elu", "hard_swish", "log_softmax"}, {kF32, 6, kI8}},
      {{"logical_not"}, {kBool, 6}},
      {{"zeros_like"}, {kWide, 6}},
      {{"cast"}, {kUpTo32 | kBool | kU32}},

      {{"add", "sub", "mul"}, {kF32 | kI32, 5, kI8And16}},
      {{"div"}, {kF32 | kI32, 5}},
      {{"floor_div", "floor_mod"}, {kF32, 4}},
      {{"maximum", "minimum"}, {kWide, 5, kI8And16}},
      {{"squared_difference"}, {kF32 | kI32, 4, kI8}},
      {{"prelu", "l2_normalize"}, {kF32, 4, kI8}},
      {{"equal", "not_equal"}, {kWide | kBool, 4, kI8}},
      {{"less", "less_equal", "greater", "greater_equal"}, {kWide, 4, kI8}},
      {{"logical_and", "logical_or"}, {kBool, 4}},
      {{"select", "sum", "mean"}, {kF32, 5, kI8And16}},

      {{"reduce_max", "reduce_min"}, {kF32, 5, kI8}},
      {{"reduce_all"}, {kBool, 5}},
      {{"arg_max", "arg_min"}, {kF32 | kI8, kAnyRank, kI8}},
      {{"cumsum", "l2_pool2d"}, {kF32}},

      {{"shape", "reshape", "expand_dims", "squeeze"}, {~kText, kAnyRank, kI8And16}},
      {{"broadcast_to"}, {~kText, 5, kI8And16}},
      {{"transpose"}, {kF32 | kI8And16, 5, kI8And16}},
      {{"concat"}, {kUpTo32 | kI64 | kBool, 5, kI8And16}},
      {{"pack"}, {kUpTo32 | kI64, kAnyRank, kI8And16}},
      {{"unpack", "split", "split_v"}, {kUpTo32, kAnyRank, kI8And16}},
      {{"pad"}, {kUpTo32, 5, kI8And16}},
      {{"reverse"}, {kUpTo32 | kI64 | kU8 | kBool, 6, kI8And16}},
      {{"mirror_pad", "space_to_depth", "depth_to_space", "gather", "gather_nd"},
       {kF32 | kI8, kAnyRank, kI8}},
      {{"space_to_batch", "batch_to_space"}, {kF32 | kI8, 4, kI8}},
      {{"slice"}, {kUpTo32 | kBool, 5, kI8And16}},
      {{"strided_slice"}, {kUpTo32 | kBool, 4, kI8And16}},
      {{"dynamic_update_slice"}, {kUpTo32, 6}},

      {{"conv2d", "depthwise_conv2d", "fully_connected"}, {kF32, 6, kI8And16}},
      {{"batch_matmul"}, {kF32, 5, kI8And16}},
      {{"transpose_conv2d", "max_pool2d", "average_pool2d"}, {kF32, kAnyRank, kI8And16}},
      {{"resize_bilinear"}, {kF32, kAnyRank, kI8}},
      {{"resize_nearest"}, {kF32 | kI8And16, kAnyRank, kI8And16}},

      {{"if", "while", "call_once", "var_handle", "read_variable", "assign_variable", "quantize",
        "dequantize", "embedding_lookup"}, {kAnyType, kAnyRank, kAnyType}},
      {{"fake_quant", "broadcast_shapes"}, {kAnyType}},
  });
  // clang-format on
}

std::string_view QuantizedFault(const Node& node, DType dtype, float magnitude) {
  // Under about this, their fixed-point routines shift by a negative count.
  constexpr float kSmallestMagnitude = 1e-6F;
  const std::string_view name = node.op().name();
  if ((name == "tanh" || name == "logistic") && magnitude != 0 &&
      !(magnitude >= kSmallestMagnitude)) {
    return "its numbers are too small for TFLite Micro's kernel";
  }
  return ReferenceKernelFault(node, dtype, magnitude);
}

// Its kernels descend from LiteRT's, so it takes the precautions that cost it little.
constexpr std::string_view kAsInLiteRt = "As in LiteRT";

std::vector<Workaround> Workarounds() {
  return {
      {"clamp_by_bounds", "It has no RELU_N1_TO_1", ForOperator(ClampByBounds)},
      {"pad_ahead_of_space_to_batch", "SPACE_TO_BATCH_ND leaves its padding unwritten",
       ForOperator(PadAheadOfSpaceToBatch)},
      {"cast_index_of_extreme", "ARG_MAX and ARG_MIN give only int32",
       ForOperator(CastIndexOfExtreme)},
      {"concat_in_groups", "CONCATENATION takes at most ten operands", ForOperator(ConcatInGroups)},
      {"slice_within_axis", kAsInLiteRt, ForOperator(litert::SliceWithinAxis)},
      {"broadcast_for_kernel", kAsInLiteRt, ForOperator(litert::BroadcastForKernel)},
      {"sort_reduced_axes", kAsInLiteRt, ForOperator(litert::SortReducedAxes)},
      {"mean_by_dividing", kAsInLiteRt, ForOperator(litert::MeanByDividing)},
      {"reverse_one_axis_at_a_time", kAsInLiteRt, ForOperator(litert::ReverseOneAxisAtATime)},
  };
}

std::vector<LateWorkaround> LateWorkarounds() {
  return {
      {"rescale_ahead_of_relu6", "RELU6 takes the result's scale to be the operand's",
       RescaleAheadOfRelu6},
      {"copy_around_control_flow", kAsInLiteRt, litert::CopyAroundControlFlow},
      {"separate_shared_buffers", kAsInLiteRt, litert::SeparateSharedBuffers},
  };
}

}  // namespace
}  // namespace micro

const Target& MicroTarget() {
  static const Target target{.name = "TFLite Micro",
                             .kernels = micro::Kernels(),
                             .needs_static_shapes = true,
                             .runs_only_first_signature = true,
                             .quantized_fault = micro::QuantizedFault,
                             .workarounds = micro::Workarounds(),
                             .late_workarounds = micro::LateWorkarounds(),
                             .plan_arena = micro::PlanWholeArena};
  return target;
}

}  // namespace flatlite
