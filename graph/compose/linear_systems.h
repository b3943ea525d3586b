// Solves systems of linear equations. Matrices are the last two axes.
#pragma once

#include <functional>

#include "graph/compose/expression.h"

namespace flatlite {

// A matrix of column index minus row index, which is zero on the main diagonal.
Expr DiagonalNumbers(Builder& builder, ValueOrNumber rows, ValueOrNumber columns);
Expr IdentityMatrix(Builder& builder, ValueOrNumber size);

// Refuses more than 32 rows or columns. Returns ok().
bool IsSmallSystem(Builder& builder, int64_t size);

// For a small, known size.
Expr Solve(Builder& builder, Expr matrix, Value* right_sides);
Expr Invert(Builder& builder, Expr matrix);
// Factors, along the last axis, whose product is the determinant.
Expr DeterminantFactors(Builder& builder, Expr matrix);

// For any size. Each reads only the triangle that it needs.
Expr LowerCholeskyFactor(Builder& builder, Expr matrix);
Expr SolveTriangle(Builder& builder, Expr matrix, Expr right_sides, bool is_lower);

// Replaces `state` by `step` of it for each number below `count`: unrolled for a small, known
// count, and else as a loop. The step gets the number as a vector of one element.
using ColumnStep = std::function<Values(Builder& at, const Values& state, Expr number)>;
Values ForEachColumn(Builder& builder, Expr count, Values state, const ColumnStep& step);

}  // namespace flatlite
