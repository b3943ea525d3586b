// Moves, slices, pads, splits and reduces single axes.
#pragma once

#include "graph/compose/sizes.h"

namespace flatlite {

Ints AxesFrom(int first, int end);
// A vector, shaped to broadcast along the axis that has `axes_after` behind it.
Expr AlongAxis(Builder& builder, Value* vector, int axes_after);

// Both axes count from zero.
Expr MoveAxis(Builder& builder, Value* x, int from, int to);
// x[begin:end:step] along an axis that counts from zero. An `end` of zero reaches the end.
Expr StrideAxis(Builder& builder, Value* x, int axis, int64_t begin, int64_t end, int64_t step);
// `amounts` holds the padding before and after each axis in turn. A null `value` pads with zeros.
Expr PadWith(Builder& builder, Value* x, const Sizes& amounts, Value* value = nullptr);
Expr PadAxis(Builder& builder, Value* x, int axis, ValueOrNumber before, ValueOrNumber after,
             Value* value = nullptr);
Values SplitEvenly(Builder& builder, Value* x, int axis, int count);
Values Unstack(Builder& builder, Value* x, int axis, int count);

Expr SumOver(Builder& builder, Value* x, const Ints& axes, bool keep_dims = false);
Expr MeanOver(Builder& builder, Value* x, const Ints& axes, bool keep_dims = false);

// From and to the layout with the channels before the spatial axes, for a tensor of the given rank.
Expr ToChannelsLast(Builder& builder, Value* x, int rank);
Expr ToChannelsFirst(Builder& builder, Value* x, int rank);

}  // namespace flatlite
