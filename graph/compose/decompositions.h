// Decompositions of small matrices, which are the last two axes. The signs of singular vectors and
// eigenvectors are a matter of choice, and so need not be another library's.
#pragma once

#include "graph/compose/expression.h"

namespace flatlite {

struct QrFactors {
  Expr q;
  Expr r;
};

// By Householder's reflections, with LAPACK's signs. Unless `is_full`, both have only as many
// columns of q as the matrix's shorter side.
QrFactors DecomposeQr(Builder& builder, Expr matrix, bool is_full);

// Largest first.
Expr SingularValues(Builder& builder, Expr matrix);

// Gives (singular values, u, v).
Values DecomposeSingular(Builder& builder, Expr matrix, bool is_full);

// Gives (eigenvalues, smallest first; eigenvectors as columns). Reads the lower triangle.
Values DecomposeSymmetric(Builder& builder, Expr matrix);

// The x that minimizes |a x - b|^2 + ridge |x|^2, and the shortest x if several do. `a` may have
// any number of rows.
Expr SolveLeastSquares(Builder& builder, Expr a, Expr b, Expr ridge);

// The principal square root. All NaN where there is none, or float32 cannot find it.
Expr MatrixSquareRoot(Builder& builder, Expr matrix);

}  // namespace flatlite
