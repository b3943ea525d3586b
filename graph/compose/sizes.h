// Arithmetic on sizes, which may be known only as the model runs.
#pragma once

#include <climits>
#include <optional>
#include <vector>

#include "graph/compose/expression.h"

namespace flatlite {

// int32 scalars and plain numbers, mixed. What is known of them folds away.
struct Sizes : std::vector<ValueOrNumber> {
  using vector::vector;
  Sizes(const Values& values)  // NOLINT(google-explicit-constructor)
      : vector(values.begin(), values.end()) {}
};

// Empty unless it is known while converting.
std::optional<int64_t> NumberOfSize(const ValueOrNumber& size);
Value* ScalarOfSize(Builder& builder, const ValueOrNumber& size);

// The sizes of the axes in [first, end). `end` defaults to the rank.
Values SizesOf(Builder& builder, Value* x, int first = 0, std::optional<int> end = std::nullopt);
// Of sizes[first:end].
Expr ProductOf(Builder& builder, const Sizes& sizes, int first = 0, int end = INT_MAX);
Expr SizeAlong(Builder& builder, Value* x, int axis);
Sizes Joined(Sizes a, const Sizes& b);
Expr VectorOf(Builder& builder, const Sizes& sizes);
Expr ReshapeTo(Builder& builder, Value* x, const Sizes& sizes);
// As a scalar, from a tensor of one element.
Expr AsScalar(Builder& builder, Value* x);

}  // namespace flatlite
