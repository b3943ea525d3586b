// Strided slices, in the plain form that every kernel gets right.
#include <algorithm>
#include <bit>

#include "graph/ops/indexing.h"
#include "graph/ops/shaping.h"
#include "passes/legalize/limits.h"
#include "passes/legalize/rules.h"
#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"

namespace flatlite {
namespace {

bool HasEntry(int mask, int entry) { return ((mask >> entry) & 1) != 0; }

// As PlainSlice does, for bounds that are computed as the model runs.
Value* SliceEveryAxisByComputedBounds(Builder& b, const Node& node, const ops::StridedSlice& op) {
  const int rank = node.input(0)->rank();
  const auto count = static_cast<int>(node.input(1)->dim(0).number_or(0));
  if (rank < 1 || count < 1 || count > 31) return nullptr;
  int unnamed = rank;
  for (int i = 0; i < count; ++i) unnamed -= !HasEntry(op.ellipsis_mask | op.new_axis_mask, i);

  Ints entries;  // For each axis. `count` stands for one that is taken whole.
  Ints new_axes;
  int result_axis = 0;
  for (int i = 0; i < count; ++i) {
    if (HasEntry(op.ellipsis_mask, i)) {
      for (; unnamed > 0; --unnamed, ++result_axis) entries.push_back(count);
    } else if (HasEntry(op.new_axis_mask, i)) {
      new_axes.push_back(result_axis++);
    } else {
      entries.push_back(i);
      result_axis += !HasEntry(op.shrink_mask, i);
    }
  }
  entries.resize(rank, count);

  ops::StridedSlice plain{.end_is_offset = op.end_is_offset};
  for (int axis = 0; axis < rank; ++axis) {
    const auto entry = static_cast<int>(entries[axis]);
    if (entry == count || HasEntry(op.begin_mask, entry)) plain.begin_mask |= 1 << axis;
    if (entry == count || HasEntry(op.end_mask, entry)) plain.end_mask |= 1 << axis;
    if (entry != count && HasEntry(op.shrink_mask, entry)) plain.shrink_mask |= 1 << axis;
  }
  Values inputs{node.input(0)};
  for (const int operand : {1, 2, 3}) {
    Value* extended = b.Concat({node.input(operand), b.IntVector({operand == 3 ? 1 : 0})}, 0);
    inputs.push_back(b.Gather(extended, b.IntVector(entries)));
  }
  Value* x = b.Emit(plain, inputs);
  for (const int64_t axis : new_axes) x = b.ExpandDims(x, static_cast<int>(axis));
  return x;
}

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

// XNNPACK takes an empty range to mean the whole axis, and fails on one that begins ahead of it.
Value* WithRangesXnnpackTakes(Builder& b, Value* x, PlainSlice slice) {
  for (size_t axis = 0; axis < slice.ranges.size(); ++axis) {
    PlainSlice::Range& range = slice.ranges[axis];
    const Dim size = x->dim(static_cast<int64_t>(axis));
    if (range.shrink || range.step != 1 || (!range.begin && !range.end)) continue;
    if (TakesNothing(range, size)) {
      range = {};
      return slice.Emit(b, b.Gather(x, b.IntVector({}), static_cast<int>(axis)));
    }
    if (size.is_number() && range.begin.value_or(0) < -size.number()) {
      range.begin = 0;
      return slice.Emit(b, x);
    }
  }
  return nullptr;
}

// Whether only the size at run time tells if a range is empty, or begins ahead of its axis.
bool MayMissItsAxis(const Value* x, const PlainSlice& slice) {
  bool may_miss = false;
  for (size_t axis = 0; axis < slice.ranges.size(); ++axis) {
    const PlainSlice::Range& range = slice.ranges[axis];
    if (range.shrink || range.step != 1) return false;  // XNNPACK declines it as it is.
    may_miss |= !x->dim(static_cast<int64_t>(axis)).is_number() &&
                (range.begin.value_or(0) != 0 || range.end.value_or(0) < 0);
  }
  return may_miss;
}

// XNNPACK declines an ellipsis. A last entry that stands for no axis changes nothing else.
Value* WithIdleEllipsis(Builder& b, const Node& node, ops::StridedSlice op) {
  Values inputs = node.inputs();
  op.ellipsis_mask = 1 << inputs[0]->rank();
  for (const int operand : {1, 2, 3}) {
    inputs[operand] = b.Concat({inputs[operand], b.IntVector({1})}, 0);
  }
  return b.Emit(op, inputs);
}

bool HasIdleEllipsis(const Node& node, const ops::StridedSlice& op) {
  const int rank = node.input(0)->rank();
  return op.new_axis_mask == 0 && op.ellipsis_mask == 1 << rank &&
         node.input(1)->dim(0) == rank + 1;
}

// LiteRT takes an ellipsis for one axis at least. Where the rank is not known, it is given one.
Value* WithAxisForEllipsis(Builder& b, const Node& node, const ops::StridedSlice& op) {
  const int entry = std::countr_zero(static_cast<unsigned>(op.ellipsis_mask));
  if (node.input(1)->dim(0) == entry + 1) return nullptr;
  int axis = 0;
  int result_axis = 0;
  for (int i = 0; i < entry; ++i) {
    axis += !HasEntry(op.new_axis_mask, i);
    result_axis += HasEntry(op.new_axis_mask, i) || !HasEntry(op.shrink_mask, i);
  }
  const auto expanded = Producer<ops::ExpandDims>(node.input(0));
  if (expanded && expanded.input(1)->Numbers() == Ints{axis}) return nullptr;
  return b.Squeeze(b.Emit(op, InputsWith(node, 0, b.ExpandDims(node.input(0), axis))),
                   {result_axis});
}

}  // namespace

void MakeSlicePlain(const Node& node, Target target, Patch& patch) {
  const auto* op = node.As<ops::StridedSlice>();
  if (op == nullptr) return;
  Value* x = node.input(0);
  const bool plain = op->ellipsis_mask == 0 && op->new_axis_mask == 0 &&
                     node.input(1)->dim(0) == x->rank() && x->rank() > 0;
  Value* result = nullptr;
  if (const std::optional<PlainSlice> slice = PlainSlice::Of(node)) {
    const bool is_at_risk = target == Target::kLiteRt && MayMissItsAxis(x, *slice) &&
                            RankOfNode(node) <= LimitsOf(*op, target).max_rank;
    if (is_at_risk && HasIdleEllipsis(node, *op)) return;
    // TFLite Micro and LiteRT's reference kernels want one entry for each axis.
    result = plain ? WithRangesXnnpackTakes(patch, x, *slice) : slice->Emit(patch, x);
    if (result == nullptr && is_at_risk) result = WithIdleEllipsis(patch, node, *op);
  } else if (x->rank() < 0) {
    if (op->ellipsis_mask != 0) result = WithAxisForEllipsis(patch, node, *op);
  } else if (!plain && (op->new_axis_mask != 0 || op->ellipsis_mask != 0 ||
                        RankOfNode(node) > LimitsOf(*op, target).max_rank)) {
    result = SliceEveryAxisByComputedBounds(patch, node, *op);
  }
  if (result != nullptr) patch.Replace(result);
}

}  // namespace flatlite
