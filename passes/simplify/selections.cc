// Slices, joins and pads that undo or repeat one another.
#include <algorithm>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "passes/simplify/rules.h"

namespace flatlite {
namespace {

bool SameAxis(int a, int b, int rank) {
  return rank > 0 && NormalizeAxis(a, rank) == NormalizeAxis(b, rank);
}

void UnpackOfPack(const Node& node, const ops::Unpack& op, Patch& patch) {
  const auto pack = Producer<ops::Pack>(node.input(0));
  if (pack && SameAxis(pack.op->axis, op.axis, node.input(0)->rank())) {
    patch.Replace(pack.node->inputs());
  }
}

void PackOfUnpack(const Node& node, const ops::Pack& op, Patch& patch) {
  const auto unpack = Producer<ops::Unpack>(node.input(0));
  const int rank = node.output()->rank();
  if (!unpack || unpack.node->outputs() != node.inputs() || rank < 1) return;
  const int from = NormalizeAxis(unpack.op->axis, rank).value_or(0);
  Ints order = IdentityPermutation(rank);
  order.erase(order.begin() + from);
  order.insert(order.begin() + NormalizeAxis(op.axis, rank).value_or(0), from);
  patch.Replace(patch.Transpose(unpack.input(0), order));
}

void IndexOfPack(const Node& node, const ops::StridedSlice& /*op*/, Patch& patch) {
  const Value* packed = node.input(0);
  const auto pack = Producer<ops::Pack>(packed);
  std::optional<PlainSlice> slice = pack ? PlainSlice::Of(node) : std::nullopt;
  if (!slice) return;
  const int axis = NormalizeAxis(pack.op->axis, packed->rank()).value_or(0);
  const PlainSlice::Range range = slice->ranges[axis];
  const std::optional<int> index = NormalizeAxis(range.begin.value_or(0), pack.node->input_count());
  if (!range.shrink || !index) return;
  slice->ranges.erase(slice->ranges.begin() + axis);
  patch.Replace(slice->Emit(patch, pack.input(*index)));
}

// Merges slices along different axes.
void MergeSlices(const Node& node, const ops::StridedSlice& /*op*/, Patch& patch) {
  const auto inner = SoleUseProducer<ops::StridedSlice>(node.input(0));
  if (!inner) return;
  std::optional<PlainSlice> both = PlainSlice::Of(*inner.node);
  const std::optional<PlainSlice> outer = PlainSlice::Of(node);
  if (!both || !outer || !both->new_axes.empty()) return;
  auto next = outer->ranges.begin();
  for (PlainSlice::Range& range : both->ranges) {
    if (range.shrink) continue;
    const PlainSlice::Range& second = *next++;
    if (second.TakesAll(Dim())) continue;
    if (!range.TakesAll(Dim())) return;
    range = second;
  }
  both->new_axes = outer->new_axes;
  patch.Replace(both->Emit(patch, inner.input(0)));
}

// Replaces a size that is computed only to take a whole axis by -1.
void SliceWithConstantSize(const Node& node, const ops::Slice& op, Patch& patch) {
  const std::optional<Ints> begin = node.input(1)->Numbers();
  const std::optional<Dims> wanted = node.input(2)->Elements();
  if (node.input(2)->constant() != nullptr || !begin || !wanted || begin->size() != wanted->size())
    return;
  Ints sizes;
  for (const Dim& size : *wanted) {
    const auto axis = static_cast<int64_t>(sizes.size());
    if (!size.is_number() && ((*begin)[axis] != 0 || size != node.input(0)->dim(axis))) return;
    sizes.push_back(size.number_or(-1));
  }
  patch.Replace(patch.Emit(op, {node.input(0), patch.IntVector(*begin), patch.IntVector(sizes)}));
}

// Drops empty parts, and merges nested concatenations as long as delegates still accept the result.
void TidyConcat(const Node& node, const ops::Concat& op, Patch& patch) {
  constexpr int kMaxParts = 4;
  Values parts;
  int count = node.input_count();
  for (Value* part : node.inputs()) {
    const auto inner = SoleUseProducer<ops::Concat>(part);
    if (part->dim(op.axis) == 0 && count > 1) {
      --count;
    } else if (inner && SameAxis(inner.op->axis, op.axis, part->rank()) &&
               count + inner.node->input_count() - 1 <= kMaxParts) {
      parts.insert(parts.end(), inner.node->inputs().begin(), inner.node->inputs().end());
      count += inner.node->input_count() - 1;
    } else {
      parts.push_back(part);
    }
  }
  if (parts != node.inputs()) patch.Replace(patch.Concat(parts, op.axis));
}

void ConcatOfSplit(const Node& node, const ops::Concat& op, Patch& patch) {
  const Node* split = node.input(0)->producer();
  if (split == nullptr || split->outputs() != node.inputs()) return;
  const bool even = split->op().Is<ops::Split>();
  if (!even && !split->op().Is<ops::SplitV>()) return;
  const int rank = node.output()->rank();
  const std::optional<Ints> axis = AxesOf(split->input(even ? 0 : 2), rank);
  if (axis && SameAxis(axis->front(), op.axis, rank)) patch.Replace(split->input(even ? 1 : 0));
}

void MergePads(const Node& node, const ops::Pad& op, Patch& patch) {
  if (ScalarOf(node.input(2)) == 0) {
    return patch.Replace(patch.Emit(op, {node.input(0), node.input(1)}));
  }
  const auto inner = SoleUseProducer<ops::Pad>(node.input(0));
  if (!inner || inner.input(2) != node.input(2)) return;
  std::optional<Ints> amounts = node.input(1)->Numbers();
  const std::optional<Ints> more = inner.input(1)->Numbers();
  if (!amounts || !more || amounts->size() != more->size()) return;
  for (size_t i = 0; i < more->size(); ++i) {
    if (std::max((*amounts)[i], (*more)[i]) > INT32_MAX / 2) return;
    (*amounts)[i] += (*more)[i];
  }
  patch.Replace(patch.Emit(op, {inner.input(0), PaddingsConstant(patch, *amounts), node.input(2)}));
}

}  // namespace

Rules SelectionRules() {
  static constexpr Rule kRules[] = {
      PlainRule<UnpackOfPack>("unpack_of_pack"),
      PlainRule<PackOfUnpack>("pack_of_unpack"),
      PlainRule<IndexOfPack>("index_of_pack"),
      PlainRule<MergeSlices>("merge_slices"),
      PlainRule<TidyConcat>("tidy_concat"),
      PlainRule<ConcatOfSplit>("concat_of_split"),
      PlainRule<MergePads>("merge_pads"),
      PlainRule<SliceWithConstantSize>("slice_with_constant_size"),
  };
  return kRules;
}

}  // namespace flatlite
