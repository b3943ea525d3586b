// XLA's gathers, scatters and slices. No index is an error: a read is moved into range, and a
// write that does not fit is dropped.
#pragma once

#include "converter/xla/computations.h"
#include "graph/compose/sizes.h"

namespace flatlite::xla {

// How a tensor of indices names windows of an operand. The windows together are a gather's result,
// or a scatter's updates.
struct IndexedWindows {
  Ints window_axes;    // The axes of the windows tensor that run within one window.
  Ints collapsed;      // The operand's axes along which a window has one element, and no axis.
  Ints indexed;        // The operand's axis for each component of an index.
  Ints operand_batch;  // The matching batch axes of the operand and of the indices.
  Ints index_batch;
  int64_t vector_axis = 0;  // The axis of the indices that holds the components.
};

// `sizes` are a window's, along each axis of x.
Expr GatherWindows(Builder& builder, Value* x, Value* indices, const IndexedWindows& how,
                   const Sizes& sizes);

Expr ScatterWindows(Builder& builder, Value* x, Value* indices, Value* updates,
                    const IndexedWindows& how, Combiner combiner);

// `starts` are int32 scalars.
Expr SliceWithin(Builder& builder, Value* x, const Values& starts, const Sizes& sizes);

}  // namespace flatlite::xla
