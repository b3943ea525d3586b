// XLA's padding, which may be negative or lie between the elements.
#pragma once

#include "graph/compose/sizes.h"

namespace flatlite::xla {

// One entry for each axis. `value` is a scalar, or null for zero.
Expr PadOrCrop(Builder& builder, Value* x, Value* value, const Sizes& low, const Sizes& high,
               const Ints& interior);

// Takes the amounts before and after each axis in turn.
Expr PadOrCrop(Builder& builder, Value* x, Value* value, const Sizes& amounts);

}  // namespace flatlite::xla
