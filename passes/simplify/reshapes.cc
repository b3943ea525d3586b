// Merges and cancels reshapes, and makes their shape operands constant.
#include <algorithm>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/compose/weighted.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/shaping.h"
#include "passes/simplify/rules.h"

namespace flatlite {
namespace {

void MergeReshapes(const Node& node, Patch& patch) {
  if (node.outputs().size() != 1 || ReshapedFrom(node.output()) == nullptr) return;
  const Shape& shape = node.output()->shape();
  Value* x = node.input(0);
  constexpr int kMaxChain = 8;
  for (int step = 0; step < kMaxChain; ++step) {
    if (x->shape() == shape) return patch.Replace(x);
    if (ReshapedFrom(x) == nullptr) break;
    x = ReshapedFrom(x);
  }
  const bool is_reshape = node.op().Is<ops::Reshape>();
  const bool skips = x != node.input(0);
  if (is_reshape && !skips && node.input(1)->constant() != nullptr) return;
  if (Value* reshaped = TryReshape(patch, x, shape)) return patch.Replace(reshaped);
  if (is_reshape && skips) patch.Replace(patch.Reshape(x, node.input(1)));
}

bool MovesOnlyUnitAxes(const Node& node) {
  const Value* x = node.input(0);
  std::optional<Ints> order = AxesOf(node.input(1), x->rank());
  if (!order) return false;
  std::erase_if(*order, [&](int64_t axis) { return x->dim(axis) == 1; });
  return std::is_sorted(order->begin(), order->end());
}

bool ReducesOnlyUnitAxes(const Node& node) {
  const Value* x = node.input(0);
  const std::optional<Ints> axes = AxesOf(node.input(1), x->rank());
  return axes &&
         std::all_of(axes->begin(), axes->end(), [&](int64_t axis) { return x->dim(axis) == 1; });
}

bool SlicesNothingOff(const Node& node) {
  const std::optional<PlainSlice> slice = PlainSlice::Of(node);
  if (!slice) return false;
  for (size_t axis = 0; axis < slice->ranges.size(); ++axis) {
    if (!slice->ranges[axis].TakesAll(node.input(0)->dim(axis))) return false;
  }
  return true;
}

// Whether the result has exactly the elements of the first input, in their order.
bool KeepsEveryElement(const Node& node) {
  const Op& op = node.op();
  if (op.Is<ops::Transpose>()) return MovesOnlyUnitAxes(node);
  if (op.Is<ops::Reduce>()) return ReducesOnlyUnitAxes(node);
  if (op.Is<ops::StridedSlice>()) return SlicesNothingOff(node);
  if (op.Is<ops::Pack>() || op.Is<ops::Concat>()) return node.input_count() == 1;
  if (op.Is<ops::Pad>() || op.Is<ops::MirrorPad>()) return SplatOf(node.input(1)) == 0;
  if (op.Is<ops::Tile>()) return SplatOf(node.input(1)) == 1;
  if (op.Is<ops::Slice>()) return node.input(0)->shape() == node.output()->shape();
  if (op.Is<ops::BroadcastTo>()) {
    const Shape& from = node.input(0)->shape();
    return BroadcastsInto(from, node.output()->shape()) && MapAxes(from, node.output()->shape());
  }
  return op.Is<ops::Unpack>() || op.Is<ops::SplitV>();  // With one result.
}

void RecogniseReshape(const Node& node, Patch& patch) {
  if (node.outputs().size() != 1) return;
  if (node.op().Is<ops::Split>()) return patch.Replace(node.input(1));
  if (!KeepsEveryElement(node)) return;
  if (Value* reshaped = TryReshape(patch, node.input(0), node.output()->shape())) {
    patch.Replace(reshaped);
  }
}

// Folds a reshape that adds or drops the reduced axes into keep_dims.
void ReshapeIntoReduce(const Node& node, Patch& patch) {
  if (node.outputs().size() != 1 || ReshapedFrom(node.output()) == nullptr) return;
  const auto reduce = SoleUseProducer<ops::Reduce>(node.input(0));
  if (!reduce) return;
  Value* other =
      patch.Emit(ops::Reduce{reduce.op->kind, !reduce.op->keep_dims}, reduce.node->inputs());
  if (other->shape() == node.output()->shape()) patch.Replace(other);
}

// A reduction can drop axes of size 1 itself, in place of a reshape before it.
void ReduceThroughSqueeze(const Node& node, const ops::Reduce& op, Patch& patch) {
  const Value* squeezed = node.input(0);
  Value* x = ReshapedFrom(squeezed);
  if (x == nullptr || op.keep_dims || !HasOneUse(squeezed) || x->rank() > 4) return;
  const std::optional<Ints> map = MapAxes(x->shape(), squeezed->shape());
  const std::optional<Ints> axes = AxesOf(node.input(1), squeezed->rank());
  if (!map || !axes) return;
  Ints reduced = IdentityPermutation(x->rank());
  for (int axis = 0; axis < squeezed->rank(); ++axis) {
    if (std::count(axes->begin(), axes->end(), axis) > 0) continue;
    if ((*map)[axis] < 0) return;
    std::erase(reduced, (*map)[axis]);
  }
  patch.Replace(patch.Reduce(op.kind, x, reduced));
}

// Brings the padding of a 1-D convolution next to it, and the reshapes around it together.
void ReshapeBeforePad(const Node& node, Patch& patch) {
  if (node.outputs().size() != 1 || ReshapedFrom(node.output()) == nullptr) return;
  const auto pad = SoleUseProducer<ops::Pad>(node.input(0));
  if (!pad) return;
  Value* x = pad.input(0);
  if (ReshapedFrom(x) == nullptr && !Weighted::InFloat(SoleUser(node.output()))) return;
  const Shape& padded = node.input(0)->shape();
  const std::optional<Ints> map = MapAxes(padded, node.output()->shape());
  const std::optional<Ints> amounts = pad.input(1)->Numbers();
  if (!map || !amounts || map->size() > 5 || x->rank() != padded.rank()) return;
  for (int axis = 0; axis < x->rank(); ++axis) {
    if (padded[axis] == 1 && x->dim(axis) != 1) return;
  }
  Dims dims;
  Ints moved;
  for (const int64_t axis : *map) {
    dims.push_back(axis < 0 ? 1 : x->dim(axis));
    for (const int side : {0, 1}) moved.push_back(axis < 0 ? 0 : (*amounts)[2 * axis + side]);
  }
  Value* reshaped = node.op().Is<ops::ExpandDims>() ? patch.Emit(node.op(), InputsWith(node, 0, x))
                                                    : TryReshape(patch, x, dims);
  if (reshaped == nullptr) return;
  patch.Replace(patch.Emit(ops::Pad{}, {reshaped, PaddingsConstant(patch, moved), pad.input(2)}));
}

}  // namespace

Rules ReshapeRules() {
  static constexpr Rule kRules[] = {
      PlainRule<MergeReshapes>("merge_reshapes"),
      PlainRule<RecogniseReshape>("recognise_reshape"),
      PlainRule<ReshapeIntoReduce>("reshape_into_reduce"),
      PlainRule<ReduceThroughSqueeze>("reduce_through_squeeze"),
      PlainRule<ReshapeBeforePad>("reshape_before_pad"),
  };
  return kRules;
}

}  // namespace flatlite
