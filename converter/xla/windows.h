// XLA's windows, which slide along any axes.
#pragma once

#include "converter/xla/computations.h"
#include "graph/compose/sizes.h"

namespace flatlite::xla {

// One entry for each axis. Any list but `sizes` may be empty, if it changes nothing.
struct Windows {
  Ints sizes;
  Ints strides;
  Sizes padding;  // Before and after.
  Ints input_dilations;
  Ints window_dilations;
};

Expr ReduceWindows(Builder& builder, Value* x, Value* initial, Combiner combiner,
                   const Windows& windows);

// The same with `sizes` that may be unknown, which is allowed only for cumulative results.
Expr ReduceWindowsOfSizes(Builder& builder, Value* x, Value* initial, Combiner combiner,
                          const Sizes& sizes, Windows windows);

// Adds each element of `source` to zeros of the shape of x, at the place of its window's first
// largest element, or smallest. This is the gradient of pooling.
Expr ScatterToSelected(Builder& builder, Value* x, Value* source, Combiner selector,
                       Windows windows);

// The same at every element that is within `margin` of its window's `largest`.
Expr ScatterToAllLargest(Builder& builder, Value* x, Value* largest, Value* source, double margin,
                         Windows windows);

// ScatterToSelected in XLA's form: with a selecting function, an adding one, and an initial value.
Expr SelectAndScatter(Builder& builder, Value* x, Value* source, Value* initial,
                      const Function& select, const Function& scatter, const Windows& windows);

// What each position in the windows sees of x, which is padded already, the last axis fastest.
Values TapsOf(Builder& builder, Value* x, const Windows& windows);

}  // namespace flatlite::xla
