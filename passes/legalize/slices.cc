// Strided slices, in the plain form that every kernel gets right.
#include <algorithm>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/ops/indexing.h"
#include "graph/ops/shaping.h"
#include "passes/legalize/rules.h"

namespace flatlite {
namespace {

// As PlainSlice does, for bounds that are computed as the model runs.
Value* SliceEveryAxisByComputedBounds(Builder& b, const Node& node, const ops::StridedSlice& op) {
  const int rank = node.input(0)->rank();
  const auto count = static_cast<int>(node.input(1)->dim(0).number_or(0));
  if (rank < 1 || count < 1 || count > 31) return nullptr;
  int unnamed = rank;
  for (int i = 0; i < count; ++i) unnamed -= !HasBit(op.ellipsis_mask | op.new_axis_mask, i);

  Ints entries;  // For each axis. `count` stands for one that is taken whole.
  Ints new_axes;
  int result_axis = 0;
  for (int i = 0; i < count; ++i) {
    if (HasBit(op.ellipsis_mask, i)) {
      for (; unnamed > 0; --unnamed, ++result_axis) entries.push_back(count);
    } else if (HasBit(op.new_axis_mask, i)) {
      new_axes.push_back(result_axis++);
    } else {
      entries.push_back(i);
      result_axis += !HasBit(op.shrink_mask, i);
    }
  }
  entries.resize(rank, count);

  ops::StridedSlice plain{.end_is_offset = op.end_is_offset};
  for (int axis = 0; axis < rank; ++axis) {
    const auto entry = static_cast<int>(entries[axis]);
    if (entry == count || HasBit(op.begin_mask, entry)) plain.begin_mask |= 1 << axis;
    if (entry == count || HasBit(op.end_mask, entry)) plain.end_mask |= 1 << axis;
    if (entry != count && HasBit(op.shrink_mask, entry)) plain.shrink_mask |= 1 << axis;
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

}  // namespace

void MakeSlicePlain(const Node& node, const Target& target, Patch& patch) {
  const auto* op = node.As<ops::StridedSlice>();
  if (op == nullptr) return;
  Value* x = node.input(0);
  const bool plain = op->ellipsis_mask == 0 && op->new_axis_mask == 0 &&
                     node.input(1)->dim(0) == x->rank() && x->rank() > 0;
  const auto has_made_it = [&](const Workaround& workaround) {
    return workaround.has_made != nullptr && workaround.has_made(node, target);
  };
  if (plain || std::ranges::any_of(target.workarounds, has_made_it)) return;
  Value* result = nullptr;
  if (const std::optional<PlainSlice> slice = PlainSlice::Of(node)) {
    // Reference kernels want one entry for each axis.
    result = slice->Emit(patch, x);
  } else if (op->new_axis_mask != 0 || op->ellipsis_mask != 0 ||
             RankOfNode(node) > target.KernelFor(*op).max_rank) {
    result = SliceEveryAxisByComputedBounds(patch, node, *op);
  }
  if (result != nullptr) patch.Replace(result);
}

}  // namespace flatlite
