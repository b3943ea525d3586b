// Diagonals and bands of matrices.
#include <algorithm>
#include <cstdlib>

#include "converter/tensorflow/importer/operation.h"
#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/linear_systems.h"
#include "graph/compose/sizes.h"
#include "graph/ops/indexing.h"

namespace flatlite::importer {
namespace {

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

}  // namespace

Operations MatrixOperations() {
  constexpr std::string_view kOneDiagonal = "One constant diagonal.";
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
  };
}

}  // namespace flatlite::importer
