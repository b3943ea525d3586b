// Operands and attributes that a kernel refuses, or silently gets wrong.
#include <algorithm>
#include <set>

#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "graph/ops/shaping.h"
#include "passes/legalize/rules.h"
#include "passes/matching.h"
#include "passes/reshaping.h"
#include "passes/weighted.h"

namespace flatlite {
namespace {

using ops::Binary;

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

// TFLite Micro and LiteRT's reference kernels want one plain entry for each axis.
Value* SliceWithEveryAxis(Builder& b, const Node& node, const ops::StridedSlice& op) {
  const std::optional<PlainSlice> slice = PlainSlice::Of(node);
  const bool plain = op.ellipsis_mask == 0 && op.new_axis_mask == 0 &&
                     node.input(1)->dim(0) == node.input(0)->rank() && node.input(0)->rank() > 0;
  return slice && !plain ? slice->Emit(b, node.input(0)) : nullptr;
}

// XNNPACK takes each axis once, and no empty list.
Value* ReduceDistinctAxes(Builder& b, const Node& node, const ops::Reduce& op) {
  const std::optional<Ints> axes = AxesOf(node.input(1), node.input(0)->rank());
  if (!axes) return nullptr;
  const std::set<int64_t> distinct(axes->begin(), axes->end());
  const Ints sorted(distinct.begin(), distinct.end());
  if (node.input(1)->Numbers() == sorted && !sorted.empty()) return nullptr;
  return b.Reduce(op.kind, node.input(0), sorted, op.keep_dims);
}

Value* AvoidMicroQuirks(Builder& b, const Node& node) {
  constexpr int kMaxJoined = 10;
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
  if (const auto* op = node.As<Binary>()) return BroadcastForKernel(b, node, *op);
  if (const auto* op = node.As<ops::StridedSlice>()) return SliceWithEveryAxis(b, node, *op);
  if (const auto* op = node.As<ops::Reduce>()) return ReduceDistinctAxes(b, node, *op);
  if (node.op().Is<ops::Reverse>()) return ReverseOneAxisAtATime(b, node);
  if (target == Target::kMicro) return AvoidMicroQuirks(b, node);
  const std::optional<Weighted> conv = Weighted::Of(&node);
  return conv ? PadAheadOfWideStride(b, *conv) : nullptr;
}

}  // namespace

void AvoidQuirks(const Node& node, Target target, Patch& patch) {
  if (Value* result = WithoutQuirks(patch, node, target)) patch.Replace(result);
}

}  // namespace flatlite
