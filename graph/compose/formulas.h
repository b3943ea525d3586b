// Elementwise functions that no builtin computes exactly.
#pragma once

#include "graph/compose/expression.h"

namespace flatlite {

// x / y rounded down and towards zero, and the remainder that has the sign of x.
Expr FlooredQuotient(Expr x, Expr y);
Expr TruncatedQuotient(Expr x, Expr y);
Expr TruncatedRemainder(Expr x, Expr y);

// log(1 + x) and exp(x) - 1, precise for tiny x too.
Expr Log1p(Expr x);
Expr Expm1(Expr x);

Expr Tan(Expr x);
Expr Cosh(Expr x);
Expr Asinh(Expr x);
Expr Acosh(Expr x);
Expr Atanh(Expr x);
Expr LogGamma(Expr x);
Expr Digamma(Expr x);
Expr Erfinv(Expr x);
// The inverse of the normal distribution.
Expr Ndtri(Expr p);
// The modified Bessel function of order 0 or 1, times exp(-|x|).
Expr ScaledBessel(Expr x, int order);

// x divided by its norm, as L2Normalize computes it.
Expr UnitLength(Expr x);

}  // namespace flatlite
