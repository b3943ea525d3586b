// Matrix products and Einstein sums.
#include "converter/tensorflow/importer/ops/products.h"

#include <algorithm>
#include <utility>

#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/ops/composing.h"
#include "converter/tensorflow/importer/ops/weights.h"
#include "graph/ops/neural.h"

namespace flatlite::importer {
namespace {

Expr SwapLastAxes(Site& in, Value* x) {
  const int rank = in.KnownRank(x);
  return MoveAxis(in, x, rank - 1, rank - 2);
}

// There is no product of integers or float64, and float32 would not be exact.
Expr MultiplyTermByTerm(Site& in, Value* a, Value* b, bool transpose_a, bool transpose_b) {
  const Expr rows = in(in.ExpandDims(transpose_a ? SwapLastAxes(in, a) : in(a), -1));
  const Expr columns = in(in.ExpandDims(transpose_b ? SwapLastAxes(in, b) : in(b), -3));
  if (!MayEqual(rows->dim(-2), columns->dim(-2))) return in.Reject("its matrices do not fit");
  return SumOver(in, rows * columns, {-2});
}

Expr MultiplyFloatMatrices(Site& in, Value* a, Value* b, bool transpose_a, bool transpose_b) {
  if (b->rank() != 2 || !IsWeights(b) || b->shape().element_count() == Dim(0)) {
    return in(in.Emit(ops::BatchMatMul{transpose_a, transpose_b}, {a, b}));
  }
  if (transpose_a) a = SwapLastAxes(in, a);
  Value* weights = transpose_b ? b : TransposeWeights(in, b, {1, 0});
  if (a->rank() == 0 || a->rank() == 1 || !MayEqual(a->dim(-1), weights->dim(1))) {
    return in.Reject("weights for ", weights->dim(1), " features do not fit the shape ",
                     Describe(a->shape()));
  }
  return in(in.Emit(ops::FullyConnected{.keep_dims = a->rank() != 2}, {a, weights}));
}

Results ImportMatMul(Site& in) {
  const Expr a = in.Input(0);
  const Expr b = in.Input(1);
  in.ExpectRank(a, 2, "first operand");
  in.ExpectRank(b, 2, "second operand");
  const bool transpose_a = in.BoolAttr("transpose_a", false);
  const bool transpose_b = in.BoolAttr("transpose_b", false);
  return MultiplyMatrices(in, a, b, transpose_a, transpose_b);
}

Results ImportBatchMatMul(Site& in) {
  Expr a = in.Input(0);
  Expr b = in.Input(1);
  const DType result = in.TypeAttr("Tout", a->dtype());
  a = CastTo(a, result);
  b = CastTo(b, result);
  return MultiplyMatrices(in, a, b, in.BoolAttr("adj_x", false), in.BoolAttr("adj_y", false));
}

Results ImportSparseTimesDense(Site& in) {
  const bool adjoint = in.BoolAttr("adjoint_a", false);
  const Expr indices = in.IndexInput(0);
  const Expr dense = in.BoolAttr("adjoint_b", false) ? SwapLastAxes(in, in.Input(3)) : in.Input(3);
  const Expr terms = in(in.Gather(dense, in.IndexAxis(indices, 1, adjoint ? 0 : 1))) *
                     AlongAxis(in, in.Input(1), 1);
  return in.Emit(ops::UnsortedSegment{}, {terms, in.IndexAxis(indices, 1, adjoint ? 1 : 0),
                                          in.IndexAxis(in.IndexInput(2), 0, adjoint ? 1 : 0)});
}

bool HasLabel(const Ints& labels, int64_t label) {
  return std::find(labels.begin(), labels.end(), label) != labels.end();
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

Expr InLabelOrder(Site& in, const Labelled& x, const Ints& order) {
  Ints permutation;
  for (const int64_t label : order) permutation.push_back(AxisOfLabel(x.labels, label));
  return TransposeWeights(in, x.value, permutation);
}

Sizes SizesOfLabels(Site& in, const Labelled& x, const Ints& labels) {
  Sizes sizes;
  for (const int64_t label : labels) {
    sizes.emplace_back(SizeAlong(in, x.value, AxisOfLabel(x.labels, label)));
  }
  return sizes;
}

Labelled SumOtherLabels(Site& in, const Labelled& x, const Ints& kept) {
  Ints axes;
  for (const int64_t label : SelectLabels(x.labels, kept, false)) {
    axes.push_back(AxisOfLabel(x.labels, label));
  }
  return {axes.empty() ? x.value : SumOver(in, x.value, axes), SelectLabels(x.labels, kept, true)};
}

// With the axes of `batch` first, and each of the two groups as one axis.
Expr AsMatrices(Site& in, const Labelled& x, const Ints& batch, const Ints& rows,
                const Ints& columns) {
  const Expr ordered = InLabelOrder(in, x, JoinLabels({batch, rows, columns}));
  if (rows.size() == 1 && columns.size() == 1) return ordered;
  return ReshapeWeights(
      in, ordered,
      Joined(SizesOfLabels(in, x, batch), {ProductOf(in, SizesOfLabels(in, x, rows)),
                                           ProductOf(in, SizesOfLabels(in, x, columns))}));
}

// Whether the last axis is among `group`, which then had better stay last.
bool EndsInGroup(const Labelled& x, const Ints& group) {
  return !x.labels.empty() && HasLabel(group, x.labels.back());
}

// Takes the diagonal wherever a label stands twice.
Labelled TakeDiagonals(Site& in, Labelled x) {
  for (int second = static_cast<int>(x.labels.size()) - 1; second > 0 && in.ok(); --second) {
    const int first = AxisOfLabel(x.labels, x.labels[second]);
    if (first == second) continue;
    const int64_t size = in.KnownDim(x.value, first);
    if (size != in.KnownDim(x.value, second)) in.Reject("a repeated label has two sizes");
    const Expr paired = MoveAxis(in, x.value, second, first + 1);
    const int rank = static_cast<int>(x.labels.size());
    const Sizes merged =
        Joined(Joined(SizesOf(in, paired, 0, first), {ProductOf(in, {size, size})}),
               SizesOf(in, paired, first + 2, rank));
    x.value = StrideAxis(in, ReshapeTo(in, paired, merged), first, 0, 0, size + 1);
    x.labels.erase(x.labels.begin() + second);
  }
  return x;
}

// A letter is its own label. The axes of an ellipsis are -1, -2 and so on, from its end.
Ints ParseLabels(Site& in, std::string_view text, int ellipsis_rank) {
  Ints labels;
  const size_t ellipsis = text.find("...");
  for (size_t i = 0; i < text.size(); ++i) {
    if (i == ellipsis) {
      for (int axis = -ellipsis_rank; axis < 0; ++axis) labels.push_back(axis);
      i += 2;
    } else if (text[i] == '.' || text[i] == ',') {
      in.Reject("its equation has the malformed term ", Quoted(text));
    } else {
      labels.push_back(static_cast<unsigned char>(text[i]));
    }
  }
  return labels;
}

Labelled LabelOperand(Site& in, Value* x, std::string_view term, int& ellipsis_rank) {
  int rank = 0;
  if (term.find("...") != std::string_view::npos) {
    rank = std::max(in.KnownRank(x) - static_cast<int>(term.size() - 3), 0);
  }
  ellipsis_rank = std::max(ellipsis_rank, rank);
  Labelled operand{x, ParseLabels(in, term, rank)};
  if (!in.ExpectRank(x, static_cast<int>(operand.labels.size()), "operand")) return {x, {}};
  return TakeDiagonals(in, operand);
}

Results ImportEinsum(Site& in) {
  constexpr size_t kLongestEquation = 64;
  std::string equation = in.StringAttr("equation");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  const size_t comma = equation.find(',');
  const bool is_product = in.input_count() == 2;
  if (arrow == std::string::npos || equation.size() > kLongestEquation ||
      (comma < arrow) != is_product) {
    return in.Reject("its equation ", Quoted(equation), " does not fit its inputs");
  }
  const std::string_view terms = std::string_view(equation).substr(0, arrow);
  int ellipsis_rank = 0;
  const Labelled a = LabelOperand(in, in.Input(0), terms.substr(0, comma), ellipsis_rank);
  const Labelled b = is_product
                         ? LabelOperand(in, in.Input(1), terms.substr(comma + 1), ellipsis_rank)
                         : Labelled{};
  const Ints result = ParseLabels(in, std::string_view(equation).substr(arrow + 2), ellipsis_rank);
  for (const int64_t label : result) {
    if (std::count(result.begin(), result.end(), label) > 1) {
      return in.Refuse("its result repeats a label: use tf.linalg.diag");
    }
    if (!HasLabel(a.labels, label) && !HasLabel(b.labels, label)) {
      return in.Reject("the result of ", Quoted(equation), " has a label of its own");
    }
  }
  if (!in.ok()) return a.value;
  return is_product ? Contract(in, a, b, result)
                    : InLabelOrder(in, SumOtherLabels(in, a, result), result);
}

// A product with nothing to sum over.
Expr MultiplyLabelled(Site& in, const Labelled& a, const Labelled& b, const Ints& result) {
  const auto spread = [&](const Labelled& x) {
    Sizes sizes;
    for (const int64_t label : result) {
      sizes.push_back(HasLabel(x.labels, label) ? SizesOfLabels(in, x, {label})[0] : Term(1));
    }
    const Expr ordered = InLabelOrder(in, x, SelectLabels(result, x.labels, true));
    return x.labels.size() == result.size() ? ordered : ReshapeTo(in, ordered, sizes);
  };
  const Expr left = spread(a);
  return left * spread(b);
}

}  // namespace

Expr MultiplyMatrices(Site& in, Value* a, Value* b, bool transpose_a, bool transpose_b) {
  const Dim depth = Merge(a->dim(transpose_a ? -2 : -1), b->dim(transpose_b ? -1 : -2));
  if (a->dtype() == DType::kF64 || (IsInteger(a->dtype()) && !IsExactInFloat(in, a, b, depth))) {
    return MultiplyTermByTerm(in, a, b, transpose_a, transpose_b);
  }
  return ProductInFloat(in, a, b, depth, [&](Value* left, Value* right) {
    return MultiplyFloatMatrices(in, left, right, transpose_a, transpose_b);
  });
}

Expr Contract(Site& in, Labelled a, Labelled b, const Ints& result) {
  if (IsWeights(a.value) && !IsWeights(b.value)) std::swap(a, b);
  a = SumOtherLabels(in, a, JoinLabels({b.labels, result}));
  b = SumOtherLabels(in, b, JoinLabels({a.labels, result}));
  const Ints shared = SelectLabels(a.labels, b.labels, true);
  const Ints batch = SelectLabels(result, shared, true);
  const Ints summed = SelectLabels(shared, result, false);
  if (summed.empty()) return MultiplyLabelled(in, a, b, result);
  const Ints left = SelectLabels(a.labels, shared, false);
  const bool is_dense = batch.empty() && IsWeights(b.value);
  const Ints right = is_dense ? SelectLabels(result, SelectLabels(b.labels, shared, false), true)
                              : SelectLabels(b.labels, shared, false);

  Expr product = in(a.value);
  if (is_dense && left.size() > 1) {  // The leading axes stay apart.
    const Ints leading(left.begin(), left.end() - 1);
    const Expr rows = AsMatrices(in, a, leading, {left.back()}, summed);
    product = MultiplyMatrices(in, rows, AsMatrices(in, b, {}, right, summed), false, true);
  } else {
    const bool flip_a = !is_dense && EndsInGroup(a, left);
    const bool flip_b = is_dense || EndsInGroup(b, summed);
    const Expr rows = AsMatrices(in, a, batch, flip_a ? summed : left, flip_a ? left : summed);
    const Expr columns = AsMatrices(in, b, batch, flip_b ? right : summed, flip_b ? summed : right);
    product = MultiplyMatrices(in, rows, columns, flip_a, flip_b);
  }
  const bool left_fits = left.size() == 1 || (is_dense && !left.empty());
  if (!left_fits || right.size() != 1) {
    const Sizes sizes = Joined(SizesOf(in, product, 0, static_cast<int>(batch.size())),
                               Joined(SizesOfLabels(in, a, left), SizesOfLabels(in, b, right)));
    product = ReshapeTo(in, product, sizes);
  }
  return InLabelOrder(in, {product, JoinLabels({batch, left, right})}, result);
}

Operations ProductOperations() {
  return {
      {"MatMul", 2, ImportMatMul},
      {"SparseMatMul", 2, ImportMatMul},
      {"BatchMatMul", 2, ImportBatchMatMul},
      {"BatchMatMulV2", 2, ImportBatchMatMul},
      {"BatchMatMulV3", 2, ImportBatchMatMul},
      {"Einsum", {1, 2}, ImportEinsum, "No label may stand twice in the result."},
      {"SparseTensorDenseMatMul", 4, ImportSparseTimesDense},
  };
}

}  // namespace flatlite::importer
