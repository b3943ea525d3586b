#pragma once

#include "converter/tensorflow/importer/ops/windows.h"

namespace flatlite::importer {

// Over one to three spatial axes, with the channels last and the filter in TensorFlow's layout
// [spatial..., in / groups, out].
Expr Convolve(Site& in, Value* x, Value* filter, const Sliding& sliding);

// Spreads the elements along an axis, with `factor` - 1 zeros between neighbours.
Expr SpreadWithZeros(Site& in, Value* x, int axis, int64_t factor);

}  // namespace flatlite::importer
