// Merges and cancels transposes.
#include <algorithm>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "passes/simplify/rules.h"

namespace flatlite {
namespace {

void MergeTransposes(const Node& node, const ops::Transpose& /*op*/, Patch& patch) {
  const auto inner = Producer<ops::Transpose>(node.input(0));
  if (!inner) return;
  const int rank = node.input(0)->rank();
  const std::optional<Ints> first = AxesOf(inner.input(1), rank);
  std::optional<Ints> both = AxesOf(node.input(1), rank);
  if (!first || !both) return;
  for (int64_t& axis : *both) axis = (*first)[axis];
  patch.Replace(patch.Transpose(inner.input(0), *both));
}

// The same, across a reshape that only adds or drops axes of size 1.
void MergeTransposesAcrossReshape(const Node& node, const ops::Transpose& /*op*/, Patch& patch) {
  const Value* between = node.input(0);
  const Value* transposed = ReshapedFrom(between);
  const auto inner = Producer<ops::Transpose>(transposed);
  if (!inner) return;
  const std::optional<Ints> map = MapAxes(transposed->shape(), between->shape());
  const std::optional<Ints> first = AxesOf(inner.input(1), transposed->rank());
  const std::optional<Ints> second = AxesOf(node.input(1), between->rank());
  if (!map || !first || !second) return;

  Ints order;
  for (const int64_t axis : *second) {
    if ((*map)[axis] >= 0) order.push_back((*first)[(*map)[axis]]);
  }
  const bool cancels = std::is_sorted(order.begin(), order.end());
  if (!cancels && !(HasOneUse(between) && HasOneUse(transposed))) return;
  Value* x = inner.input(0);
  for (int axis = 0; axis < x->rank(); ++axis) {
    if (transposed->dim(InversePermutation(*first)[axis]) == 1) {
      order.insert(order.begin() + axis, axis);
    }
  }
  if (Value* result = TryReshape(patch, patch.Transpose(x, order), node.output()->shape())) {
    patch.Replace(result);
  }
}

// Folds a transpose that only moves a Pack's new axis into that Pack.
void TransposeIntoPack(const Node& node, const ops::Transpose& /*op*/, Patch& patch) {
  const auto pack = SoleUseProducer<ops::Pack>(node.input(0));
  const int rank = node.input(0)->rank();
  std::optional<Ints> order = AxesOf(node.input(1), rank);
  if (!pack || !order) return;
  const int stacked = NormalizeAxis(pack.op->axis, rank).value_or(0);
  const auto axis = static_cast<int>(InversePermutation(*order)[stacked]);
  std::erase(*order, stacked);
  if (std::is_sorted(order->begin(), order->end()))
    patch.Replace(patch.Pack(pack.node->inputs(), axis));
}

// A slice that drops the only axes that a transpose moved needs no transpose.
void TransposeIntoSlice(const Node& node, const ops::StridedSlice& /*op*/, Patch& patch) {
  const auto transpose = Producer<ops::Transpose>(node.input(0));
  const std::optional<PlainSlice> slice = transpose ? PlainSlice::Of(node) : std::nullopt;
  if (!slice) return;
  const std::optional<Ints> order = AxesOf(transpose.input(1), node.input(0)->rank());
  if (!order) return;
  PlainSlice direct = *slice;
  Ints kept;
  for (size_t axis = 0; axis < order->size(); ++axis) {
    direct.ranges[(*order)[axis]] = slice->ranges[axis];
    if (!slice->ranges[axis].shrink) kept.push_back((*order)[axis]);
  }
  if (std::is_sorted(kept.begin(), kept.end()))
    patch.Replace(direct.Emit(patch, transpose.input(0)));
}

}  // namespace

Rules TransposeRules() {
  static constexpr Rule kRules[] = {
      PlainRule<MergeTransposes>("merge_transposes"),
      PlainRule<MergeTransposesAcrossReshape>("merge_transposes_across_reshape"),
      PlainRule<TransposeIntoPack>("transpose_into_pack"),
      PlainRule<TransposeIntoSlice>("transpose_into_slice"),
  };
  return kRules;
}

}  // namespace flatlite
