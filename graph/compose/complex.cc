#include "graph/compose/complex.h"

#include "graph/compose/filling.h"
#include "graph/rewriter.h"

namespace flatlite {
namespace {

// The complex64 value that the two parts were split from, or null.
Value* WholeOf(const Complex& z) {
  const auto real = Producer<ops::Unary>(z.real);
  const auto imaginary = Producer<ops::Unary>(z.imaginary);
  const bool is_split = real && real.op->kind == ops::Unary::kReal && imaginary &&
                        imaginary.op->kind == ops::Unary::kImag &&
                        real.input(0) == imaginary.input(0);
  return is_split ? real.input(0) : nullptr;
}

}  // namespace

Complex SplitComplex(Expr z) { return {Apply(ops::Unary::kReal, z), Apply(ops::Unary::kImag, z)}; }

Expr JoinComplex(Complex z) {
  Builder& builder = z.real.builder();
  if (Value* whole = WholeOf(z)) return {builder, whole};
  return {builder,
          builder.Emit(ops::Bitcast{DType::kC64}, {builder.Pack({z.real, z.imaginary}, -1)})};
}

bool IsKnownZero(const Value* x) {
  const auto unary = Producer<ops::Unary>(x);
  return (unary && unary.op->kind == ops::Unary::kZerosLike) || UniformNumber(x) == 0.0;
}

Complex Conjugate(const Complex& z) { return {z.real, -z.imaginary}; }

Expr SquaredMagnitude(const Complex& z) { return Square(z.real) + Square(z.imaginary); }

Expr Magnitude(const Complex& z) {
  Value* whole = WholeOf(z);
  return whole != nullptr ? Apply(ops::Unary::kComplexAbs, {z.real.builder(), whole})
                          : Sqrt(SquaredMagnitude(z));
}

Expr Phase(const Complex& z) { return Atan2(z.imaginary, z.real); }

Complex FromPolar(Expr magnitude, Expr phase) {
  return {magnitude * Cos(phase), magnitude * Sin(phase)};
}

// A real factor, such as a mask, needs half the work.
Complex Times(const Complex& a, const Complex& b) {
  if (IsKnownZero(b.imaginary)) return {a.real * b.real, a.imaginary * b.real};
  if (IsKnownZero(a.imaginary)) return {a.real * b.real, a.real * b.imaginary};
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}

Complex DividedBy(const Complex& a, const Complex& b) {
  if (IsKnownZero(b.imaginary)) return {a.real / b.real, a.imaginary / b.real};
  const Complex numerator = Times(a, Conjugate(b));
  const Expr denominator = SquaredMagnitude(b);
  return {numerator.real / denominator, numerator.imaginary / denominator};
}

Complex ZeroWhereZero(const Complex& guard, const Complex& z) {
  const Expr is_zero = And(Equal(guard.real, 0), Equal(guard.imaginary, 0));
  return {Where(is_zero, 0, z.real), Where(is_zero, 0, z.imaginary)};
}

Complex ComplexExp(const Complex& z) { return FromPolar(Exp(z.real), z.imaginary); }

Complex ComplexLog(const Complex& z) { return {Log(Magnitude(z)), Phase(z)}; }

Complex ComplexSqrt(const Complex& z) { return FromPolar(Sqrt(Magnitude(z)), Phase(z) * 0.5); }

Complex ComplexSign(const Complex& z) {
  const Expr magnitude = Magnitude(z);
  return ZeroWhereZero(z, {z.real / magnitude, z.imaginary / magnitude});
}

Complex ComplexPower(const Complex& a, const Complex& b) {
  return ZeroWhereZero(a, ComplexExp(Times(ComplexLog(a), b)));
}

}  // namespace flatlite
