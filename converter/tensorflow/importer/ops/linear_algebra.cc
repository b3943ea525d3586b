// Linear systems, and decompositions of small matrices.
#include <algorithm>

#include "converter/tensorflow/importer/model_importer.h"
#include "converter/tensorflow/importer/operation.h"
#include "graph/compose/axes.h"
#include "graph/compose/decompositions.h"
#include "graph/compose/linear_systems.h"
#include "graph/compose/products.h"

namespace flatlite::importer {
namespace {

Expr SquareMatrixInput(NodeImporter& in) {
  const Expr x = in.Input(0);
  if (KnownRank(in, x) < 2 || !MayEqual(x->dim(-1), x->dim(-2)))
    return Reject(in, "its matrices must be square");
  return in.BoolAttr("adjoint", false) ? SwapLastAxes(in, x) : x;
}

Results ImportSolve(NodeImporter& in) {
  const Expr x = SquareMatrixInput(in);
  return Solve(in, x, in.Input(1));
}

Results ImportTriangularSolve(NodeImporter& in) {
  const Expr x = SquareMatrixInput(in);
  const bool is_lower = in.BoolAttr("lower", true) != in.BoolAttr("adjoint", false);
  return SolveTriangle(in, x, in.Input(1), is_lower);
}

Results ImportDeterminant(NodeImporter& in) {
  return in.Reduce(ops::Reduce::kProd, DeterminantFactors(in, SquareMatrixInput(in)), {-1});
}

Results ImportLogDeterminant(NodeImporter& in) {
  const Expr factors = DeterminantFactors(in, SquareMatrixInput(in));
  return Values{in.Reduce(ops::Reduce::kProd, Sign(factors), {-1}),
                SumOver(in, Log(Abs(factors)), {-1})};
}

Results ImportLeastSquares(NodeImporter& in) {
  const Expr a = in.Input(0);
  const Expr b = in.Input(1);
  return SolveLeastSquares(in, a, b, in.BoolAttr("fast", true) ? in.Input(2) : in(in.Scalar(0)));
}

Results ImportQr(NodeImporter& in) {
  const QrFactors factors = DecomposeQr(in, in.Input(0), in.BoolAttr("full_matrices", false));
  return Values{factors.q, factors.r};
}

void WarnOfSigns(NodeImporter& in) {
  const auto& users = in.parent().neighbours().UsersOf(in.node());
  if (std::ranges::count(users, 0, &Neighbours::User::output) == std::ssize(users)) return;
  in.parent().Warn(Cat("the vectors of ", *in.node().origin,
                       " are right up to their signs, which may differ from TensorFlow's"));
}

Results ImportSvd(NodeImporter& in) {
  if (!in.BoolAttr("compute_uv", true)) return Values(3, SingularValues(in, in.Input(0)));
  WarnOfSigns(in);
  return DecomposeSingular(in, in.Input(0), in.BoolAttr("full_matrices", false));
}

Results ImportSymmetricEig(NodeImporter& in) {
  WarnOfSigns(in);
  return DecomposeSymmetric(in, SquareMatrixInput(in));
}

}  // namespace

Operations LinearAlgebraOperations() {
  constexpr std::string_view kSmall = "A known size of up to 32. A singular matrix is no error.";
  constexpr std::string_view kAnySize = "A size that is unknown or above 32 makes a loop.";
  constexpr std::string_view kSigns =
      "Known sizes, the shorter up to 32. The vectors' signs may differ from TensorFlow's.";
  return {
      {"MatrixInverse", 1, [](NodeImporter& in) { return Invert(in, SquareMatrixInput(in)); },
       kSmall},
      {"MatrixSolve", 2, ImportSolve, kSmall},
      {"MatrixDeterminant", 1, ImportDeterminant, kSmall},
      {"LogMatrixDeterminant", 1, ImportLogDeterminant, kSmall},
      {"MatrixSquareRoot", 1,
       [](NodeImporter& in) { return MatrixSquareRoot(in, SquareMatrixInput(in)); }, kSmall},
      {"MatrixTriangularSolve", 2, ImportTriangularSolve, kAnySize},
      {"Cholesky", 1,
       [](NodeImporter& in) { return LowerCholeskyFactor(in, SquareMatrixInput(in)); }, kAnySize},
      {"MatrixSolveLs", 3, ImportLeastSquares, "Up to 32 columns, and any number of rows."},
      {"Qr", 1, ImportQr, "Known sizes, the shorter up to 32."},
      {"Svd", 1, ImportSvd, kSigns},
      {"SelfAdjointEigV2", 1, ImportSymmetricEig, kSigns},
  };
}

}  // namespace flatlite::importer
