#include "targets/ethos_u/ethos_u.h"

#include <algorithm>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/compose/weighted.h"
#include "graph/compose/windows.h"
#include "graph/ops/signal.h"
#include "targets/equivalents.h"
#include "targets/micro/micro.h"

namespace flatlite {
namespace ethos_u {
namespace {

constexpr int64_t kWidestPaddedStride = 3;

// As of Vela 5.2. The table lists float too, since Legalize sees the graph before it is quantized.
KernelTable Kernels() {
  using namespace kernel_words;  // NOLINT(google-build-using-namespace)
  // clang-format off
  return TableOf({
      // Operators, then {types, highest rank, quantized types}.
      {{"abs", "neg", "square", "exp", "log", "rsqrt", "logistic", "tanh", "hard_swish", "clamp",
        "leaky_relu", "prelu", "add", "sub", "mul", "maximum", "minimum", "squared_difference",
        "softmax", "sum", "mean", "reduce_max", "reduce_min", "arg_max", "conv2d",
        "depthwise_conv2d", "transpose_conv2d", "fully_connected", "max_pool2d", "average_pool2d",
        "resize_bilinear", "resize_nearest", "concat", "pack", "unpack", "split", "split_v", "pad",
        "mirror_pad", "reverse", "slice", "strided_slice", "transpose"}, {kF32, 4, kI8And16}},
      {{"elu", "batch_matmul"}, {kF32, 4, kI8}},
      {{"reshape", "expand_dims", "squeeze", "quantize"}, {kF32, kAnyRank, kI8And16 | kU8}},
      // Composed, these would lose too much in integers.
      {{"log_softmax"}, {kF32}},
  });
  // clang-format on
}

bool HasWideStride(const Window& window) {
  return std::max(window.strides[0], window.strides[1]) > kWidestPaddedStride;
}

bool ReducesLastAxis(const Node& node) {
  const int rank = node.input(0)->rank();
  const Ints axes = AxesOf(node.input(1), rank).value_or(Ints());
  return std::ranges::count(axes, rank - 1) > 0;
}

std::string_view MeanObstacle(const Node& node) {
  constexpr int64_t kLongestAxis = 4095;
  const Value& x = *node.input(0);
  for (const int64_t axis : AxesOf(node.input(1), x.rank()).value_or(Ints())) {
    if (x.dim(axis).number() > kLongestAxis) return "it averages fewer than 4096 along an axis";
  }
  if (x.rank() == 4 && x.dim(0) != 1) return "it averages a batch of 1";
  const bool is_flat = x.rank() < 3 || x.dim(-1) == 1 || x.dim(-2) == 1 || x.dim(-3) == 1;
  return ReducesLastAxis(node) && !is_flat ? "it averages the last axis only of a matrix" : "";
}

std::string_view ResizeObstacle(const Node& node, const ops::Resize& op) {
  const Value& x = *node.input(0);
  if (x.dim(1) == 1 && x.dim(2) == 1) return "";
  const int64_t corner = op.align_corners ? 1 : 0;
  const bool only_doubles = op.kind == ops::Resize::kBilinear && op.half_pixel_centers;
  for (const int64_t factor : {1, 2, 4, 8}) {
    const auto scales = [&](int axis) {
      const int64_t from = x.dim(axis).number();
      const int64_t to = node.output()->dim(axis).number();
      return (from == 1 && to == 1) || to - corner == factor * (from - corner);
    };
    if (scales(1) && scales(2) && (factor <= 2 || !only_doubles)) return "";
  }
  return only_doubles ? "with half-pixel centres it only doubles" : "it enlarges only by 2, 4 or 8";
}

std::string_view WindowObstacle(const Node& node) {
  constexpr int64_t kLargestPaddedAverage = 8;
  if (const auto* pool = node.As<ops::Pool2D>(); pool && pool->window.padding == Padding::kSame) {
    if (HasWideStride(pool->window)) return "it pads only for strides up to 3";
    const bool is_large = std::max(pool->size[0], pool->size[1]) > kLargestPaddedAverage;
    if (pool->kind == ops::Pool2D::kAverage && is_large) return "a padded average spans 8 at most";
  }
  const std::optional<Weighted> layer = Weighted::Of(node);
  if (!layer || layer->kind == Weighted::kDense) return "";
  const Ints& strides = layer->window.strides;
  if (layer->kind == Weighted::kTransposed) {
    const bool is_line = layer->input()->dim(1) == 1 && layer->height == 1 && strides == Ints{1, 2};
    return strides == Ints{1, 1} || strides == Ints{2, 2} || is_line ? "" : "its stride is 1 or 2";
  }
  const bool is_plain =
      layer->kind == Weighted::kConvolution && layer->window.dilations == Ints{1, 1};
  return HasWideStride(layer->window) && !is_plain ? "its stride is 3 at most" : "";
}

std::string_view Obstacle(const Node& node) {
  constexpr int64_t kMostClasses = 127;
  const auto is_float = [](const Value* value) { return IsFloat32(value); };
  if (std::ranges::any_of(node.inputs(), is_float)) {
    return node.op().Is<ops::Quantize>() ? "it takes no float; use --io-type int8"
                                         : "it takes no float";
  }
  if (!node.op().Is<ops::FullyConnected>() && !HasConstantParameters(node)) {
    return "it needs the axes, sizes or weights to be constants";
  }
  if (const auto* reduce = node.As<ops::Reduce>(); reduce && reduce->kind == ops::Reduce::kMean) {
    return MeanObstacle(node);
  }
  if (const auto* resize = node.As<ops::Resize>()) return ResizeObstacle(node, *resize);
  if (node.op().Is<ops::ArgReduce>() &&
      (!ReducesLastAxis(node) || node.input(0)->dim(-1).number() > kMostClasses)) {
    return "it finds the largest of 127 at most, along the last axis";
  }
  if (node.op().Is<ops::StridedSlice>() && node.input(3)->Numbers().value_or(Ints{1}).back() != 1) {
    return "it takes no steps along the last axis";
  }
  return WindowObstacle(node);
}

// For neighbouring axes, which are then the width of one image.
Value* MeanOfOneImage(Builder& b, const Node& node, const ops::Reduce& op) {
  Value* x = node.input(0);
  std::optional<Ints> axes = AxesOf(node.input(1), x->rank());
  if (op.kind != ops::Reduce::kMean || !axes || axes->empty() || MeanObstacle(node).empty()) {
    return nullptr;
  }
  std::ranges::sort(*axes);
  if (axes->back() - axes->front() + 1 != std::ssize(*axes)) return nullptr;
  const Ints dims = *x->shape().numbers();
  const Ints image{1, Product(std::span(dims).first(axes->front())),
                   Product(std::span(dims).subspan(axes->front(), axes->size())),
                   Product(std::span(dims).subspan(axes->back() + 1))};
  if (image == dims) return nullptr;
  return b.Reshape(b.Reduce(op.kind, b.Reshape(x, image), {2}, true),
                   *node.output()->shape().numbers());
}

Value* PadForWideStride(Builder& b, const Node& node, const ops::Conv2D& op) {
  if (op.window.padding != Padding::kSame || !HasWideStride(op.window)) return nullptr;
  const Value& filter = *node.input(1);
  Value* padded = PadForWindows(b, node.input(0), {op.window},
                                {filter.dim(1).number(), filter.dim(2).number()});
  ops::Conv2D valid = op;
  valid.window.padding = Padding::kValid;
  return b.Emit(valid, InputsWith(node, 0, padded));
}

Value* FlattenForConstant(Builder& b, const Node& node, const ops::Binary& op) {
  constexpr int64_t kShortestFastRow = 16;
  constexpr int64_t kLongestRow = 1 << 16;
  const Value& y = *node.output();
  const int64_t count = y.shape().element_count().number();
  const int64_t row = y.dim(-1).number_or(1);
  const auto is_whole = [&](const Value* x) { return x->shape().element_count() == count; };
  if (row >= kShortestFastRow || count <= row || count > kLongestRow || !IsFloat32(&y) ||
      !std::ranges::all_of(node.inputs(), is_whole) ||
      !std::ranges::any_of(node.inputs(), IsWeight)) {
    return nullptr;
  }
  Value* flat = b.Emit(
      op, {b.Reshape(node.input(0), Ints{1, count}), b.Reshape(node.input(1), Ints{1, count})});
  return b.Reshape(flat, *y.shape().numbers());
}

std::vector<Workaround> Workarounds() {
  return {
      {"slice_forwards", "STRIDED_SLICE does not reverse", ForOperator(SliceForwards)},
      {"gather_by_slicing", "It has no GATHER", ForOperator(GatherBySlicing)},
      {"mean_of_one_image", "MEAN takes a batch of 1, and the last axis only of a matrix",
       ForOperator(MeanOfOneImage)},
      {"flatten_for_constant", "It reads a constant from flash row by row, and short rows are slow",
       ForOperator(FlattenForConstant)},
      {"pad_for_wide_stride", "A stride above 3 takes no padding", ForOperator(PadForWideStride)},
  };
}

// Separates the Pad from the convolution by a maximum with the lowest level, which changes no
// value.
void KeepPaddingApart(const Node& node, const ops::Conv2D& op, Patch& patch) {
  Value* x = node.input(0);
  const Value* source = x;
  while (ReshapedFrom(source) != nullptr) source = ReshapedFrom(source);
  if (!HasWideStride(op.window) || x->quantization() == nullptr || !Producer<ops::Pad>(source))
    return;
  const Ints lowest{x->dtype() == DType::kI16 ? INT16_MIN : INT8_MIN};
  Value* bound =
      patch.Constant(Tensor::OfInts(x->dtype(), {}, lowest).WithQuantization(x->quantization()));
  x = patch.EmitQuantized(ops::Binary{ops::Binary::kMaximum}, {x, bound}, x->quantization());
  patch.Replace(patch.EmitQuantized(op, InputsWith(node, 0, x), node.output()->quantization()));
}

Target WithNpu(Target target) {
  target.late_workarounds.push_back({"keep_padding_apart",
                                     "Vela folds a PAD into a stride above 3, and then fails",
                                     Everywhere<KeepPaddingApart>});
  target.loops = Loops::kUnrolled;
  target.memory.reset();
  target.planned_elsewhere = "Vela orders and places the tensors anew: give it --arena-cache-size";
  target.accelerator = std::make_shared<Target>(Target{.name = "the NPU",
                                                       .kernels = Kernels(),
                                                       .needs_static_shapes = true,
                                                       .obstacle = Obstacle,
                                                       .workarounds = Workarounds()});
  target.rewrites_for_accelerator = true;
  return target;
}

}  // namespace
}  // namespace ethos_u

const Target& EthosUTarget() {
  static const Target target = ethos_u::WithNpu(MicroTarget());
  return target;
}

}  // namespace flatlite
