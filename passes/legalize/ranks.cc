// An operator on more axes than its kernel takes runs on a reshaped tensor with fewer.
#include <algorithm>
#include <functional>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "graph/ops/shaping.h"
#include "passes/legalize/rules.h"

namespace flatlite {
namespace {

// The sizes of runs of axes, each from one of `starts` to the next.
Values SizesOfRuns(Builder& b, const Values& sizes, Ints starts) {
  starts.push_back(static_cast<int64_t>(sizes.size()));
  Values merged;
  for (size_t i = 0; i + 1 < starts.size(); ++i) {
    merged.push_back(ProductOf(b, sizes, starts[i], starts[i + 1]));
  }
  return merged;
}

Value* MergeAxes(Builder& b, Value* x, const Ints& starts) {
  return ReshapeToSizes(b, x, SizesOfRuns(b, SizesOf(b, x), starts));
}

// Reshapes a result of shape [outer, size, inner] back to the axes that `like` has around `axis`.
Value* AroundAxis(Builder& b, Value* middle, Value* like, int axis) {
  Values sizes = SizesOf(b, like);
  sizes[axis] = b.DimOf(middle, 1);
  return ReshapeToSizes(b, middle, sizes);
}

// Runs `step` on x seen as [outer, axis, inner].
Value* AlongAxis(Builder& b, Value* x, int axis, const std::function<Value*(Value*)>& step) {
  return AroundAxis(b, step(MergeAxes(b, x, {0, axis, axis + 1})), x, axis);
}

// Of the first `count` axes of operands that all have one rank.
Values BroadcastSizes(Builder& b, const Values& operands, int count) {
  Values sizes;
  for (int axis = 0; axis < count; ++axis) {
    Value* size = nullptr;
    Dim known = 1;
    for (Value* operand : operands) {
      if (operand->dim(axis) == 1 || operand->dim(axis) == known) continue;
      Value* own = b.DimOf(operand, axis);
      size = size == nullptr ? own
                             : b.Select(b.Binary(ops::Binary::kEqual, size, b.Int(1)), own, size);
      known = operand->dim(axis);
    }
    sizes.push_back(size != nullptr ? size : b.Int(1));
  }
  return sizes;
}

// Neighbouring axes can merge if each operand has both in full, or broadcasts both.
Ints BroadcastRuns(const Values& operands, const Shape& result, int count) {
  Ints starts{0};
  std::vector<int> run;
  for (int axis = 0; axis < count; ++axis) {
    if (result[axis] == 1) continue;
    std::vector<int> pattern;
    for (const Value* operand : operands) {
      const Dim dim = operand->dim(axis);
      pattern.push_back(dim == 1 ? -1 : dim == result[axis] ? -2 : axis);
    }
    if (!run.empty() && pattern != run) starts.push_back(axis);
    run = pattern;
  }
  return starts;
}

// For an operator that broadcasts all but its last `own_axes` axes.
Value* LowerBroadcast(Builder& b, const Node& node, int own_axes, int max_rank) {
  const int rank = node.output()->rank();
  const int count = rank - own_axes;
  Values operands;
  for (Value* input : node.inputs()) operands.push_back(ExpandToRank(b, input, rank));
  Values sizes = BroadcastSizes(b, operands, count);
  Ints starts = BroadcastRuns(operands, node.output()->shape(), count);
  const bool fits = starts.size() + own_axes <= max_rank;
  if (!fits) starts = {0};
  for (int axis = count; axis < rank; ++axis) starts.push_back(axis);
  for (int i = 0; i < node.input_count(); ++i) {
    if (!fits && node.input(i)->rank() > 0) {
      Values full = sizes;
      for (int axis = count; axis < rank; ++axis) full.push_back(b.DimOf(operands[i], axis));
      operands[i] = b.Emit(ops::BroadcastTo{}, {operands[i], b.Pack(full)});
    }
    operands[i] = node.input(i)->rank() == 0 ? node.input(i) : MergeAxes(b, operands[i], starts);
  }
  Value* result = b.Emit(node.op(), operands);
  for (int axis = -own_axes; axis < 0; ++axis) sizes.push_back(b.DimOf(result, axis));
  return ReshapeToSizes(b, result, sizes);
}

Value* LowerRowwise(Builder& b, const Node& node) {
  Value* x = node.input(0);
  Value* rows = b.Emit(node.op(), InputsWith(node, 0, MergeAxes(b, x, {0, x->rank() - 1})));
  const auto* dense = node.As<ops::FullyConnected>();
  return dense != nullptr && !dense->keep_dims ? rows : AroundAxis(b, rows, x, x->rank() - 1);
}

// Brings one run of axes after another to its place, by swapping two blocks of a rank-4 view.
Value* TransposeInSteps(Builder& b, Value* x, const Ints& order) {
  Values sizes = SizesOf(b, x);
  Ints now = IdentityPermutation(x->rank());
  for (int place = 0; place < now.size(); ++place) {
    const int from =
        static_cast<int>(std::find(now.begin(), now.end(), order[place]) - now.begin());
    if (from == place) continue;
    int end = from + 1;
    while (end < now.size() && now[end] == order[place + end - from]) ++end;
    x = b.Transpose(ReshapeToSizes(b, x, SizesOfRuns(b, sizes, {0, place, from, end})),
                    {0, 2, 1, 3});
    std::rotate(now.begin() + place, now.begin() + from, now.begin() + end);
    std::rotate(sizes.begin() + place, sizes.begin() + from, sizes.begin() + end);
  }
  return ReshapeToSizes(b, x, sizes);
}

Value* LowerTranspose(Builder& b, const Node& node, int max_rank) {
  Value* x = node.input(0);
  const std::optional<Ints> order = AxesOf(node.input(1), x->rank());
  if (!order) return nullptr;
  // Axes that stay adjacent are merged, and move together.
  Ints leaders;
  Values sizes;
  for (size_t i = 0; i < order->size(); ++i) {
    if (i == 0 || (*order)[i] != (*order)[i - 1] + 1) leaders.push_back((*order)[i]);
    sizes.push_back(b.DimOf(x, static_cast<int>((*order)[i])));
  }
  if (leaders.size() > max_rank) return TransposeInSteps(b, x, *order);
  Ints starts = leaders;
  std::sort(starts.begin(), starts.end());
  for (int64_t& leader : leaders) {
    leader = std::find(starts.begin(), starts.end(), leader) - starts.begin();
  }
  return ReshapeToSizes(b, b.Transpose(MergeAxes(b, x, starts), leaders), sizes);
}

// Entry `axis` of an index operand, between two entries of `outer`.
Value* EntryBetween(Builder& b, Value* operand, int axis, Value* outer) {
  return b.Concat({outer, b.SliceAxis(operand, 0, axis, axis + 1), outer}, 0);
}

// An axis that is left as it is gives a node that a later rule drops.
Value* LowerAxisByAxis(Builder& b, const Node& node) {
  Value* x = node.input(0);
  for (int axis = 0; axis < node.input(0)->rank(); ++axis) {
    Values inputs = node.inputs();
    if (node.op().Is<ops::Pad>()) {
      inputs[1] = EntryBetween(b, inputs[1], axis, PaddingsConstant(b, {0, 0}));
    } else {
      inputs[1] = EntryBetween(b, inputs[1], axis, b.IntVector({0}));
      inputs[2] = EntryBetween(b, inputs[2], axis, b.IntVector({-1}));
    }
    x = AlongAxis(b, x, axis, [&](Value* view) {
      inputs[0] = view;
      return b.Emit(node.op(), inputs);
    });
  }
  return x;
}

Value* LowerStridedSlice(Builder& b, const Node& node, const ops::StridedSlice& op) {
  Value* x = node.input(0);
  if (op.ellipsis_mask != 0 || op.new_axis_mask != 0 || node.input(1)->dim(0) != x->rank()) {
    return nullptr;
  }
  const std::optional<Ints> steps = node.input(3)->Numbers();
  for (int axis = x->rank() - 1; axis >= 0; --axis) {
    const auto middle_of = [axis](int mask) { return ((mask >> axis) & 1) << 1; };
    const ops::StridedSlice along{.begin_mask = 0b101 | middle_of(op.begin_mask),
                                  .end_mask = 0b101 | middle_of(op.end_mask),
                                  .shrink_mask = middle_of(op.shrink_mask),
                                  .end_is_offset = op.end_is_offset};
    const bool shrinks = along.shrink_mask != 0;
    if (!shrinks && (along.begin_mask & along.end_mask) == 0b111 && steps && (*steps)[axis] == 1)
      continue;
    Value* part = b.Emit(along, {MergeAxes(b, x, {0, axis, axis + 1}),
                                 EntryBetween(b, node.input(1), axis, b.IntVector({0})),
                                 EntryBetween(b, node.input(2), axis, b.IntVector({0})),
                                 EntryBetween(b, node.input(3), axis, b.IntVector({1}))});
    Values sizes = SizesOf(b, x);
    sizes[axis] = b.DimOf(part, 1);
    if (shrinks) sizes.erase(sizes.begin() + axis);
    x = ReshapeToSizes(b, part, sizes);
  }
  return x;
}

Value* LowerReduce(Builder& b, const Node& node, const ops::Reduce& op) {
  Value* x = node.input(0);
  const std::optional<Ints> axes = AxesOf(node.input(1), x->rank());
  // A mean of integers rounds, so it cannot be taken one axis at a time.
  if (!axes || (op.kind == ops::Reduce::kMean && !IsFloat32(x) && axes->size() > 1)) return nullptr;
  for (const int64_t axis : *axes) {
    x = AlongAxis(b, x, axis, [&](Value* view) { return b.Reduce(op.kind, view, {1}, true); });
  }
  return op.keep_dims ? x : b.Squeeze(x, *axes);
}

Value* LowerConcat(Builder& b, const Node& node, const ops::Concat& op) {
  const int axis = NormalizeAxis(op.axis, node.output()->rank()).value_or(0);
  Values parts;
  for (Value* part : node.inputs()) parts.push_back(MergeAxes(b, part, {0, axis, axis + 1}));
  return AroundAxis(b, b.Concat(parts, 1), node.input(0), axis);
}

Value* LowerBroadcastTo(Builder& b, const Node& node) {
  const std::optional<Ints> dims = node.output()->shape().numbers();
  if (!dims || !node.input(0)->shape().is_static()) return nullptr;
  Value* x = ExpandToRank(b, node.input(0), static_cast<int>(dims->size()));
  for (int axis = 0; axis < dims->size(); ++axis) {
    x = AlongAxis(b, x, axis, [&](Value* view) {
      return b.Emit(node.op(),
                    {view, b.Pack({b.DimOf(view, 0), b.Int((*dims)[axis]), b.DimOf(view, 2)})});
    });
  }
  return x;
}

// Both are a transpose between [batch, size 1, block 1, ..., rest] and
// [block 1, ..., batch, size 1, ..., rest].
Value* ComposeBlockMove(Builder& b, const Node& node) {
  Value* x = node.input(0);
  const std::optional<Ints> block = node.input(1)->Numbers();
  if (!block || block->size() > 3) return nullptr;
  const int count = static_cast<int>(block->size());
  const int rank = x->rank();
  const bool to_batch = node.op().Is<ops::SpaceToBatch>();
  Value* margins = b.Concat({PaddingsConstant(b, {0, 0}), node.input(2),
                             PaddingsConstant(b, Ints(2 * (rank - count - 1), 0))},
                            0);
  if (to_batch) x = b.Emit(ops::Pad{}, {x, margins});
  Values sizes = SizesOf(b, x);
  Value* blocks = b.Int(Product(*block));
  Values spatial{to_batch ? sizes[0] : b.Div(sizes[0], blocks)};
  Ints order(2 * count + 2);
  order[count] = 0;
  order.back() = 2 * count + 1;
  for (int i = 0; i < count; ++i) {
    Value* step = b.Int((*block)[i]);
    Value* few = to_batch ? b.Div(sizes[i + 1], step) : sizes[i + 1];
    spatial.insert(spatial.end(), {few, step});
    sizes[i + 1] = to_batch ? few : b.Mul(few, step);
    order[i] = 2 * i + 2;
    order[count + 1 + i] = 2 * i + 1;
  }
  spatial.push_back(ProductOf(b, sizes, count + 1, rank));
  sizes[0] = to_batch ? b.Mul(sizes[0], blocks) : spatial[0];
  if (to_batch) return ReshapeToSizes(b, b.Transpose(ReshapeToSizes(b, x, spatial), order), sizes);

  Values batched;
  for (const int64_t axis : order) batched.push_back(spatial[axis]);
  x = ReshapeToSizes(b, b.Transpose(ReshapeToSizes(b, x, batched), InversePermutation(order)),
                     sizes);
  Value* kept = b.Sub(b.Pack(sizes), b.Reduce(ops::Reduce::kSum, margins, {1}));
  return b.Emit(ops::Slice{}, {x, b.IndexAxis(margins, 1, 0), kept});
}

Values LowerSplit(Builder& b, const Node& node, const ops::Split& op) {
  Value* x = node.input(1);
  const std::optional<Ints> axes = AxesOf(node.input(0), x->rank());
  if (!axes) return {};
  const int axis = static_cast<int>(axes->front());
  Values parts = b.EmitAll(op, {b.Int(1), MergeAxes(b, x, {0, axis, axis + 1})}, op.count);
  for (Value*& part : parts) part = AroundAxis(b, part, x, axis);
  return parts;
}

Value* WithLowerRank(Builder& b, const Node& node, int max_rank) {
  const Op& op = node.op();
  if (const Node* squared = BinaryOf(node.output(), ops::Binary::kSquaredDifference)) {
    // A subtraction supports a higher rank, and a normalization computes it anyway.
    return b.Unary(ops::Unary::kSquare, b.Sub(squared->input(0), squared->input(1)));
  }
  if (op.traits().elementwise) return LowerBroadcast(b, node, 0, max_rank);
  if (op.Is<ops::BatchMatMul>()) return LowerBroadcast(b, node, 2, max_rank);
  if (op.Is<ops::Softmax>() || op.Is<ops::LogSoftmax>() || op.Is<ops::L2Normalize>() ||
      op.Is<ops::FullyConnected>()) {
    return LowerRowwise(b, node);
  }
  if (op.Is<ops::Transpose>()) return LowerTranspose(b, node, max_rank);
  if (op.Is<ops::Pad>() || op.Is<ops::Slice>()) return LowerAxisByAxis(b, node);
  if (const auto* slice = op.As<ops::StridedSlice>()) return LowerStridedSlice(b, node, *slice);
  if (op.Is<ops::BroadcastTo>()) return LowerBroadcastTo(b, node);
  if (const auto* reduce = op.As<ops::Reduce>()) return LowerReduce(b, node, *reduce);
  if (const auto* concat = op.As<ops::Concat>()) return LowerConcat(b, node, *concat);
  return nullptr;
}

}  // namespace

void LowerRank(const Node& node, const Target& target, Patch& patch) {
  const int max_rank = target.KernelFor(node.op()).max_rank;
  const bool too_high = RankOfNode(node) > max_rank;
  const auto unranked = [](const Value* value) { return value->rank() < 0; };
  if (std::any_of(node.inputs().begin(), node.inputs().end(), unranked) ||
      std::any_of(node.outputs().begin(), node.outputs().end(), unranked)) {
    return;
  }
  Value* result = nullptr;
  if (node.op().Is<ops::SpaceToBatch>() || node.op().Is<ops::BatchToSpace>()) {
    // Their kernels take one or two spatial axes, and then exactly one more.
    const bool fits =
        node.input(1)->dim(0) == node.input(0)->rank() - 2 && !too_high && target.Has(node.op());
    if (!fits) result = ComposeBlockMove(patch, node);
  } else if (const auto* split = node.As<ops::Split>(); split != nullptr && too_high) {
    if (Values parts = LowerSplit(patch, node, *split); !parts.empty()) patch.Replace(parts);
  } else if (too_high) {
    result = WithLowerRank(patch, node, max_rank);
  }
  if (result != nullptr) patch.Replace(result);
}

}  // namespace flatlite
