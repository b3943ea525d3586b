#include "graph/compose/reshaping.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "graph/ops/indexing.h"
#include "graph/ops/shaping.h"

namespace flatlite {

Value* ReshapedFrom(const Value* value) {
  const Node* node = value->producer();
  if (node == nullptr) return nullptr;
  const Op& op = node->op();
  const bool reshapes = op.Is<ops::Reshape>() || op.Is<ops::ExpandDims>() || op.Is<ops::Squeeze>();
  return reshapes ? node->input(0) : nullptr;
}

Value* TryReshape(Builder& builder, Value* x, const Shape& shape) {
  if (x->shape() == shape) return x;
  if (!shape.has_rank()) return nullptr;
  Ints dims;
  for (const Dim& dim : shape.dims()) dims.push_back(dim.number_or(-1));
  const auto unknown = std::count(dims.begin(), dims.end(), -1);
  const bool empty = std::count(dims.begin(), dims.end(), 0) > 0;
  if (unknown > (empty ? 0 : 1)) return nullptr;
  return builder.Reshape(x, dims);
}

std::optional<Ints> MapAxes(const Shape& from, const Shape& to) {
  if (!from.has_rank() || !to.has_rank()) return std::nullopt;
  int next = 0;
  const auto skip_ones = [&] {
    while (next < from.rank() && from[next] == 1) ++next;
  };
  Ints map;
  for (const Dim& dim : to.dims()) {
    skip_ones();
    if (dim != 1 && dim != from[next]) return std::nullopt;
    map.push_back(dim == 1 ? -1 : next++);
  }
  skip_ones();
  if (next != from.rank()) return std::nullopt;
  return map;
}

Value* ExpandToRank(Builder& builder, Value* x, int rank) {
  for (int have = x->rank(); have < rank; ++have) x = builder.ExpandDims(x, 0);
  return x;
}

Value* ReshapeToSizes(Builder& builder, Value* x, const Values& sizes) {
  return sizes.empty() ? builder.Reshape(x, Ints{}) : builder.Reshape(x, builder.Pack(sizes));
}

Ints IdentityPermutation(int rank) {
  Ints permutation(rank);
  std::iota(permutation.begin(), permutation.end(), 0);
  return permutation;
}

Ints InversePermutation(const Ints& permutation) {
  Ints inverse(permutation.size());
  for (size_t i = 0; i < permutation.size(); ++i) inverse[permutation[i]] = i;
  return inverse;
}

Ints SwapLastTwo(int rank) {
  Ints permutation = IdentityPermutation(rank);
  std::swap(permutation[rank - 1], permutation[rank - 2]);
  return permutation;
}

Value* PaddingsConstant(Builder& builder, const Ints& before_and_after) {
  const auto rank = static_cast<int64_t>(before_and_after.size() / 2);
  return builder.Constant(Tensor::OfInts(DType::kI32, {rank, 2}, before_and_after));
}

bool PlainSlice::Range::TakesAll(const Dim& size) const {
  if (shrink) return size == 1;
  return step == 1 && begin.value_or(0) == 0 && (!end || *end >= size.number_or(INT32_MAX));
}

std::optional<PlainSlice> PlainSlice::Of(const Node& node) {
  const auto* op = node.As<ops::StridedSlice>();
  if (op == nullptr || op->end_is_offset || node.input(0)->rank() < 0) return std::nullopt;
  const std::optional<Ints> begin = node.input(1)->Numbers();
  const std::optional<Ints> end = node.input(2)->Numbers();
  const std::optional<Ints> steps = node.input(3)->Numbers();
  if (!begin || !end || !steps || begin->size() > 31) return std::nullopt;

  const int rank = node.input(0)->rank();
  const int count = static_cast<int>(begin->size());
  const auto has = [](int mask, int entry) { return ((mask >> entry) & 1) != 0; };
  int unnamed = rank;
  for (int i = 0; i < count; ++i) unnamed -= !has(op->ellipsis_mask | op->new_axis_mask, i);

  PlainSlice slice;
  int result_axis = 0;
  for (int i = 0; i < count; ++i) {
    if (has(op->ellipsis_mask, i)) {
      for (; unnamed > 0; --unnamed, ++result_axis) slice.ranges.emplace_back();
    } else if (has(op->new_axis_mask, i)) {
      slice.new_axes.push_back(result_axis++);
    } else if (has(op->shrink_mask, i)) {
      const int64_t index = has(op->begin_mask, i) ? 0 : (*begin)[i];
      if (has(op->begin_mask, i) && (*steps)[i] < 0) return std::nullopt;
      slice.ranges.push_back({index, std::min<int64_t>(index, INT32_MAX) + 1, 1, true});
    } else {
      Range range{.step = (*steps)[i]};
      if (!has(op->begin_mask, i)) range.begin = (*begin)[i];
      if (!has(op->end_mask, i)) range.end = (*end)[i];
      slice.ranges.push_back(range);
      ++result_axis;
    }
  }
  slice.ranges.resize(rank);
  return slice;
}

Value* PlainSlice::Emit(Builder& builder, Value* x) const {
  ops::StridedSlice op;
  Ints begin;
  Ints end;
  Ints steps;
  for (const Range& range : ranges) {
    const int bit = 1 << begin.size();
    if (!range.begin) op.begin_mask |= bit;
    if (!range.end) op.end_mask |= bit;
    if (range.shrink) op.shrink_mask |= bit;
    begin.push_back(range.begin.value_or(0));
    end.push_back(range.end.value_or(0));
    steps.push_back(range.step);
  }
  if (!ranges.empty()) {
    x = builder.Emit(
        op, {x, builder.IntVector(begin), builder.IntVector(end), builder.IntVector(steps)});
  }
  for (const int64_t axis : new_axes) x = builder.ExpandDims(x, static_cast<int>(axis));
  return x;
}

}  // namespace flatlite
