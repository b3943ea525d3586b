#include "graph/compose/linear_systems.h"

#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/looping.h"
#include "graph/compose/products.h"
#include "graph/compose/requirements.h"
#include "graph/compose/sizes.h"
#include "graph/ops/reduction.h"

namespace flatlite {
namespace {

// Up to this size, the steps for each column are unrolled.
constexpr int64_t kLargestSystem = 32;

struct Elimination {
  Expr solution;
  Expr factors;
};

// Gauss-Jordan elimination with partial pivoting, of a matrix with its right-hand sides joined on.
// Rows are picked by masks instead of being swapped.
Elimination Eliminate(Builder& builder, Expr system, int64_t size) {
  if (!IsSmallSystem(builder, size)) return {system, system};
  const Expr row_numbers = AlongAxis(builder, Iota(builder, size), 1);
  Expr unused = CastTo(row_numbers >= 0, DType::kF32);
  Values factors;
  Values picks;
  for (int64_t c = 0; c < size; ++c) {
    const Expr column = Expr(builder, builder.SliceAxis(system, -1, c, c + 1));
    Value* best =
        builder.Emit(ops::ArgReduce{}, {Where(unused > 0, Abs(column), -1), builder.Int(-2)});
    const Expr row_number = Expr(builder, builder.ExpandDims(best, -1));
    const Expr pick = CastTo(Equal(row_numbers, row_number), DType::kF32);
    const Expr pivot = SumOver(builder, column * pick, {-2}, true);
    const Expr row = SumOver(builder, system * pick, {-2}, true) / Where(Equal(pivot, 0), 1, pivot);
    system = Where(pick > 0, row, system - column * row);
    const Expr passed = SumOver(builder, Where(row_numbers < row_number, unused, 0), {-2}, true);
    factors.push_back(pivot * (1 - FloorMod(passed, 2) * 2));
    unused = unused - pick;
    picks.push_back(pick);
  }
  Values rows;
  for (Value* pick : picks) rows.push_back(SumOver(builder, system * pick, {-2}, true));
  return {Expr(builder, builder.SliceAxis(builder.Concat(rows, -2), -1, size, Builder::kToEnd)),
          Expr(builder, builder.Squeeze(builder.Concat(factors, -1), {-2}))};
}

}  // namespace

Expr DiagonalNumbers(Builder& builder, ValueOrNumber rows, ValueOrNumber columns) {
  return Iota(builder, columns) - AlongAxis(builder, Iota(builder, rows), 1);
}

Expr IdentityMatrix(Builder& builder, ValueOrNumber size) {
  return CastTo(Equal(DiagonalNumbers(builder, size, size), 0), DType::kF32);
}

bool IsSmallSystem(Builder& builder, int64_t size) {
  if (size < 1 || size > kLargestSystem)
    Refuse(builder, "its matrices must have 1 to ", kLargestSystem, " rows");
  return builder.ok();
}

Expr Solve(Builder& builder, Expr matrix, Value* right_sides) {
  const Expr system(builder, builder.Concat({matrix, right_sides}, -1));
  return Eliminate(builder, system, KnownDim(builder, matrix, -1)).solution;
}

Expr Invert(Builder& builder, Expr matrix) {
  const Expr identity = IdentityMatrix(builder, KnownDim(builder, matrix, -1));
  return Solve(builder, matrix, BroadcastLike(builder, identity, matrix));
}

Expr DeterminantFactors(Builder& builder, Expr matrix) {
  return Eliminate(builder, matrix, KnownDim(builder, matrix, -1)).factors;
}

Values ForEachColumn(Builder& builder, Expr count, Values state, const ColumnStep& step) {
  if (const std::optional<int64_t> known = NumberOfSize(count); known && *known <= kLargestSystem) {
    for (int64_t c = 0; c < *known; ++c)
      state = step(builder, state, {builder, builder.IntVector({c})});
    return state;
  }
  const size_t size = state.size();
  state.insert(state.end(), {builder.Int(0), count});
  state = RepeatWhile(
      builder, "column", state,
      [&](Builder& at, const Values& all) { return Expr(at, all[size]) < all[size + 1]; },
      [&](Builder& at, const Values& all) {
        Values next =
            step(at, Values(all.begin(), all.begin() + size), {at, at.ExpandDims(all[size], 0)});
        next.insert(next.end(), {Expr(at, all[size]) + 1, all[size + 1]});
        return next;
      });
  state.resize(size);
  return state;
}

// Each column of the factor in turn is taken off what is left, and takes its place.
Expr LowerCholeskyFactor(Builder& builder, Expr matrix) {
  const int last = KnownRank(builder, matrix) - 1;
  const auto step = [last](Builder& at, const Values& state, Expr number) {
    const Expr places = Iota(at, SizeAlong(at, state[0], last));
    const Expr whole(at, at.Gather(state[0], number, last));
    const Expr root = Sqrt({at, at.Gather(whole, number, last - 1)});
    const Expr column = Where(AlongAxis(at, places >= number, 1), whole / root, 0);
    const Expr rest = state[0] - column * SwapLastAxes(at, column);
    return Values{Where(Equal(places, number), column, rest)};
  };
  return {builder, ForEachColumn(builder, SizeAlong(builder, matrix, -1), {matrix}, step)[0]};
}

// Each row of the solution in turn is taken off the rows that are left.
Expr SolveTriangle(Builder& builder, Expr matrix, Expr right_sides, bool is_lower) {
  if (KnownRank(builder, matrix) < 2 || KnownRank(builder, right_sides) < 2) {
    return Reject(builder, "it takes matrices");
  }
  if (matrix->rank() > 2) {
    right_sides = right_sides + FilledLike(builder, builder.SliceAxis(matrix, -1, 0, 1), 0);
  }
  const auto step = [is_lower](Builder& at, const Values& state, Expr number) {
    const int last = state[1]->rank() - 1;
    const Expr size = SizeAlong(at, state[1], last);
    if (!is_lower) number = size - 1 - number;
    const Expr places = AlongAxis(at, Iota(at, size), 1);
    const Expr column(at, at.Gather(state[1], number, last));
    const Expr pivot(at, at.Gather(column, number, last - 1));
    const Expr row = at.Gather(state[0], number, state[0]->rank() - 2) / pivot;
    const Expr reduced = state[0] - column * row;
    const Expr rest = Where(is_lower ? places > number : places < number, reduced, state[0]);
    return Values{Where(Equal(places, number), row, rest), state[1]};
  };
  return {builder,
          ForEachColumn(builder, SizeAlong(builder, matrix, -1), {right_sides, matrix}, step)[0]};
}

}  // namespace flatlite
