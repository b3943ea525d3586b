// JAX resizes an image by a product with a matrix of weights for each axis.
#pragma once

#include "converter/xla/products.h"

namespace flatlite::stablehlo {

// The product's result by a bilinear resize, where one operand is such a matrix. Else null.
Value* DotAsResize(Builder& builder, Value* a, Value* b, const xla::DotAxes& axes);

}  // namespace flatlite::stablehlo
