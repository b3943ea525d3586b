#include "targets/gpu/accelerator.h"

#include <algorithm>

#include "graph/compose/matching.h"
#include "targets/equivalents.h"
#include "targets/gpu/workarounds.h"

namespace flatlite::gpu {
namespace {

// As of LiteRT 2.4. It computes an int8 file in float. Legalize composes what is missing here.
KernelTable Kernels() {
  using namespace kernel_words;  // NOLINT(google-build-using-namespace)
  constexpr TypeSet kNumbers = kF32 | kI32 | kI8And16 | kU8 | kU32;
  // clang-format off
  return TableOf({
      // Operators, then {types, highest rank, quantized types}.
      {{"abs", "neg", "sign", "sin", "cos", "exp", "log", "sqrt", "rsqrt", "square", "floor", "ceil",
        "round", "logistic", "tanh", "elu", "gelu", "gelu_tanh", "hard_swish", "add", "sub", "mul",
        "div", "floor_div", "floor_mod", "pow", "maximum", "minimum", "squared_difference", "atan2",
        "right_shift"}, {kNumbers, 4, kI8}},
      {{"equal", "not_equal", "less", "less_equal", "greater", "greater_equal", "logical_and",
        "logical_or", "logical_not", "cast", "reshape", "transpose", "concat", "unpack", "slice",
        "pack", "pad", "mirror_pad", "reverse", "strided_slice", "gather",
        "select", "cumsum", "dynamic_update_slice", "space_to_depth", "depth_to_space", "bitcast"},
       {kNumbers | kBool, 4, kI8}},
      {{"sum", "mean", "reduce_prod", "reduce_max", "reduce_min", "arg_max"}, {kF32 | kI32, 4, kI8}},
      {{"reduce_all", "reduce_any"}, {kBool, 4}},
      {{"clamp", "leaky_relu", "batch_matmul"}, {kF32, 4, kI8}},
      {{"conv2d", "depthwise_conv2d", "transpose_conv2d", "fully_connected", "max_pool2d",
        "average_pool2d", "resize_bilinear", "resize_nearest", "softmax", "prelu", "top_k", "split", "split_v",
        "one_hot"}, {kF32, 4, kI8}},
      {{"embedding_lookup"}, {kAnyType, 2, kAnyType}},
      {{"quantize", "dequantize"}, {kF32 | TypeBit(DType::kF16), 4, kI8 | kU8}},
  });
  // clang-format on
}

std::string_view Obstacle(const Node& node) {
  const Op& op = node.op();
  const auto is_wide = [](const Value* value) { return value->dtype() == DType::kI64; };
  if (std::ranges::any_of(node.inputs(), is_wide) || std::ranges::any_of(node.outputs(), is_wide)) {
    return "it has no int64";
  }
  if (!node.outputs().empty() && node.output()->dtype() == DType::kI16 && TouchesQuantized(node)) {
    return "it has no quantized int16";
  }
  const bool takes_computed = op.Is<ops::Gather>() || op.Is<ops::Select>() ||
                              op.Is<ops::EmbeddingLookup>() || op.Is<ops::OneHot>() ||
                              op.Is<ops::DynamicUpdateSlice>() ||
                              op.traits().scale == Scale::kWeighted;
  if (!takes_computed && !HasConstantParameters(node)) {
    return "it needs the axes and sizes to be constants";
  }
  if (op.Is<ops::Gather>() && node.input(1)->rank() != 1) return "it gathers only by a vector";
  if (op.Is<ops::Pad>() || op.Is<ops::MirrorPad>()) {
    if (node.input(0)->rank() < 3) return "it pads only images";
    if (node.input_count() > 2 && !IsWeight(node.input(2))) return "it pads only with a constant";
  }
  if (const auto* binary = node.As<ops::Binary>(); binary && node.input(0) == node.input(1)) {
    const bool doubles = binary->kind == ops::Binary::kAdd || binary->kind == ops::Binary::kMul;
    if (!doubles) return "it takes no value as both operands";
  }
  if (const auto* slice = node.As<ops::StridedSlice>()) {
    const Ints steps = node.input(3)->Numbers().value_or(Ints());
    const bool reverses = std::ranges::any_of(steps, [](int64_t step) { return step < 0; });
    if (reverses || (slice->shrink_mask | slice->new_axis_mask | slice->ellipsis_mask) != 0) {
      return "it slices only forwards, and keeps every axis";
    }
  }
  if (op.Is<ops::BatchMatMul>() && (!IsWeight(node.input(1)) || node.input(1)->rank() > 2) &&
      !HaveSameBatches(*node.input(0), *node.input(1))) {
    return "it broadcasts no batch of matrices";
  }
  return "";
}

std::vector<Workaround> Workarounds() {
  return {
      {"slice_forwards", "STRIDED_SLICE neither reverses nor drops an axis",
       ForOperator(SliceForwards)},
      {"gather_by_slicing", "A slice needs no indices", ForOperator(GatherBySlicing)},
      {"gather_by_vector", "GATHER takes a vector of int32", ForOperator(GatherByVector)},
      {"scale_ahead_of_softmax", "SOFTMAX has no temperature", ForOperator(ScaleAheadOfSoftmax)},
      {"mirror_by_joining", "MIRROR_PAD never repeats the edge", ForOperator(MirrorByJoining)},
      {"broadcast_choices", "SELECT_V2 broadcasts only scalars", ForOperator(BroadcastChoices)},
      {"pad_as_image", "It pads only images", PadAsImage},
      {"join_scalars", "PACK takes no scalars", ForOperator(JoinScalars)},
  };
}

}  // namespace

const Target& Accelerator() {
  static const Target target{.name = "the GPU",
                             .kernels = Kernels(),
                             .widens_weights = true,
                             .obstacle = Obstacle,
                             .workarounds = Workarounds()};
  return target;
}

}  // namespace flatlite::gpu
