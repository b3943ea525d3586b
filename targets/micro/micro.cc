#include "targets/micro/micro.h"

#include "graph/ops/carried.h"
#include "graph/ops/opaque.h"
#include "targets/equivalents.h"
#include "targets/integer_arithmetic.h"
#include "targets/litert/workarounds.h"
#include "targets/micro/arena.h"
#include "targets/micro/workarounds.h"
#include "tflite/file_extras.h"

namespace flatlite {
namespace micro {
namespace {

// Measured, one operator at a time. Where CMSIS-NN's kernel takes fewer axes, the table has its
// limit.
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
      {{"maximum", "minimum"}, {kWide, 4, kI8And16}},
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
      {{"transpose"}, {kF32 | kI8And16, 4, kI8And16}},
      {{"concat"}, {kUpTo32 | kI64 | kBool, 5, kI8And16}},
      {{"pack"}, {kUpTo32 | kI64, kAnyRank, kI8And16}},
      {{"unpack", "split", "split_v"}, {kUpTo32, kAnyRank, kI8And16}},
      {{"pad"}, {kUpTo32, 4, kI8And16}},
      {{"reverse"}, {kUpTo32 | kI64 | kU8 | kBool, 6, kI8And16}},
      {{"mirror_pad", "space_to_depth", "depth_to_space", "gather", "gather_nd"},
       {kF32 | kI8, kAnyRank, kI8}},
      {{"space_to_batch", "batch_to_space"}, {kF32 | kI8, 4, kI8}},
      {{"slice"}, {kUpTo32 | kBool, 5, kI8And16}},
      {{"strided_slice"}, {kUpTo32 | kBool, 4, kI8And16}},
      {{"dynamic_update_slice"}, {kUpTo32, 6, kI8}},

      {{"conv2d", "depthwise_conv2d", "fully_connected", "batch_matmul"}, {kF32, 4, kI8And16}},
      {{"transpose_conv2d", "max_pool2d", "average_pool2d"}, {kF32, kAnyRank, kI8And16}},
      {{"resize_bilinear"}, {kF32, kAnyRank, kI8}},
      {{"resize_nearest"}, {kF32 | kI8And16, kAnyRank, kI8And16}},

      // Only other tools write these.
      {{"lstm", "svdf"}, {kF32, kAnyRank, kI8}},
      {{"detect_boxes"}, {kF32}},
      {{"softmax_to_int16"}, {kI8, kAnyRank, kI8}},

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

std::string_view RecurrentObstacle(const Node& node) {
  const auto is_levels = [](const Value* value) { return value->quantization() != nullptr; };
  if (!is_levels(node.input(0)) && std::ranges::any_of(node.inputs(), is_levels)) {
    return "it cannot compute in float from quantized weights";
  }
  const auto* lstm = MeaningOf(node).As<ops::Lstm>();
  if (lstm == nullptr) return "";
  // The input, and for each gate two weights and a bias.
  const bool is_plain = node.input_count() == 1 + 3 * ops::Lstm::kGateCount &&
                        lstm->PlaceOf(ops::Lstm::kInputWeights) >= 0;
  const OpaqueRecord& record =
      node.function().model().file_extras()->opaque_records[node.As<ops::Opaque>()->record];
  return is_plain && record.operands.size() == ops::Lstm::kPartCount &&
                 node.input(0)->rank() == 3 && lstm->activation.is_tanh
             ? ""
             : "its LSTM takes a sequence and 24 operands, and has tanh, all four gates and no "
               "peephole, projection or normalization";
}

std::string_view Obstacle(const Node& node) {
  if (node.As<ops::Opaque>() && ops::VariableTensorsOf(MeaningOf(node))) {
    return RecurrentObstacle(node);
  }
  const bool computes_bounds = node.op().Is<ops::StridedSlice>() && !HasConstantParameters(node);
  return computes_bounds
             ? "its strided_slice needs bounds that are known before the model runs; use tf.gather"
             : "";
}

// ESP-NN would use the first of several, and CMSIS-NN fails.
bool NeedsOneScale(const Node& node, DType activations) {
  return activations == DType::kI16 && node.op().Is<ops::FullyConnected>();
}

// Its kernels descend from LiteRT's own, and share these limits with them.
constexpr std::string_view kAsInLiteRt = "As in LiteRT";

std::vector<Workaround> Workarounds() {
  return {
      {"clamp_by_bounds", "It has no RELU_N1_TO_1", ForOperator(ClampByBounds)},
      {"pad_ahead_of_space_to_batch", "SPACE_TO_BATCH_ND leaves its padding unwritten",
       ForOperator(PadAheadOfSpaceToBatch)},
      {"cast_index_of_extreme", "ARG_MAX and ARG_MIN give only int32",
       ForOperator(CastIndexOfExtreme)},
      {"concat_in_groups", "CONCATENATION takes at most ten operands", ForOperator(ConcatInGroups)},
      {"convolve_by_groups", "In integers, CMSIS-NN gets groups wrong, and ESP-NN aborts",
       ForOperator(ConvolveByGroups)},
      {"broadcast_for_kernel", kAsInLiteRt, ForOperator(litert::BroadcastForKernel)},
      {"reverse_one_axis_at_a_time", kAsInLiteRt, ForOperator(litert::ReverseOneAxisAtATime)},
  };
}

std::vector<LateWorkaround> LateWorkarounds() {
  return {
      {"rescale_ahead_of_relu6", "RELU6 takes the result's scale to be the operand's",
       Everywhere<RescaleAheadOfRelu6>},
      {"activate_behind_int16_transposed",
       "CMSIS-NN drops the activation of an int16 TRANSPOSE_CONV",
       Everywhere<ActivateBehindInt16Transposed>},
      {"rows_for_one_scale", "CMSIS-NN aborts on an int8 dense layer with one scale and kept axes",
       Everywhere<RowsForOneScale>},
      {"widen_ahead_of_time", "DEQUANTIZE uses the first of several scales",
       Everywhere<WidenAheadOfTime>},
      {"initialize_after_reset", "Reset() zeroes the variables, and does not run CALL_ONCE again",
       InitializeAfterReset},
      {"copy_around_control_flow", kAsInLiteRt, litert::CopyAroundControlFlow},
      {"separate_shared_buffers", "Its files are also tried in LiteRT, which shares buffers",
       litert::SeparateSharedBuffers},
  };
}

}  // namespace
}  // namespace micro

const Target& MicroTarget() {
  static const Target target{.name = "TFLite Micro",
                             .kernels = micro::Kernels(),
                             .pins_batch_size = true,
                             .needs_static_shapes = true,
                             .runs_only_first_signature = true,
                             .loops = Loops::kSmall,
                             .obstacle = micro::Obstacle,
                             .quantized_fault = micro::QuantizedFault,
                             .needs_one_scale = micro::NeedsOneScale,
                             .workarounds = micro::Workarounds(),
                             .late_workarounds = micro::LateWorkarounds(),
                             .memory = MemoryModel{micro::PlanWholeArena, micro::DemandOf}};
  return target;
}

}  // namespace flatlite
