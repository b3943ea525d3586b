// Diagonals and bands, and the linear algebra of small matrices.
#include <algorithm>
#include <cstdlib>

#include "converter/tensorflow/importer/operation.h"
#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/products.h"
#include "graph/compose/sizes.h"
#include "graph/ops/indexing.h"

namespace flatlite::importer {
namespace {

// Elimination is spelled out column by column.
constexpr int64_t kLargestSystem = 32;

// Each element's column less its row.
Expr DiagonalNumbers(NodeImporter& in, ValueOrNumber rows, ValueOrNumber columns) {
  return Iota(in, columns) - AlongAxis(in, Iota(in, rows), 1);
}

Results ImportBandPart(NodeImporter& in) {
  const Expr x = in.Input(0);
  const Expr diagonal = DiagonalNumbers(in, SizeAlong(in, x, -2), SizeAlong(in, x, -1));
  Value* in_band = nullptr;
  for (const int side : {1, 2}) {
    const Expr width = in.IndexInput(side);
    if (UniformNumber(width).value_or(0) < 0) continue;  // Keeps that whole triangle.
    const Expr bound = Where(width < 0, INT32_MAX, width);
    const Expr within = side == 1 ? diagonal >= -bound : diagonal <= bound;
    in_band = in_band == nullptr ? within : And(within, in_band);
  }
  if (in_band == nullptr) return x;
  if (x->dtype() == DType::kBool) return And(x, in_band);
  return UniformNumber(x) == 1.0 && x->rank() == 2 ? CastTo(in(in_band), x->dtype())
                                                   : Where(in(in_band), x, 0);
}

// The offset `k` from the main diagonal, which the first versions of these operations lack.
int OffsetInput(NodeImporter& in, int index) {
  if (index >= in.input_count()) return 0;
  const Ints range = in.KnownInts(index, "k");
  if (range.empty() || range.front() != range.back()) Refuse(in, "it takes one diagonal at a time");
  return in.ok() ? static_cast<int>(std::max<int64_t>(range.front(), -INT32_MAX)) : 0;
}

Expr PlaceDiagonal(NodeImporter& in, Value* diagonal, int offset, ValueOrNumber rows,
                   ValueOrNumber columns, Value* others) {
  const Expr along = Min(Iota(in, columns), AlongAxis(in, Iota(in, rows), 1));
  Value* spread = in.Gather(diagonal, Min(along, SizeAlong(in, diagonal, -1) - 1), -1);
  return Where(Equal(DiagonalNumbers(in, rows, columns), offset), spread, others);
}

Results ImportMatrixDiag(NodeImporter& in) {
  const Expr diagonal = in.Input(0);
  if (in.input_count() == 1) return in.Emit(ops::MatrixDiag{}, {diagonal});
  const int offset = OffsetInput(in, 1);
  const int rows = in.KnownInt(2, "num_rows");
  const int columns = in.KnownInt(3, "num_cols");
  if (offset == 0 && rows < 0 && columns < 0 && UniformNumber(in.Input(4)) == 0.0) {
    return in.Emit(ops::MatrixDiag{}, {diagonal});
  }
  // With neither size given it is square. With one, the other is the least that fits.
  const Expr length = SizeAlong(in, diagonal, -1);
  const auto size = [&](int given, int extra) -> ValueOrNumber {
    if (given >= 0) return given;
    return length + (rows < 0 && columns < 0 ? std::abs(offset) : std::max(extra, 0));
  };
  return PlaceDiagonal(in, diagonal, offset, size(rows, -offset), size(columns, offset),
                       in.Input(4));
}

Results ImportMatrixSetDiag(NodeImporter& in) {
  const Expr x = in.Input(0);
  return PlaceDiagonal(in, in.Input(1), OffsetInput(in, 2), SizeAlong(in, x, -2),
                       SizeAlong(in, x, -1), x);
}

Expr TakeDiagonal(NodeImporter& in, Value* x, int offset) {
  const Expr rows = SizeAlong(in, x, -2);
  const Expr columns = SizeAlong(in, x, -1);
  const Expr flat =
      ReshapeTo(in, x, Joined(SizesOf(in, x, 0, KnownRank(in, x) - 2), {rows * columns}));
  const Expr length = Min(rows + std::min(offset, 0), columns - std::max(offset, 0));
  const Expr first = columns * std::max(-offset, 0) + std::max(offset, 0);
  return in(in.Gather(flat, Iota(in, length) * (columns + 1) + first, -1));
}

Results ImportMatrixDiagPart(NodeImporter& in) {
  return TakeDiagonal(in, in.Input(0), OffsetInput(in, 1));
}

Results ImportDiag(NodeImporter& in) {
  const Expr x = in.Input(0);
  const Sizes sizes = SizesOf(in, x, 0, KnownRank(in, x));
  return ReshapeTo(in, in.Emit(ops::MatrixDiag{}, {ReshapeTo(in, x, {-1})}), Joined(sizes, sizes));
}

Results ImportDiagPart(NodeImporter& in) {
  const Expr x = in.Input(0);
  const Sizes sizes = SizesOf(in, x, 0, KnownRank(in, x) / 2);
  const Expr count = ProductOf(in, sizes);
  return ReshapeTo(in, TakeDiagonal(in, ReshapeTo(in, x, {count, count}), 0), sizes);
}

Results ImportCross(NodeImporter& in) {
  const auto turned = [&](int input, const Ints& order) {
    return in(in.Gather(in.Input(input), in.IntVector(order), -1));
  };
  return turned(0, {1, 2, 0}) * turned(1, {2, 0, 1}) - turned(0, {2, 0, 1}) * turned(1, {1, 2, 0});
}

bool IsSmallSystem(NodeImporter& in, int64_t size) {
  if (size < 1 || size > kLargestSystem)
    Refuse(in, "its matrices must have 1 to ", kLargestSystem, " rows");
  return in.ok();
}

struct Elimination {
  Expr solution;
  Expr factors;  // Along a last axis. Their product is the determinant.
};

// Gauss-Jordan elimination with partial pivoting, of a matrix with its right-hand sides joined on.
// Rows are picked by masks instead of being swapped.
Elimination Eliminate(NodeImporter& in, Expr system, int64_t size) {
  if (!IsSmallSystem(in, size)) return {system, system};
  const Expr row_numbers = AlongAxis(in, Iota(in, size), 1);
  Expr unused = CastTo(row_numbers >= 0, DType::kF32);
  Values factors;
  Values picks;
  for (int64_t c = 0; c < size; ++c) {
    const Expr column = in(in.SliceAxis(system, -1, c, c + 1));
    Value* best = in.Emit(ops::ArgReduce{}, {Where(unused > 0, Abs(column), -1), in.Int(-2)});
    const Expr row_number = in(in.ExpandDims(best, -1));
    const Expr pick = CastTo(Equal(row_numbers, row_number), DType::kF32);
    const Expr pivot = SumOver(in, column * pick, {-2}, true);
    const Expr row = SumOver(in, system * pick, {-2}, true) / Where(Equal(pivot, 0), 1, pivot);
    system = Where(pick > 0, row, system - column * row);
    const Expr passed = SumOver(in, Where(row_numbers < row_number, unused, 0), {-2}, true);
    factors.push_back(pivot * (1 - FloorMod(passed, 2) * 2));
    unused = unused - pick;
    picks.push_back(pick);
  }
  Values rows;
  for (Value* pick : picks) rows.push_back(SumOver(in, system * pick, {-2}, true));
  return {in(in.SliceAxis(in.Concat(rows, -2), -1, size, Builder::kToEnd)),
          in(in.Squeeze(in.Concat(factors, -1), {-2}))};
}

Expr SquareMatrixInput(NodeImporter& in) {
  const Expr x = in.Input(0);
  if (KnownDim(in, x, -1) != KnownDim(in, x, -2)) return Reject(in, "its matrices must be square");
  return in.BoolAttr("adjoint", false) ? MoveAxis(in, x, x->rank() - 1, x->rank() - 2) : x;
}

Expr Solve(NodeImporter& in, Expr matrix, Value* right_sides) {
  return Eliminate(in, in(in.Concat({matrix, right_sides}, -1)), KnownDim(in, matrix, -1)).solution;
}

Expr Invert(NodeImporter& in, Expr x) {
  const int64_t size = KnownDim(in, x, -1);
  const Expr identity = CastTo(Equal(DiagonalNumbers(in, size, size), 0), DType::kF32);
  return Solve(in, x, BroadcastLike(in, identity, x));
}

Results ImportTriangularSolve(NodeImporter& in) {
  const Expr x = SquareMatrixInput(in);
  const Expr right_sides = in.Input(1);
  const int64_t size = KnownDim(in, x, -1);
  const Expr diagonal = DiagonalNumbers(in, size, size);
  const bool is_lower = in.BoolAttr("lower", true) != in.BoolAttr("adjoint", false);
  const Expr triangle = Where(is_lower ? diagonal <= 0 : diagonal >= 0, x, 0);
  return MultiplyMatrices(in, Invert(in, triangle), right_sides);
}

Results ImportDeterminant(NodeImporter& in) {
  const Expr x = SquareMatrixInput(in);
  return in.Reduce(ops::Reduce::kProd, Eliminate(in, x, KnownDim(in, x, -1)).factors, {-1});
}

Results ImportLogDeterminant(NodeImporter& in) {
  const Expr x = SquareMatrixInput(in);
  const Expr factors = Eliminate(in, x, KnownDim(in, x, -1)).factors;
  return Values{in.Reduce(ops::Reduce::kProd, Sign(factors), {-1}),
                SumOver(in, Log(Abs(factors)), {-1})};
}

// Each column of the factor in turn is taken off what is left. Only the lower triangle is read.
Results ImportCholesky(NodeImporter& in) {
  Expr rest = SquareMatrixInput(in);
  const int64_t size = KnownDim(in, rest, -1);
  if (!IsSmallSystem(in, size)) return rest;
  const Expr row_numbers = AlongAxis(in, Iota(in, size), 1);
  Values columns;
  for (int64_t c = 0; c < size; ++c) {
    const Expr whole = in(in.SliceAxis(rest, -1, c, c + 1));
    const Expr column =
        Where(row_numbers >= c, whole / Sqrt(in(in.SliceAxis(whole, -2, c, c + 1))), 0);
    rest = rest - column * MoveAxis(in, column, rest->rank() - 1, rest->rank() - 2);
    columns.push_back(column);
  }
  return in.Concat(columns, -1);
}

}  // namespace

Operations MatrixOperations() {
  constexpr std::string_view kOneDiagonal = "One constant diagonal.";
  constexpr std::string_view kSmall = "A known size of up to 32. A singular matrix is no error.";
  return {
      {"MatrixBandPart", 3, ImportBandPart},
      {"Diag", 1, ImportDiag},
      {"DiagPart", 1, ImportDiagPart},
      {"MatrixDiag", 1, ImportMatrixDiag},
      {"MatrixDiagV2", 5, ImportMatrixDiag, kOneDiagonal},
      {"MatrixDiagV3", 5, ImportMatrixDiag, kOneDiagonal},
      {"MatrixDiagPart", 1, ImportMatrixDiagPart},
      {"MatrixDiagPartV2", 3, ImportMatrixDiagPart, kOneDiagonal},
      {"MatrixDiagPartV3", 3, ImportMatrixDiagPart, kOneDiagonal},
      {"MatrixSetDiag", 2, ImportMatrixSetDiag},
      {"MatrixSetDiagV2", 3, ImportMatrixSetDiag, kOneDiagonal},
      {"MatrixSetDiagV3", 3, ImportMatrixSetDiag, kOneDiagonal},
      {"Cross", 2, ImportCross},
      {"MatrixInverse", 1, [](NodeImporter& in) { return Invert(in, SquareMatrixInput(in)); },
       kSmall},
      {"MatrixTriangularSolve", 2, ImportTriangularSolve, kSmall},
      {"MatrixDeterminant", 1, ImportDeterminant, kSmall},
      {"LogMatrixDeterminant", 1, ImportLogDeterminant, kSmall},
      {"Cholesky", 1, ImportCholesky, kSmall},
      {"MatrixSolve", 2,
       [](NodeImporter& in) { return Solve(in, SquareMatrixInput(in), in.Input(1)); }, kSmall},
  };
}

}  // namespace flatlite::importer
