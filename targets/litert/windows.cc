// Workarounds for convolutions and pools.
#include <algorithm>
#include <bit>
#include <utility>

#include "graph/compose/reshaping.h"
#include "graph/compose/step_functions.h"
#include "graph/compose/weighted.h"
#include "targets/litert/workarounds.h"

namespace flatlite::litert {
namespace {

constexpr int64_t kMaxCorrectedOutputs = 1 << 16;
constexpr int64_t kSmallestMiscountedWindow = 7;

// The padding before and after an axis, as an int32 vector. In all, SAME adds
// max(span - 1 - (size - 1) mod stride, 0).
Value* SamePadding(Builder& b, Value* size, int64_t span, int64_t stride) {
  if (span == 1) return b.IntVector({0, 0});
  Value* rest = b.Binary(ops::Binary::kFloorMod, b.Sub(size, b.Int(1)), b.Int(stride));
  Value* total = b.Maximum(b.Sub(b.Int(span - 1), rest), b.Int(0));
  Value* before = b.Div(total, b.Int(2));
  return b.Pack({before, b.Sub(total, before)});
}

// One image of ones, with the height and width of `x`.
Value* PlaneOfOnes(Builder& b, Value* x) {
  return b.Emit(ops::Fill{},
                {b.Pack({b.Int(1), b.DimOf(x, 1), b.DimOf(x, 2), b.Int(1)}), b.Scalar(1)});
}

// Where the sizes are not known, the average of ones tells the share that each window
// covers.
Value* AverageOverUnknownImage(Builder& b, const Node& node, ops::Pool2D op) {
  Value* x = node.input(0);
  Values rows(4, b.IntVector({0, 0}));
  for (const int axis : {0, 1}) {
    rows[axis + 1] = SamePadding(b, b.DimOf(x, axis + 1), op.size[axis], op.window.strides[axis]);
  }
  const Activation activation = std::exchange(op.activation, Activation::kNone);
  op.window.padding = Padding::kValid;
  Value* amounts = b.Pack(rows);
  const auto pooled = [&](Value* image) {
    return b.Emit(op, {b.Emit(ops::Pad{}, {image, amounts})});
  };
  Value* sums = pooled(x);
  return b.Activate(b.Div(sums, pooled(PlaneOfOnes(b, x))), activation);
}

}  // namespace

Value* PadAheadOfWideStride(Builder& b, const Node& node, const Target& /*target*/) {
  std::optional<Weighted> conv = Weighted::InFloat(&node);
  if (!conv || !conv->slides() || conv->window.padding != Padding::kSame ||
      conv->window.strides.size() != 2) {
    return nullptr;
  }
  Window& window = conv->window;
  Ints spans;
  for (const int axis : {0, 1}) {
    spans.push_back((conv->filter_size(axis) - 1) * window.dilations[axis] + 1);
  }
  if (window.strides[0] <= spans[0] && window.strides[1] <= spans[1]) return nullptr;
  Values rows(4, b.IntVector({0, 0}));
  for (const int axis : {0, 1}) {
    // Without a stride the size makes no difference.
    Value* size = window.strides[axis] == 1 ? b.Int(1) : b.DimOf(conv->input(), axis + 1);
    rows[axis + 1] = SamePadding(b, size, spans[axis], window.strides[axis]);
  }
  conv->SetInput(b.Emit(ops::Pad{}, {conv->input(), b.Pack(rows)}));
  window.padding = Padding::kValid;
  return conv->Emit(b);
}

Value* AverageByDividing(Builder& b, const Node& node, const ops::Pool2D& op) {
  Value* x = node.input(0);
  const bool is_valid = op.window.padding == Padding::kValid;
  const int64_t count = Product(op.size);
  if (op.kind != ops::Pool2D::kAverage || !x->dim(3).is_number() ||
      (is_valid && std::has_single_bit(static_cast<uint64_t>(count))) ||
      !FeedsStepFunction(node.output())) {
    return nullptr;
  }
  const auto sums = [&](Value* image) {
    const Ints dims{1, op.size[0], op.size[1], image->dim(3).number()};
    Value* ones = b.Emit(ops::Fill{}, {b.IntVector(dims), b.Scalar(1)});
    const Window window{op.window.padding, op.window.strides, {1, 1}};
    return ones->constant() != nullptr ? b.Emit(ops::DepthwiseConv2D{window}, {image, ones})
                                       : nullptr;
  };
  Value* total = sums(x);
  if (total == nullptr) return nullptr;
  Value* counts = is_valid ? b.Scalar(static_cast<double>(count)) : sums(PlaneOfOnes(b, x));
  return counts != nullptr ? b.Activate(b.Div(total, counts), op.activation) : nullptr;
}

// Pads with zeros instead, and then corrects the average for them.
Value* AverageOverLargeWindow(Builder& b, const Node& node, const ops::Pool2D& given) {
  ops::Pool2D op = given;
  Value* x = node.input(0);
  const std::optional<Ints> image = AsNumbers(Dims{x->dim(1), x->dim(2)});
  if (op.kind != ops::Pool2D::kAverage || op.window.padding != Padding::kSame ||
      Product(op.window.strides) == 1) {
    return nullptr;
  }
  if (!image) {
    const bool is_at_risk = std::max(op.size[0], op.size[1]) >= kSmallestMiscountedWindow;
    return is_at_risk ? AverageOverUnknownImage(b, node, op) : nullptr;
  }
  if (op.size[0] <= (*image)[0] && op.size[1] <= (*image)[1]) return nullptr;
  const Activation activation = std::exchange(op.activation, Activation::kNone);
  Ints amounts(8);
  Values corrections;
  for (const int axis : {0, 1}) {
    const int64_t size = (*image)[axis];
    const WindowExtent extent = SlideWindow(op.window, axis, size, op.size[axis]);
    if (extent.output > kMaxCorrectedOutputs) return nullptr;
    amounts[2 * axis + 2] = extent.pad_before;
    amounts[2 * axis + 3] = extent.pad_after;
    std::vector<float> factors;
    for (int64_t i = 0; i < extent.output; ++i) {
      const int64_t first = i * op.window.strides[axis] - extent.pad_before;
      const int64_t covered = std::min(first + op.size[axis], size) - std::max<int64_t>(first, 0);
      factors.push_back(static_cast<float>(op.size[axis]) / static_cast<float>(covered));
    }
    Ints dims(3 - axis, 1);
    dims[0] = extent.output;
    corrections.push_back(b.Constant(Tensor::Of<float>(dims, factors)));
  }
  op.window.padding = Padding::kValid;
  Value* pooled = b.Emit(op, {b.Emit(ops::Pad{}, {x, PaddingsConstant(b, amounts)})});
  return b.Activate(b.Mul(pooled, b.Mul(corrections[0], corrections[1])), activation);
}

}  // namespace flatlite::litert
