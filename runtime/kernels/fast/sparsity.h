// When a float product should skip its input's zeros. Either way each sum has the same other terms
// in the same order, so at most the sign of a zero depends on the choice.
#pragma once

#include "runtime/kernels/fast/sliding_product.h"
#include "runtime/kernels/kernel.h"

namespace flatlite::fast {

enum class Skipping : uint8_t { kNever, kIfSparse, kAlways };

// The fastest choice for these shapes. Skipping also needs finite weights.
Skipping SkippingFor(const Routines& routines, const ProductShape& shape, const Setup& setup);

// Whether enough of a sample of the elements are zero.
bool IsSparse(const float* elements, int64_t count);

}  // namespace flatlite::fast
