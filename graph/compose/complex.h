// Complex numbers, which are carried as their real and imaginary parts.
#pragma once

#include "graph/compose/expression.h"

namespace flatlite {

// Two float32 values of one shape.
struct Complex {
  Expr real;
  Expr imaginary;
};

// From and to a complex64 value, which only signatures and the real FFT have.
Complex SplitComplex(Expr z);
Expr JoinComplex(Complex z);

bool IsKnownZero(const Value* x);
Complex ZeroWhereZero(const Complex& guard, const Complex& z);

Complex Conjugate(const Complex& z);
Expr SquaredMagnitude(const Complex& z);
Expr Magnitude(const Complex& z);
Expr Phase(const Complex& z);
Complex FromPolar(Expr magnitude, Expr phase);
Complex Times(const Complex& a, const Complex& b);
Complex DividedBy(const Complex& a, const Complex& b);
Complex ComplexExp(const Complex& z);
Complex ComplexLog(const Complex& z);
Complex ComplexSqrt(const Complex& z);
Complex ComplexSign(const Complex& z);
Complex ComplexPower(const Complex& a, const Complex& b);

}  // namespace flatlite
