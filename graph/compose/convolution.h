// Convolutions of every rank, and their transposes.
#pragma once

#include "graph/compose/constant_weights.h"
#include "graph/compose/windows.h"

namespace flatlite {

// Over one to three spatial axes, with the channels last and the filter in the layout
// [spatial..., in / groups, out].
Expr Convolve(Builder& builder, Value* x, Value* filter, const Sliding& sliding,
              IntegerSums sums = IntegerSums::kExact);

// For one group, over two or three spatial axes. The filter is [spatial..., out, in], and `sizes`
// are the result's, as values.
Expr TransposeConvolve(Builder& builder, Value* x, Value* filter, Sizes sizes,
                       const Sliding& sliding);

// The number of groups, or 1 where the sizes do not tell.
int GroupCount(Builder& builder, Dim channels, Dim channels_per_group);

// Spreads the elements along an axis, with `factor` - 1 times `value` between neighbours. A null
// `value` is zero.
Expr SpreadApart(Builder& builder, Value* x, int axis, int64_t factor, Value* value = nullptr);

}  // namespace flatlite
