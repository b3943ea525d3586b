// Tensors that are made from nothing but a few numbers and a shape.
#pragma once

#include <optional>
#include <vector>

#include "graph/compose/expression.h"

namespace flatlite {

// 0, 1, ..., count - 1, as int32.
Expr Iota(Builder& builder, ValueOrNumber count);
Expr BroadcastLike(Builder& builder, Value* x, Value* like);
Expr FilledLike(Builder& builder, Value* like, double number);
Expr FloatVector(Builder& builder, const std::vector<double>& numbers);
// The most negative finite number of x's type, as a scalar.
Expr LowestLike(Builder& builder, const Value* x);
// The number that a constant of one element, or a fill of such, holds everywhere.
std::optional<double> UniformNumber(const Value* x);

}  // namespace flatlite
