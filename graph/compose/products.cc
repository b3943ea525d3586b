#include "graph/compose/products.h"

#include <algorithm>
#include <utility>

#include "graph/compose/axes.h"
#include "graph/compose/requirements.h"
#include "graph/ops/neural.h"

namespace flatlite {
namespace {

// There is no product of integers or float64, and float32 would not be exact.
Expr MultiplyTermByTerm(Builder& builder, Value* a, Value* b, bool transpose_a, bool transpose_b) {
  const Expr rows = Expr(
      builder, builder.ExpandDims(transpose_a ? SwapLastAxes(builder, a) : Expr(builder, a), -1));
  const Expr columns = Expr(
      builder, builder.ExpandDims(transpose_b ? SwapLastAxes(builder, b) : Expr(builder, b), -3));
  if (!MayEqual(rows->dim(-2), columns->dim(-2))) return Reject(builder, "its matrices do not fit");
  return SumOver(builder, rows * columns, {-2});
}

Expr MultiplyFloatMatrices(Builder& builder, Value* a, Value* b, bool transpose_a,
                           bool transpose_b) {
  if (b->rank() != 2 || !IsWeights(b) || b->shape().element_count() == Dim(0)) {
    return Expr(builder, builder.Emit(ops::BatchMatMul{transpose_a, transpose_b}, {a, b}));
  }
  if (transpose_a) a = SwapLastAxes(builder, a);
  Value* weights = transpose_b ? b : TransposeWeights(builder, b, {1, 0});
  if (a->rank() == 0 || a->rank() == 1 || !MayEqual(a->dim(-1), weights->dim(1))) {
    return Reject(builder, "weights for ", weights->dim(1), " features do not fit the shape ",
                  Describe(a->shape()));
  }
  return Expr(builder,
              builder.Emit(ops::FullyConnected{.keep_dims = a->rank() != 2}, {a, weights}));
}

int AxisOfLabel(const Ints& labels, int64_t label) {
  return static_cast<int>(std::find(labels.begin(), labels.end(), label) - labels.begin());
}

// Those of `labels` that are, or are not, among `others`.
Ints SelectLabels(const Ints& labels, const Ints& others, bool among) {
  Ints selected;
  for (const int64_t label : labels) {
    if (HasLabel(others, label) == among) selected.push_back(label);
  }
  return selected;
}

Ints JoinLabels(std::initializer_list<Ints> groups) {
  Ints labels;
  for (const Ints& group : groups) labels.insert(labels.end(), group.begin(), group.end());
  return labels;
}

Expr InLabelOrder(Builder& builder, const Labelled& x, const Ints& order) {
  Ints permutation;
  for (const int64_t label : order) permutation.push_back(AxisOfLabel(x.labels, label));
  return TransposeWeights(builder, x.value, permutation);
}

Sizes SizesOfLabels(Builder& builder, const Labelled& x, const Ints& labels) {
  Sizes sizes;
  for (const int64_t label : labels) {
    sizes.emplace_back(SizeAlong(builder, x.value, AxisOfLabel(x.labels, label)));
  }
  return sizes;
}

Labelled SumOtherLabels(Builder& builder, const Labelled& x, const Ints& kept) {
  Ints axes;
  for (const int64_t label : SelectLabels(x.labels, kept, false)) {
    axes.push_back(AxisOfLabel(x.labels, label));
  }
  return {axes.empty() ? x.value : SumOver(builder, x.value, axes),
          SelectLabels(x.labels, kept, true)};
}

// With the axes of `batch` first, and each of the two groups as one axis.
Expr AsMatrices(Builder& builder, const Labelled& x, const Ints& batch, const Ints& rows,
                const Ints& columns) {
  const Expr ordered = InLabelOrder(builder, x, JoinLabels({batch, rows, columns}));
  if (rows.size() == 1 && columns.size() == 1) return ordered;
  return ReshapeWeights(builder, ordered,
                        Joined(SizesOfLabels(builder, x, batch),
                               {ProductOf(builder, SizesOfLabels(builder, x, rows)),
                                ProductOf(builder, SizesOfLabels(builder, x, columns))}));
}

// Whether the last axis is among `group`, which then had better stay last.
bool EndsInGroup(const Labelled& x, const Ints& group) {
  return !x.labels.empty() && HasLabel(group, x.labels.back());
}

// A product with nothing to sum over.
Expr MultiplyLabelled(Builder& builder, const Labelled& a, const Labelled& b, const Ints& result) {
  const auto spread = [&](const Labelled& x) {
    Sizes sizes;
    for (const int64_t label : result) {
      sizes.push_back(HasLabel(x.labels, label) ? SizesOfLabels(builder, x, {label})[0]
                                                : ValueOrNumber(1));
    }
    const Expr ordered = InLabelOrder(builder, x, SelectLabels(result, x.labels, true));
    return x.labels.size() == result.size() ? ordered : ReshapeTo(builder, ordered, sizes);
  };
  const Expr left = spread(a);
  return left * spread(b);
}

}  // namespace

Expr MultiplyMatrices(Builder& builder, Value* a, Value* b, bool transpose_a, bool transpose_b,
                      IntegerSums sums) {
  const Dim depth = Merge(a->dim(transpose_a ? -2 : -1), b->dim(transpose_b ? -1 : -2));
  if (a->dtype() == DType::kF64 || (IsInteger(a->dtype()) && !IsExactInFloat(a, b, depth, sums))) {
    return MultiplyTermByTerm(builder, a, b, transpose_a, transpose_b);
  }
  return ProductInFloat(builder, a, b, depth, sums, [&](Value* left, Value* right) {
    return MultiplyFloatMatrices(builder, left, right, transpose_a, transpose_b);
  });
}

Expr SwapLastAxes(Builder& builder, Value* x) {
  const int rank = KnownRank(builder, x);
  return MoveAxis(builder, x, rank - 1, rank - 2);
}

bool HasLabel(const Ints& labels, int64_t label) {
  return std::find(labels.begin(), labels.end(), label) != labels.end();
}

Labelled TakeDiagonals(Builder& builder, Labelled x) {
  for (int second = static_cast<int>(x.labels.size()) - 1; second > 0 && builder.ok(); --second) {
    const int first = AxisOfLabel(x.labels, x.labels[second]);
    if (first == second) continue;
    const int64_t size = KnownDim(builder, x.value, first);
    if (size != KnownDim(builder, x.value, second))
      Reject(builder, "a repeated label has two sizes");
    const Expr paired = MoveAxis(builder, x.value, second, first + 1);
    const int rank = static_cast<int>(x.labels.size());
    const Sizes merged =
        Joined(Joined(SizesOf(builder, paired, 0, first), {ProductOf(builder, {size, size})}),
               SizesOf(builder, paired, first + 2, rank));
    x.value = StrideAxis(builder, ReshapeTo(builder, paired, merged), first, 0, 0, size + 1);
    x.labels.erase(x.labels.begin() + second);
  }
  return x;
}

Expr Contract(Builder& builder, Labelled a, Labelled b, const Ints& result, IntegerSums sums) {
  if (IsWeights(a.value) && !IsWeights(b.value)) std::swap(a, b);
  a = SumOtherLabels(builder, a, JoinLabels({b.labels, result}));
  b = SumOtherLabels(builder, b, JoinLabels({a.labels, result}));
  const Ints shared = SelectLabels(a.labels, b.labels, true);
  const Ints batch = SelectLabels(result, shared, true);
  const Ints summed = SelectLabels(shared, result, false);
  if (summed.empty()) return MultiplyLabelled(builder, a, b, result);
  const Ints left = SelectLabels(a.labels, shared, false);
  const bool is_dense = batch.empty() && IsWeights(b.value);
  const Ints right = is_dense ? SelectLabels(result, SelectLabels(b.labels, shared, false), true)
                              : SelectLabels(b.labels, shared, false);

  Expr product = Expr(builder, a.value);
  if (is_dense && left.size() > 1) {  // The leading axes stay apart.
    const Ints leading(left.begin(), left.end() - 1);
    const Expr rows = AsMatrices(builder, a, leading, {left.back()}, summed);
    product = MultiplyMatrices(builder, rows, AsMatrices(builder, b, {}, right, summed), false,
                               true, sums);
  } else {
    const bool flip_a = !is_dense && EndsInGroup(a, left);
    const bool flip_b = is_dense || EndsInGroup(b, summed);
    const Expr rows = AsMatrices(builder, a, batch, flip_a ? summed : left, flip_a ? left : summed);
    const Expr columns =
        AsMatrices(builder, b, batch, flip_b ? right : summed, flip_b ? summed : right);
    product = MultiplyMatrices(builder, rows, columns, flip_a, flip_b, sums);
  }
  const bool left_fits = left.size() == 1 || (is_dense && !left.empty());
  if (!left_fits || right.size() != 1) {
    const Sizes sizes =
        Joined(SizesOf(builder, product, 0, static_cast<int>(batch.size())),
               Joined(SizesOfLabels(builder, a, left), SizesOfLabels(builder, b, right)));
    product = ReshapeTo(builder, product, sizes);
  }
  return InLabelOrder(builder, {product, JoinLabels({batch, left, right})}, result);
}

Expr Contract(Builder& builder, const Labelled& x, const Ints& result) {
  return InLabelOrder(builder, SumOtherLabels(builder, x, result), result);
}

}  // namespace flatlite
