// XLA names axes by lists of numbers, which are checked here.
#pragma once

#include "graph/compose/products.h"
#include "graph/compose/sizes.h"

namespace flatlite::xla {

// Fails unless each is an axis of that rank, and none repeats. Returns ok().
bool AreDistinctAxes(Builder& builder, const Ints& axes, int rank);

// The axes below `rank` that are not among `axes`.
Ints OtherAxes(const Ints& axes, int rank);

Ints Chained(Ints first, const Ints& second);

// Orders the axes as `wanted` does. A label that only one side has is an axis of size 1.
Expr Arranged(Builder& builder, Labelled x, const Ints& wanted);

// What is known of a size while converting.
Dim DimOfSize(const ValueOrNumber& size);
Expr ExprOfSize(Builder& builder, const ValueOrNumber& size);

// Integers of any type as int32, where one that does not fit stays out of every range.
Expr AsIndex(Expr x);

}  // namespace flatlite::xla
