// Small compositions that several families of operations share.
#pragma once

#include <vector>

#include "converter/tensorflow/importer/site.h"

namespace flatlite::importer {

// int32 scalars and plain numbers, mixed. What is known of them folds away.
using Sizes = std::vector<Term>;

Expr SizeAlong(Site& in, Value* x, int axis);
// Of the axes from `first` up to, and without, `end`.
Sizes SizesOf(Site& in, Value* x, int first, int end);
Sizes Joined(Sizes a, const Sizes& b);
Expr ProductOf(Site& in, const Sizes& sizes);
Expr VectorOf(Site& in, const Sizes& sizes);
Expr ReshapeTo(Site& in, Value* x, const Sizes& sizes);
// As a scalar, from a tensor of one element.
Expr AsScalar(Site& in, Value* x);

// 0, 1, ..., count - 1, as int32.
Expr Iota(Site& in, Term count);
Ints AxesFrom(int first, int end);
// A vector, shaped to broadcast along the axis that has `axes_after` behind it.
Expr AlongAxis(Site& in, Value* vector, int axes_after);
Expr BroadcastLike(Site& in, Value* x, Value* like);
Expr FilledLike(Site& in, Value* like, double number);
Expr FloatVector(Site& in, const std::vector<double>& numbers);

// Both axes count from zero.
Expr MoveAxis(Site& in, Value* x, int from, int to);
// x[begin:end:step] along an axis that counts from zero. An `end` of zero reaches the end.
Expr StrideAxis(Site& in, Value* x, int axis, int64_t begin, int64_t end, int64_t step);
// `amounts` are before and after for each axis in turn. A null `value` is zero.
Expr PadWith(Site& in, Value* x, const Sizes& amounts, Value* value = nullptr);
Expr PadAxis(Site& in, Value* x, int axis, Term before, Term after, Value* value = nullptr);
Values SplitEvenly(Site& in, Value* x, int axis, int count);
Values Unstack(Site& in, Value* x, int axis, int count);

Expr SumOver(Site& in, Value* x, const Ints& axes, bool keep_dims = false);
Expr MeanOver(Site& in, Value* x, const Ints& axes, bool keep_dims = false);

// The most negative finite number of x's type, as a scalar.
Expr LowestLike(Site& in, const Value* x);
// The number that a constant of one element, or a fill of such, holds everywhere.
std::optional<double> UniformNumber(const Value* x);

// Whether `data_format` puts the channels before the spatial axes.
bool ChannelsFirst(Site& in);
// From and to that layout, for a tensor of the given rank.
Expr ToChannelsLast(Site& in, Value* x, int rank);
Expr ToChannelsFirst(Site& in, Value* x, int rank);

// Refuses to spell out more than a few thousand steps, or a constant of more than a few million
// elements, for one node. These return ok().
bool WithinStepLimit(Site& in, int64_t steps);
bool WithinTableLimit(Site& in, const Ints& dims);

}  // namespace flatlite::importer
