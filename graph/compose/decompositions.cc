#include "graph/compose/decompositions.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/linear_systems.h"
#include "graph/compose/looping.h"
#include "graph/compose/products.h"
#include "graph/compose/requirements.h"
#include "graph/compose/sizes.h"
#include "graph/ops/indexing.h"
#include "graph/ops/reduction.h"

namespace flatlite {
namespace {

// Both methods converge quadratically, well within these.
constexpr int kJacobiSweeps = 12;
constexpr int kRootSteps = 32;

Values RepeatTimes(Builder& builder, std::string_view name, int64_t count, Values state,
                   const std::function<void(Builder&, Values&)>& step) {
  state.push_back(builder.Int(0));
  return RepeatWhile(
      builder, name, state,
      [&](Builder& at, const Values& all) { return Expr(at, all.back()) < count; },
      [&](Builder& at, Values all) {
        step(at, all);
        all.back() = Expr(at, all.back()) + 1;
        return all;
      });
}

// Above zero, and with the matrix's rank.
Expr LargestEntry(Expr x) {
  return Max(Expr(x.builder(), x.builder().Reduce(ops::Reduce::kMax, Abs(x), {-2, -1}, true)),
             FLT_MIN);
}

Expr ColumnProducts(Expr a, Expr b) { return SumOver(a.builder(), a * b, {-2}, true); }

Expr IdentityForEach(Builder& builder, Expr matrix, int64_t size) {
  const Sizes sizes = Joined(SizesOf(builder, matrix, 0, matrix->rank() - 2), {size, size});
  return {builder, builder.Emit(ops::BroadcastTo{},
                                {IdentityMatrix(builder, size), VectorOf(builder, sizes)})};
}

// The pairing for the next round. Each round pairs column i of the first half with column i of the
// second. All but the first column then rotate by one place, so that n - 1 rounds cover every pair
// of n columns.
Ints NextRound(int64_t half) {
  Ints order = AxesFrom(0, static_cast<int>(2 * half));
  if (half == 1) return order;
  for (int64_t i = 1; i < half; ++i) order[i] = i == 1 ? half : i - 1;
  for (int64_t i = half; i < 2 * half; ++i) order[i] = i + 1 < 2 * half ? i + 1 : half - 1;
  return order;
}

// matrix * turn = scale * columns, where `turn` is orthogonal and the columns are at right angles.
struct TurnedColumns {
  Expr columns;
  Expr turn;
  Expr scale;
};

// One-sided Jacobi: rotates pairs of columns until they are orthogonal.
TurnedColumns TurnColumns(Builder& builder, Expr matrix) {
  const int64_t count = KnownDim(builder, matrix, -1);
  const int last = KnownRank(builder, matrix) - 1;
  if (last < 1) Reject(builder, "it takes matrices");
  if (!IsSmallSystem(builder, count)) return {matrix, matrix, matrix};
  const int64_t half = (count + 1) / 2;
  const Expr scale = LargestEntry(matrix);
  Values state{matrix / scale, IdentityForEach(builder, matrix, count)};
  for (Value*& x : state) x = PadAxis(builder, x, last, 0, count % 2);
  const auto round = [&](Builder& at, Values& all) {
    const auto halves = [&](Value* x) {
      const Values parts = SplitEvenly(at, x, last, 2);
      return std::pair(Expr(at, parts[0]), Expr(at, parts[1]));
    };
    const auto [left, right] = halves(all[0]);
    const Expr overlap = ColumnProducts(left, right) * 2;
    const Expr right_square = ColumnProducts(right, right);
    const Expr gap = right_square - ColumnProducts(left, left);
    // Their squares could underflow.
    const Expr larger = Max(Max(Abs(gap), Abs(overlap)), FLT_MIN);
    const Expr leg = Abs(gap) / larger;
    const Expr other_leg = Where(gap < 0, -overlap, overlap) / larger;
    const Expr tangent = other_leg / Max(leg + Sqrt(Square(leg) + Square(other_leg)), 1);
    const Expr cosine = 1 / Sqrt(Square(tangent) + 1);
    const Expr sine = cosine * tangent;
    // The cosine itself would round to one for small angles, and lengthen the columns.
    const Expr lean = sine / (cosine + 1);
    for (const int i : {0, 1}) {
      const auto [a, b] = halves(all[i]);
      const Values turned{a - sine * (b + lean * a), b + sine * (a - lean * b)};
      all[i] = at.Gather(at.Concat(turned, last), at.IntVector(NextRound(half)), last);
    }
  };
  state = RepeatTimes(builder, "jacobi", kJacobiSweeps * (2 * half - 1), state, round);
  const auto unpadded = [&](Value* x) { return StrideAxis(builder, x, last, 0, -(count % 2), 1); };
  return {unpadded(state[0]), unpadded(state[1]), scale};
}

// Gives (the row's numbers, largest first; their places).
Values RankRow(Builder& builder, Value* row) {
  Value* numbers = builder.Squeeze(row, {-2});
  return builder.EmitAll(ops::TopK{}, {numbers, builder.DimOf(numbers, -1)}, 2);
}

Expr ColumnsAt(Builder& builder, Value* matrix, Value* places) {
  return {builder,
          builder.Emit(ops::Gather{matrix->rank() - 1, matrix->rank() - 2}, {matrix, places})};
}

Expr LengthsOf(const TurnedColumns& turned) {
  return Sqrt(ColumnProducts(turned.columns, turned.columns)) * turned.scale;
}

// The eigenvalues as a row, in no order, and their vectors.
std::pair<Expr, Expr> Diagonalize(Builder& builder, Expr symmetric) {
  // With no negative eigenvalues, its singular vectors are its eigenvectors.
  Value* bound =
      builder.Reduce(ops::Reduce::kMax, SumOver(builder, Abs(symmetric), {-1}, true), {-2}, true);
  const Expr shift = IdentityMatrix(builder, KnownDim(builder, symmetric, -1)) * bound;
  const Expr vectors = TurnColumns(builder, symmetric + shift).turn;
  return {ColumnProducts(vectors, MultiplyMatrices(builder, symmetric, vectors)), vectors};
}

// Denman and Beavers' iteration, which needs an invertible matrix.
Expr RootByIteration(Builder& builder, Expr matrix) {
  const Values start{matrix, IdentityForEach(builder, matrix, KnownDim(builder, matrix, -1))};
  const auto step = [](Builder& at, Values& pair) {
    Value* inverses = Invert(at, {at, at.Pack({pair[1], pair[0]})});
    for (const int i : {0, 1}) pair[i] = (Expr(at, pair[i]) + at.IndexAxis(inverses, 0, i)) * 0.5;
  };
  return {builder, RepeatTimes(builder, "matrix_root", kRootSteps, start, step)[0]};
}

}  // namespace

QrFactors DecomposeQr(Builder& builder, Expr matrix, bool is_full) {
  const int64_t rows = KnownDim(builder, matrix, -2);
  const int64_t shorter = std::min(rows, KnownDim(builder, matrix, -1));
  const int last = matrix->rank() - 1;
  if (!IsSmallSystem(builder, shorter) || !WithinTableLimit(builder, {rows, rows}))
    return {matrix, matrix};
  const Expr scale = LargestEntry(matrix);
  const auto reflect = [&](Builder& at, const Values& state, Expr number) {
    const Expr places = AlongAxis(at, Iota(at, rows), 1);
    const Expr column(at, at.Gather(state[0], number, last));
    const Expr below = Where(places > number, column, 0);
    const Expr head(at, at.Gather(column, number, last - 1));
    const Expr tail = ColumnProducts(below, below);
    const Expr length = Sqrt(Square(head) + tail);
    const Expr normal =
        Where(Equal(places, number), head + Where(head < 0, -length, length), below);
    const Expr factor = Where(tail > FLT_MIN, 2 / Max(ColumnProducts(normal, normal), FLT_MIN), 0);
    Values next;
    for (Value* x : state) next.push_back(x - normal * (ColumnProducts(normal, {at, x}) * factor));
    return next;
  };
  const Values state =
      ForEachColumn(builder, {builder, builder.Int(shorter)},
                    {matrix / scale, IdentityForEach(builder, matrix, rows)}, reflect);
  const Expr is_upper = DiagonalNumbers(builder, rows, SizeAlong(builder, matrix, -1)) >= 0;
  const Expr r = Where(is_upper, state[0] * scale, 0);
  const int64_t end = is_full ? 0 : shorter - rows;
  return {SwapLastAxes(builder, StrideAxis(builder, state[1], last - 1, 0, end, 1)),
          StrideAxis(builder, r, last - 1, 0, end, 1)};
}

Expr SingularValues(Builder& builder, Expr matrix) {
  if (KnownDim(builder, matrix, -2) < KnownDim(builder, matrix, -1))
    matrix = SwapLastAxes(builder, matrix);
  return {builder, RankRow(builder, LengthsOf(TurnColumns(builder, matrix)))[0]};
}

Values DecomposeSingular(Builder& builder, Expr matrix, bool is_full) {
  const int64_t rows = KnownDim(builder, matrix, -2);
  const int64_t columns = KnownDim(builder, matrix, -1);
  if (builder.ok() && rows < columns) {
    const Values swapped = DecomposeSingular(builder, SwapLastAxes(builder, matrix), is_full);
    return {swapped[0], swapped[2], swapped[1]};
  }
  const TurnedColumns turned = TurnColumns(builder, matrix);
  const Values ranked = RankRow(builder, LengthsOf(turned));
  // Dividing by the lengths would give no direction where one is zero.
  const QrFactors unit =
      DecomposeQr(builder, ColumnsAt(builder, turned.columns, ranked[1]), is_full);
  const Expr on_diagonal =
      Equal(DiagonalNumbers(builder, SizeAlong(builder, unit.r, -2), columns), 0);
  const Expr signs = Where(SumOver(builder, Where(on_diagonal, unit.r, 0), {-2}, true) < 0, -1, 1);
  return {ranked[0], unit.q, ColumnsAt(builder, turned.turn, ranked[1]) * signs};
}

Values DecomposeSymmetric(Builder& builder, Expr matrix) {
  const int64_t size = KnownDim(builder, matrix, -1);
  const Expr is_lower = DiagonalNumbers(builder, size, size) <= 0;
  const auto [values, vectors] =
      Diagonalize(builder, Where(is_lower, matrix, SwapLastAxes(builder, matrix)));
  const Values ranked = RankRow(builder, -values);
  return {-Expr(builder, ranked[0]), ColumnsAt(builder, vectors, ranked[1])};
}

Expr SolveLeastSquares(Builder& builder, Expr a, Expr b, Expr ridge) {
  const TurnedColumns turned = TurnColumns(builder, a);
  const Expr squares = ColumnProducts(turned.columns, turned.columns);
  // A direction this much shorter than the longest is rounding noise.
  const double noise = FLT_EPSILON * static_cast<double>(KnownDim(builder, a, -1));
  const Expr least =
      Expr(builder, builder.Reduce(ops::Reduce::kMax, squares, {-1}, true)) * (noise * noise);
  const Expr gains = Where(squares > least, 1 / (squares * turned.scale + ridge / turned.scale), 0);
  return MultiplyMatrices(builder, turned.turn * gains,
                          MultiplyMatrices(builder, turned.columns, b, true));
}

Expr MatrixSquareRoot(Builder& builder, Expr matrix) {
  constexpr double kLargestMiss = 1e-3;
  if (KnownRank(builder, matrix) < 2) return Reject(builder, "it takes matrices");
  const Expr scale = LargestEntry(matrix);
  const Expr unit = matrix / scale;
  // A covariance is often singular, which is no problem for the eigenvector method.
  const auto [values, vectors] = Diagonalize(builder, unit);
  const Expr by_vectors =
      MultiplyMatrices(builder, vectors * Sqrt(Max(values, 0)), vectors, false, true);
  const Expr by_iteration = RootByIteration(builder, unit);
  const auto miss = [&](Expr root) {
    return SumOver(builder, Abs(MultiplyMatrices(builder, root, root) - unit), {-2, -1}, true);
  };
  const Expr first_miss = miss(by_vectors);
  const Expr root = Where(miss(by_iteration) < first_miss, by_iteration, by_vectors);
  const Expr allowed = SumOver(builder, Abs(unit), {-2, -1}, true) * kLargestMiss;
  return Where(miss(root) <= allowed, root * Sqrt(scale), NAN);
}

}  // namespace flatlite
