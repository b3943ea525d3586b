// Operands and attributes that a kernel refuses, or silently gets wrong.
#include <algorithm>
#include <bit>
#include <cfloat>
#include <utility>

#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "graph/ops/shaping.h"
#include "passes/legalize/reduction_quirks.h"
#include "passes/legalize/rules.h"
#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "passes/step_functions.h"
#include "passes/weighted.h"

namespace flatlite {
namespace {

using ops::Binary;

constexpr int64_t kMaxCorrectedOutputs = 1 << 16;
constexpr int64_t kSmallestMiscountedWindow = 7;

// The padding before and after an axis, as an int32 vector. In all, SAME adds
// max(span - 1 - (size - 1) mod stride, 0).
Value* SamePadding(Builder& b, Value* size, int64_t span, int64_t stride) {
  if (span == 1) return b.IntVector({0, 0});
  Value* rest = b.Binary(Binary::kFloorMod, b.Sub(size, b.Int(1)), b.Int(stride));
  Value* total = b.Maximum(b.Sub(b.Int(span - 1), rest), b.Int(0));
  Value* before = b.Div(total, b.Int(2));
  return b.Pack({before, b.Sub(total, before)});
}

// XNNPACK misplaces a SAME window whose stride is larger than itself.
Value* PadAheadOfWideStride(Builder& b, Weighted conv) {
  if (!conv.window || conv.transposed || conv.window->padding != Padding::kSame ||
      conv.window->strides.size() != 2) {
    return nullptr;
  }
  Window& window = *conv.window;
  Ints spans;
  for (const int axis : {0, 1}) {
    spans.push_back((conv.filter_size(axis) - 1) * window.dilations[axis] + 1);
  }
  if (window.strides[0] <= spans[0] && window.strides[1] <= spans[1]) return nullptr;
  Values rows(4, b.IntVector({0, 0}));
  for (const int axis : {0, 1}) {
    // Without a stride the size makes no difference.
    Value* size = window.strides[axis] == 1 ? b.Int(1) : b.DimOf(conv.x, axis + 1);
    rows[axis + 1] = SamePadding(b, size, spans[axis], window.strides[axis]);
  }
  conv.x = b.Emit(ops::Pad{}, {conv.x, b.Pack(rows)});
  window.padding = Padding::kValid;
  return conv.Emit(b);
}

// One image of ones, with the height and width of `x`.
Value* PlaneOfOnes(Builder& b, Value* x) {
  return b.Emit(ops::Fill{},
                {b.Pack({b.Int(1), b.DimOf(x, 1), b.DimOf(x, 2), b.Int(1)}), b.Scalar(1)});
}

// XNNPACK multiplies by the count's reciprocal, which a step function would show.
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

// XNNPACK miscounts some SAME windows that are larger than the image. Zeros are added instead, and
// then taken out of the count.
Value* AverageOverLargeWindow(Builder& b, const Node& node, ops::Pool2D op) {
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

// Whether a positive epsilon or bound was applied, to keep the value away from zero.
bool IsKeptFromZero(const Value* value) {
  while (ReshapedFrom(value) != nullptr) value = ReshapedFrom(value);
  if (const auto clamp = Producer<ops::Clamp>(value)) return clamp.op->lo > 0;
  const Node* guard = BinaryOf(value, Binary::kAdd);
  if (guard == nullptr) guard = BinaryOf(value, Binary::kMaximum);
  return guard != nullptr && (SplatOf(guard->input(0)) > 0 || SplatOf(guard->input(1)) > 0);
}

// XNNPACK's inverse root of zero is NaN, not infinity.
Value* InverseRootOfZero(Builder& b, const Node& node) {
  constexpr float kBelowInverseRootOfTiniest = 9e18F;
  Value* x = node.input(0);
  if (IsKeptFromZero(x)) return nullptr;
  const Node* user = SoleUser(node.output());
  const auto* bound = user != nullptr ? user->As<ops::Clamp>() : nullptr;
  if (bound != nullptr && bound->hi < kBelowInverseRootOfTiniest) {
    return b.Emit(node.op(), {b.Maximum(x, b.Scalar(FLT_MIN))});
  }
  return b.Div(b.Scalar(1), b.Unary(ops::Unary::kSqrt, x));
}

// ATAN2 broadcasts nothing, and PRELU only its slope.
Value* BroadcastForKernel(Builder& b, const Node& node, const Binary& op) {
  if (op.kind != Binary::kAtan2 && op.kind != Binary::kPrelu) return nullptr;
  Value* x = node.input(0);
  Value* y = node.input(1);
  const bool fits =
      op.kind == Binary::kPrelu ? BroadcastsInto(y->shape(), x->shape()) : x->shape() == y->shape();
  const auto first = Producer<ops::BroadcastTo>(x);
  const auto second = Producer<ops::BroadcastTo>(y);
  if (fits || (first && second && first.input(1) == second.input(1))) return nullptr;
  const Shape& shape = node.output()->shape();
  const std::optional<Ints> dims = shape.numbers();
  Value* target = dims                  ? b.IntVector(*dims)
                  : x->shape() == shape ? b.ShapeOf(x)
                  : y->shape() == shape
                      ? b.ShapeOf(y)
                      : b.Emit(ops::BroadcastShapes{}, {b.ShapeOf(x), b.ShapeOf(y)});
  return b.Emit(op,
                {b.Emit(ops::BroadcastTo{}, {x, target}), b.Emit(ops::BroadcastTo{}, {y, target})});
}

Value* ReverseOneAxisAtATime(Builder& b, const Node& node) {
  const std::optional<Ints> axes = node.input(1)->Numbers();
  if (!axes || axes->size() == 1) return nullptr;
  Value* x = node.input(0);
  for (const int64_t axis : *axes) x = b.Emit(ops::Reverse{}, {x, b.IntVector({axis})});
  return x;
}

// Quantized, XNNPACK takes a constant of one element for a scalar, and forgets the axes it adds.
Value* AddAxesAheadOfLoneConstant(Builder& b, const Node& node, const Binary& op) {
  if (!IsFloat32(node.output())) return nullptr;
  for (const int side : {0, 1}) {
    Value* lone = node.input(side);
    Value* x = node.input(1 - side);
    if (IsWeight(lone) && lone->shape().element_count() == 1 && x->rank() >= 0 &&
        lone->rank() > x->rank()) {
      return b.Emit(op, InputsWith(node, 1 - side, ExpandToRank(b, x, lone->rank())));
    }
  }
  return nullptr;
}

// LiteRT adds the step again and again, so that its rounding piles up.
Value* RangeOfFloats(Builder& b, const Node& node) {
  if (!IsFloat32(node.output())) return nullptr;
  Value* start = b.Reshape(node.input(0), Ints{});
  Value* step = b.Reshape(node.input(2), Ints{});
  Value* steps = b.Div(b.Sub(b.Reshape(node.input(1), Ints{}), start), step);
  Value* count = b.Cast(b.Unary(ops::Unary::kCeil, steps), DType::kI32);
  Value* positions = b.Emit(ops::Range{}, {b.Int(0), count, b.Int(1)});
  return b.Add(b.Mul(b.Cast(positions, DType::kF32), step), start);
}

// The GPU reads a dense layer's input by its last axis, and takes a lone axis for the batch.
Value* RowsForDense(Builder& b, const Node& node, const ops::FullyConnected& op) {
  Value* x = node.input(0);
  const Dim features = node.input(1)->dim(1);
  const bool flattens = !op.keep_dims && (x->rank() != 2 || x->dim(1).number_or(0) > 0) &&
                        (x->rank() != 2 || x->dim(1) != features);
  if (x->rank() < 1 || features.number_or(0) < 1 || (!flattens && x->rank() != 1)) return nullptr;
  Value* rows = b.Emit(op, InputsWith(node, 0, b.Reshape(x, Ints{-1, features.number()})));
  return op.keep_dims ? b.Reshape(rows, Ints{-1}) : rows;
}

Value* RowForSoftmax(Builder& b, const Node& node) {
  if (node.input(0)->rank() != 1) return nullptr;
  return b.Reshape(b.Emit(node.op(), {b.Reshape(node.input(0), Ints{1, -1})}), Ints{-1});
}

// The GPU ignores both options of CUMSUM.
Value* PlainRunningSum(Builder& b, const Node& node, const ops::Cumsum& op) {
  Value* x = node.input(0);
  const std::optional<Ints> axes = AxesOf(node.input(1), x->rank());
  if ((!op.exclusive && !op.reverse) || !axes || !IsFloat32(x)) return nullptr;
  const auto axis = static_cast<int>(axes->front());
  const auto turned = [&](Value* value) {
    return op.reverse ? b.Emit(ops::Reverse{}, {value, b.IntVector(*axes)}) : value;
  };
  x = turned(x);
  if (op.exclusive) {
    Ints amounts(2 * x->rank());
    amounts[2 * axis] = 1;
    x = b.SliceAxis(b.Emit(ops::Pad{}, {x, PaddingsConstant(b, amounts)}), axis, 0, -1);
  }
  return turned(b.Emit(ops::Cumsum{}, {x, node.input(1)}));
}

// Micro's kernel leaves its padding unwritten.
Value* PadAheadOfSpaceToBatch(Builder& b, const Node& node) {
  Value* x = node.input(0);
  const std::optional<Ints> spatial = node.input(2)->Numbers();
  if (!spatial || SplatOf(node.input(2)) == 0 || x->rank() < 0) return nullptr;
  Ints amounts(2 * x->rank());
  std::copy(spatial->begin(), spatial->end(), amounts.begin() + 2);
  return b.Emit(node.op(), {b.Emit(ops::Pad{}, {x, PaddingsConstant(b, amounts)}), node.input(1),
                            PaddingsConstant(b, Ints(spatial->size()))});
}

Value* AvoidMicroQuirks(Builder& b, const Node& node) {
  constexpr int kMaxJoined = 10;
  if (node.op().Is<ops::SpaceToBatch>()) return PadAheadOfSpaceToBatch(b, node);
  if (const auto* op = node.As<ops::ArgReduce>(); op != nullptr && op->to != DType::kI32) {
    return b.Cast(b.Emit(ops::ArgReduce{op->kind, DType::kI32}, node.inputs()), op->to);
  }
  const auto* concat = node.As<ops::Concat>();
  if (concat == nullptr || node.input_count() <= kMaxJoined) return nullptr;
  Values groups;
  for (int first = 0; first < node.input_count(); first += kMaxJoined) {
    const auto begin = node.inputs().begin() + first;
    const int count = std::min(kMaxJoined, node.input_count() - first);
    groups.push_back(b.Concat(Values(begin, begin + count), concat->axis));
  }
  return b.Concat(groups, concat->axis);
}

Value* WithoutQuirks(Builder& b, const Node& node, Target target) {
  if (const auto* op = node.As<Binary>()) {
    Value* broadcast = BroadcastForKernel(b, node, *op);
    if (broadcast != nullptr || target == Target::kMicro) return broadcast;
    return AddAxesAheadOfLoneConstant(b, node, *op);
  }
  if (const auto* op = node.As<ops::Reduce>()) return AvoidReductionQuirks(b, node, *op);
  if (node.op().Is<ops::Reverse>()) return ReverseOneAxisAtATime(b, node);
  if (target == Target::kMicro) return AvoidMicroQuirks(b, node);
  if (node.op().Is<ops::Range>()) return RangeOfFloats(b, node);
  if (node.op().Is<ops::Softmax>()) return RowForSoftmax(b, node);
  if (const auto* op = node.As<ops::FullyConnected>()) return RowsForDense(b, node, *op);
  if (const auto* op = node.As<ops::Cumsum>()) return PlainRunningSum(b, node, *op);
  if (const auto* op = node.As<ops::Pool2D>()) {
    Value* divided = AverageByDividing(b, node, *op);
    return divided != nullptr ? divided : AverageOverLargeWindow(b, node, *op);
  }
  if (const auto* op = node.As<ops::Unary>(); op != nullptr && op->kind == ops::Unary::kRsqrt) {
    return InverseRootOfZero(b, node);
  }
  const std::optional<Weighted> conv = Weighted::Of(&node);
  return conv ? PadAheadOfWideStride(b, *conv) : nullptr;
}

}  // namespace

void AvoidQuirks(const Node& node, Target target, Patch& patch) {
  if (Value* result = WithoutQuirks(patch, node, target)) patch.Replace(result);
}

}  // namespace flatlite
