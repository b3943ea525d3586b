// Every kind of float is computed in float32.
#pragma once

#include "graph/compose/expression.h"

namespace flatlite {

// The type that values of `dtype` are computed in, and a constant in that type.
DType Widened(DType dtype);
Tensor Widened(const Tensor& tensor);

// The real part for 0, and the imaginary one for 1.
Tensor PartOfComplex(const Tensor& tensor, int part);

// To the nearest number of a half-precision type, ties to even, as float32.
Expr RoundedTo(Expr x, DType half);

}  // namespace flatlite
