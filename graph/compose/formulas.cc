#include "graph/compose/formulas.h"

#include <cmath>
#include <numbers>

#include "graph/compose/matching.h"

namespace flatlite {
namespace {

using std::numbers::ln2;
using std::numbers::pi;

// Beyond this, x * x + 1 is x * x, and soon overflows.
constexpr double kHugeArgument = 1e9;

// The x for which erfc(x) is `tail`, and erf(x) is `share`. Both are given, since each has lost
// digits where the other is small. Winitzki's estimate is refined by Newton's method.
Expr InverseErrorFunction(Expr share, Expr tail) {
  constexpr double kShape = 0.147;
  const double half_root_pi = std::sqrt(pi) / 2;
  const Expr log = Log(tail * (share + 1));
  const Expr middle = log * 0.5 + 2 / (pi * kShape);
  const Expr is_central = share < 0.5;
  Expr x = Where(is_central, Polynomial(Square(share), {0.1276, 0.2320, half_root_pi}) * share,
                 Sqrt(Sqrt(Square(middle) - log / kShape) - middle));
  for (int step = 0; step < 2; ++step) {
    const Expr excess =
        Where(is_central, Apply(ops::Unary::kErf, x) - share, tail - Apply(ops::Unary::kErfc, x));
    const Expr newton = excess * Exp(Square(x)) * half_root_pi;
    x = x - newton / (1 + x * newton);  // With Halley's correction.
  }
  return Where(Equal(tail, 0), kInfinity, x);
}

}  // namespace

// The FLOOR_DIV builtin divides floats in double precision, which makes 1 // 0.1 nine and not ten.
Expr FlooredQuotient(Expr x, Expr y) { return IsFloat(x->dtype()) ? Floor(x / y) : FloorDiv(x, y); }

Expr TruncatedQuotient(Expr x, Expr y) {
  const Expr quotient = x / y;
  return IsFloat(x->dtype()) ? Where(quotient < 0, Ceil(quotient), Floor(quotient)) : quotient;
}

Expr TruncatedRemainder(Expr x, Expr y) {
  return IsFloat(x->dtype()) ? FloorMod(Abs(x), Abs(y)) * Sign(x) : x - x / y * y;
}

// Near zero, where adding or subtracting 1 would lose the digits, each is a Pade approximant.
Expr Log1p(Expr x) { return Where(Abs(x) < 0.04, (1.125 / (x + 1.5) + 0.25) * x, Log(x + 1)); }

Expr Expm1(Expr x) {
  return Where(Abs(x) < 0.15, x / Polynomial(x, {1.0 / 12, -0.5, 1}), Exp(x) - 1);
}

Expr Tan(Expr x) { return Sin(x) / Cos(x); }

// Halving inside the exponent keeps the largest results finite.
Expr Cosh(Expr x) { return Exp(x - ln2) + Exp(-ln2 - x); }

Expr Asinh(Expr x) {
  const Expr a = Abs(x);
  const Expr square = Square(a);
  const Expr moderate = Log1p(a + square / (Sqrt(square + 1) + 1));
  return Where(a > kHugeArgument, Log(a) + ln2, moderate) * Sign(x);
}

Expr Acosh(Expr x) {
  const Expr above_one = x - 1;
  const Expr moderate = Log1p(above_one + Sqrt(above_one) * Sqrt(x + 1));
  return Where(x > kHugeArgument, Log(x) + ln2, moderate);
}

Expr Atanh(Expr x) {
  const Expr a = Abs(x);
  return Log1p(a * 2 / (1 - a)) * Sign(x) * 0.5;
}

// Stirling's series is good to float32 from 4 on, so both gamma functions first step up by 4.
// Below one half they use the reflection formula.
Expr LogGamma(Expr x) {
  const Expr reflects = x < 0.5;
  const Expr z = Where(reflects, 1 - x, x);
  const Expr w = z + 4;
  const Expr series = Polynomial(1 / Square(w), {1.0 / 1260, -1.0 / 360, 1.0 / 12}) / w;
  // The four steps, each divided by w so that their product cannot overflow.
  const Expr steps = (z / w) * ((z + 1) / w) * ((z + 2) / w) * ((z + 3) / w);
  const Expr direct = (z - 0.5) * Log(w) - w + 0.5 * std::log(2 * pi) + series - Log(steps);
  const Expr sine = Sin(Abs(x - Round(x)) * pi);
  return Where(reflects, std::log(pi) - Log(sine) - direct, direct);
}

Expr Digamma(Expr x) {
  const Expr reflects = x < 0.5;
  const Expr z = Where(reflects, 1 - x, x);
  const Expr w = z + 4;
  const Expr inverse_square = 1 / Square(w);
  const Expr series =
      Polynomial(inverse_square, {1.0 / 252, -1.0 / 120, 1.0 / 12}) * inverse_square;
  const Expr steps = 1 / z + 1 / (z + 1) + 1 / (z + 2) + 1 / (z + 3);
  const Expr direct = Log(w) - 0.5 / w - series - steps;
  const Expr angle = (x - Round(x)) * pi;
  return Where(reflects, direct - Cos(angle) * pi / Sin(angle), direct);
}

Expr Erfinv(Expr x) { return InverseErrorFunction(Abs(x), 1 - Abs(x)) * Sign(x); }

Expr Ndtri(Expr p) {
  const Expr centred = p * 2 - 1;
  return InverseErrorFunction(Abs(centred), Min(p, 1 - p) * 2) * Sign(centred) *
         std::numbers::sqrt2;
}

// Its power series up to 9, and its asymptotic series from there on.
Expr ScaledBessel(Expr x, int order) {
  constexpr int kPowerTerms = 17;
  constexpr int kAsymptoticTerms = 8;
  const Expr size = Abs(x);
  const Expr quarter_square = Square(x) * 0.25;
  Expr series = quarter_square / (kPowerTerms * (kPowerTerms + order)) + 1;
  for (int k = kPowerTerms - 1; k > 0; --k)
    series = series * quarter_square / (k * (k + order)) + 1;
  if (order == 1) series = series * size * 0.5;

  const auto ratio = [order](int k) { return ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8.0 * k); };
  Expr asymptotic = ratio(kAsymptoticTerms) / size + 1;
  for (int k = kAsymptoticTerms - 1; k > 0; --k) asymptotic = asymptotic * ratio(k) / size + 1;
  const Expr result = Where(size < 9, series * Exp(-size), asymptotic / Sqrt(size * (2 * pi)));
  return order == 1 ? result * Sign(x) : result;
}

Expr UnitLength(Expr x) {
  double least = 1e-12;
  // A constant factor on x only changes the lower bound on the norm. It is folded into that, since
  // it would give integer kernels huge scales.
  const WithConstant scaled = ScaleOf(x);
  const double factor =
      scaled && scaled.x->shape() == x->shape() ? ScalarOf(scaled.constant).value_or(0) : 0;
  if (factor > 0 && std::isnormal(static_cast<float>(least / factor / factor))) {
    x = {x.builder(), scaled.x};
    least /= factor * factor;
  }
  const Expr sum{x.builder(), x.builder().Reduce(ops::Reduce::kSum, x * x, {-1}, true)};
  return x * Rsqrt(Max(sum, least));
}

}  // namespace flatlite
