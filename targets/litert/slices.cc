// Workarounds for strided slices. Legalize has made them plain, where it can.
#include <algorithm>
#include <bit>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "targets/litert/workarounds.h"

namespace flatlite::litert {
namespace {

// For a step of 1.
bool TakesNothing(const PlainSlice::Range& range, const Dim& size) {
  const auto from_start = [&](int64_t bound) {
    return bound < 0 && size.is_number() ? std::max<int64_t>(bound + size.number(), 0) : bound;
  };
  const int64_t begin = from_start(range.begin.value_or(0));
  const int64_t last_end = size.number_or(INT32_MAX);
  const int64_t end = std::min(from_start(range.end.value_or(last_end)), last_end);
  return end == 0 || ((begin < 0) == (end < 0) && end <= begin);
}

// Whether only the size at run time tells if a range is empty, or begins ahead of its axis.
bool MayMissItsAxis(const Node& node, const Target& target) {
  const std::optional<PlainSlice> slice = PlainSlice::Of(node);
  if (!slice || RankOfNode(node) > target.KernelFor(node.op()).max_rank) return false;
  bool may_miss = false;
  for (size_t axis = 0; axis < slice->ranges.size(); ++axis) {
    const PlainSlice::Range& range = slice->ranges[axis];
    if (range.shrink || range.step != 1) return false;  // XNNPACK declines it as it is.
    may_miss |= !node.input(0)->dim(static_cast<int64_t>(axis)).is_number() &&
                (range.begin.value_or(0) != 0 || range.end.value_or(0) < 0);
  }
  return may_miss;
}

}  // namespace

Value* SliceWithinAxis(Builder& b, const Node& node, const ops::StridedSlice& op) {
  std::optional<PlainSlice> slice = PlainSlice::Of(node);
  if (!slice || op.ellipsis_mask != 0) return nullptr;
  Value* x = node.input(0);
  for (size_t axis = 0; axis < slice->ranges.size(); ++axis) {
    PlainSlice::Range& range = slice->ranges[axis];
    const Dim size = x->dim(static_cast<int64_t>(axis));
    if (range.shrink || range.step != 1 || (!range.begin && !range.end)) continue;
    if (TakesNothing(range, size)) {
      range = {};
      return slice->Emit(b, b.Gather(x, b.IntVector({}), static_cast<int>(axis)));
    }
    if (size.is_number() && range.begin.value_or(0) < -size.number()) {
      range.begin = 0;
      return slice->Emit(b, x);
    }
  }
  return nullptr;
}

// Appends an ellipsis that covers no axis, which does not change the result.
Value* AddIdleEllipsis(Builder& b, const Node& node, const ops::StridedSlice& op,
                       const Target& target) {
  if (op.ellipsis_mask != 0 || !MayMissItsAxis(node, target)) return nullptr;
  Values inputs = node.inputs();
  ops::StridedSlice marked = op;
  marked.ellipsis_mask = 1 << inputs[0]->rank();
  for (const int operand : {1, 2, 3}) {
    inputs[operand] = b.Concat({inputs[operand], b.IntVector({1})}, 0);
  }
  return b.Emit(marked, inputs);
}

bool HasIdleEllipsis(const Node& node, const Target& target) {
  const auto* op = node.As<ops::StridedSlice>();
  if (op == nullptr || !MayMissItsAxis(node, target)) return false;
  const int rank = node.input(0)->rank();
  return op->new_axis_mask == 0 && op->ellipsis_mask == 1 << rank &&
         node.input(1)->dim(0) == rank + 1;
}

// For a tensor of unknown rank.
Value* AddAxisForEllipsis(Builder& b, const Node& node, const ops::StridedSlice& op) {
  if (node.input(0)->rank() >= 0 || op.ellipsis_mask == 0) return nullptr;
  const int entry = std::countr_zero(static_cast<unsigned>(op.ellipsis_mask));
  if (node.input(1)->dim(0) == entry + 1) return nullptr;
  int axis = 0;
  int result_axis = 0;
  for (int i = 0; i < entry; ++i) {
    const bool is_new = HasBit(op.new_axis_mask, i);
    axis += !is_new;
    result_axis += is_new || !HasBit(op.shrink_mask, i);
  }
  const auto expanded = Producer<ops::ExpandDims>(node.input(0));
  if (expanded && expanded.input(1)->Numbers() == Ints{axis}) return nullptr;
  return b.Squeeze(b.Emit(op, InputsWith(node, 0, b.ExpandDims(node.input(0), axis))),
                   {result_axis});
}

}  // namespace flatlite::litert
