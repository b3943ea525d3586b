#include "graph/compose/axes.h"

#include <algorithm>
#include <numeric>

#include "graph/compose/requirements.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/shaping.h"

namespace flatlite {

Ints AxesFrom(int first, int end) {
  Ints axes(std::max(end - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Expr AlongAxis(Builder& builder, Value* vector, int axes_after) {
  if (axes_after <= 0 || vector->rank() == 0) return Expr(builder, vector);
  Ints dims(axes_after + 1, 1);
  dims[0] = vector->rank() == 1 ? vector->dim(0).number_or(-1) : -1;
  return Expr(builder, builder.Reshape(vector, dims));
}

Expr MoveAxis(Builder& builder, Value* x, int from, int to) {
  if (from == to) return Expr(builder, x);
  const int rank = KnownRank(builder, x);
  from = CheckedAxis(builder, from, rank);
  to = CheckedAxis(builder, to, rank);
  if (!builder.ok()) return Expr(builder, x);
  Ints order = AxesFrom(0, rank);
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return Expr(builder, builder.Transpose(x, order));
}

Expr StrideAxis(Builder& builder, Value* x, int axis, int64_t begin, int64_t end, int64_t step) {
  if (!builder.ok() || (begin == 0 && end == 0 && step == 1)) return Expr(builder, x);
  const int count = std::max(x->rank(), axis + 1);
  Ints begins(count, 0);
  Ints ends(count, 0);
  Ints steps(count, 1);
  begins[axis] = begin;
  ends[axis] = end;
  steps[axis] = step;
  const int others = ((1 << count) - 1) & ~(1 << axis);
  const ops::StridedSlice op{.begin_mask = others,
                             .end_mask = end == 0 ? others | (1 << axis) : others};
  return Expr(builder, builder.Emit(op, {x, builder.IntVector(begins), builder.IntVector(ends),
                                         builder.IntVector(steps)}));
}

Expr PadWith(Builder& builder, Value* x, const Sizes& amounts, Value* value) {
  if (std::all_of(amounts.begin(), amounts.end(),
                  [](const ValueOrNumber& amount) { return NumberOfSize(amount) == 0; })) {
    return Expr(builder, x);
  }
  const auto rank = static_cast<int64_t>(amounts.size() / 2);
  return Expr(builder,
              builder.Emit(ops::Pad{},
                           {x, builder.Reshape(VectorOf(builder, amounts), Ints{rank, 2}), value}));
}

Expr PadAxis(Builder& builder, Value* x, int axis, ValueOrNumber before, ValueOrNumber after,
             Value* value) {
  const int rank = KnownRank(builder, x);
  axis = CheckedAxis(builder, axis, rank);
  if (!builder.ok()) return Expr(builder, x);
  Sizes amounts(2 * rank, ValueOrNumber(0));
  amounts[2 * axis] = before;
  amounts[2 * axis + 1] = after;
  return PadWith(builder, x, amounts, value);
}

Values SplitEvenly(Builder& builder, Value* x, int axis, int count) {
  if (count == 1) return {x};
  return builder.EmitAll(ops::Split{count}, {builder.Int(axis), x}, count);
}

Values Unstack(Builder& builder, Value* x, int axis, int count) {
  return builder.EmitAll(ops::Unpack{axis, count}, {x}, count);
}

Expr SumOver(Builder& builder, Value* x, const Ints& axes, bool keep_dims) {
  return Expr(builder, builder.Reduce(ops::Reduce::kSum, x, axes, keep_dims));
}

Expr MeanOver(Builder& builder, Value* x, const Ints& axes, bool keep_dims) {
  return Expr(builder, builder.Reduce(ops::Reduce::kMean, x, axes, keep_dims));
}

Expr ToChannelsLast(Builder& builder, Value* x, int rank) {
  Ints order = AxesFrom(0, rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return Expr(builder, builder.Transpose(x, order));
}

Expr ToChannelsFirst(Builder& builder, Value* x, int rank) {
  Ints order = AxesFrom(0, rank);
  std::rotate(order.begin() + 1, order.end() - 1, order.end());
  return Expr(builder, builder.Transpose(x, order));
}

}  // namespace flatlite
