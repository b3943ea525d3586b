#include "targets/litert/xnnpack.h"

#include <algorithm>

#include "graph/compose/matching.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"

namespace flatlite::litert {
namespace {

// As of LiteRT 2.4.
KernelTable XnnpackKernels() {
  using namespace kernel_words;  // NOLINT(google-build-using-namespace)
  // clang-format off
  return TableOf({
      // Operators, then {types, highest rank, quantized types}.
      {{"abs", "neg", "ceil", "floor", "round", "sin", "cos", "exp", "log", "sqrt", "rsqrt",
        "square", "gelu", "gelu_tanh", "hard_swish", "clamp", "softmax", "average_pool2d", "div",
        "maximum", "minimum", "prelu", "squared_difference"}, {kF32, 6}},
      {{"elu", "logistic", "tanh", "leaky_relu", "add", "sub", "mul", "sum", "mean", "reduce_max",
        "reduce_min", "conv2d", "depthwise_conv2d", "transpose_conv2d", "fully_connected",
        "max_pool2d", "resize_bilinear", "reshape", "expand_dims", "transpose",
        "concat", "split", "pad", "slice", "strided_slice", "space_to_depth", "depth_to_space"},
       {kF32, 6, kI8}},
      {{"batch_matmul"},
       {.types = kF32, .max_rank = 6, .quantized = kI8, .needs_symmetric_factor = true}},
      {{"quantize", "dequantize"}, {kF32 | TypeBit(DType::kF16), 6, kI8 | kU8}},
      {{"var_handle", "read_variable", "assign_variable"}, {kF32 | TypeBit(DType::kHandle)}},
  });
  // clang-format on
}

std::string_view XnnpackObstacle(const Node& node) {
  const auto* dense = node.As<ops::FullyConnected>();
  if (dense == nullptr && !HasConstantParameters(node)) {
    return "it needs the axes, sizes or weights to be constants";
  }
  if (node.op().Is<ops::Quantize>()) {
    const DType from = node.input(0)->dtype();
    const DType to = node.output()->dtype();
    if (to == DType::kI16 || (from != DType::kF32 && from != to)) return "it lacks this conversion";
  }
  if (node.op().Is<ops::BatchMatMul>() && node.input(1)->quantization() != nullptr &&
      node.input(1)->quantization()->zero_point() != 0) {
    return "its second factor may have no zero point";
  }
  if (node.op().Is<ops::Pad>() && node.input_count() > 2) return "it pads only with zeros";
  if (const auto* softmax = node.As<ops::Softmax>(); softmax != nullptr && softmax->beta != 1) {
    return "its softmax has no temperature";
  }
  if (const auto* slice = node.As<ops::StridedSlice>()) {
    const bool changes_axes = slice->shrink_mask != 0 || slice->new_axis_mask != 0;
    if (changes_axes || slice->ellipsis_mask != 0 || SplatOf(node.input(3)) != 1) {
      return "it slices only in steps of 1, and keeps every axis";
    }
  }
  if (node.op().Is<ops::DepthwiseConv2D>() && IsFloat32(node.input(0)) &&
      node.input(1)->quantization() != nullptr) {
    return "it has no hybrid depthwise convolution";
  }
  return "";
}

}  // namespace

Target Xnnpack() {
  return {.name = "XNNPACK",
          .kernels = XnnpackKernels(),
          .widens_weights = true,
          .obstacle = XnnpackObstacle};
}

}  // namespace flatlite::litert
