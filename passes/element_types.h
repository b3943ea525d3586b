#pragma once

#include "graph/dtype.h"

namespace flatlite {

// Whether a cast from `narrow` to `wide` changes no value.
bool HoldsEvery(DType wide, DType narrow);

}  // namespace flatlite
