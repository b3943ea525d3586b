// Fourier transforms, all built from the real FFT along the last axis.
#pragma once

#include "graph/compose/complex.h"

namespace flatlite {

// The first length / 2 + 1 frequencies along the last axis, which is cut or padded to `length`.
// The others mirror them.
Complex HalfSpectrum(Builder& builder, Expr x, int64_t length);

// Each works on the last axes, which are cut or padded to `lengths`.
Complex TransformComplex(Builder& builder, Complex z, int axis_count, bool inverse);
Complex TransformReal(Builder& builder, Expr x, const Ints& lengths);
Expr TransformToReal(Builder& builder, Complex z, const Ints& lengths);

}  // namespace flatlite
