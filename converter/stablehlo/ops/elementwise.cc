// Arithmetic, comparisons and conversions.
#include <algorithm>
#include <cmath>

#include "converter/stablehlo/handlers.h"
#include "graph/compose/constant_weights.h"
#include "graph/compose/filling.h"
#include "graph/compose/formulas.h"
#include "graph/compose/matching.h"
#include "graph/compose/widening.h"

namespace flatlite::stablehlo {
namespace {

bool IsComplexStep(const Step& step) {
  return std::ranges::any_of(step.operands(),
                             [](const Lowered& x) { return x.imaginary != nullptr; });
}

Lowerer OfOne(Expr (*real)(Expr), Complex (*complex)(const Complex&) = nullptr) {
  return [=](Step& step) -> Outcome {
    if (complex != nullptr && IsComplexStep(step)) return complex(step.SmallComplex(0));
    return real(step.Small(0));
  };
}

Lowerer OfTwo(Expr (*real)(Expr, Expr),
              Complex (*complex)(const Complex&, const Complex&) = nullptr) {
  return [=](Step& step) -> Outcome {
    if (complex != nullptr && IsComplexStep(step)) {
      const Complex a = step.SmallComplex(0);
      return complex(a, step.SmallComplex(1));
    }
    const Expr a = step.Small(0);
    return real(a, step.Small(1));
  };
}

// Half precision is computed in float32, and rounded only before a step function, where the
// difference shows.
Expr ForStepFunction(Step& step, int index) {
  const DType declared = step.TensorAt(index).declared;
  const Expr x = step.Small(index);
  return declared == DType::kF16 || declared == DType::kBF16 ? RoundedTo(x, declared) : x;
}

Lowerer AsStepFunction(Expr (*formula)(Expr)) {
  return [formula](Step& step) { return formula(ForStepFunction(step, 0)); };
}

bool IsTruth(Expr x) { return x->dtype() == DType::kBool; }
Expr Plus(Expr a, Expr b) { return IsTruth(a) ? Or(a, b) : a + b; }
Expr Larger(Expr a, Expr b) { return IsTruth(a) ? Or(a, b) : Max(a, b); }
Expr Smaller(Expr a, Expr b) { return IsTruth(a) ? And(a, b) : Min(a, b); }

Expr Multiplied(Expr a, Expr b) {
  if (IsTruth(a)) return And(a, b);
  if (Value* weights = ScaledWeights(a.builder(), a, b)) return {a.builder(), weights};
  if (Value* weights = ScaledWeights(a.builder(), b, a)) return {a.builder(), weights};
  return static_cast<Value*>(a) == b && IsFloat32(a) ? Square(a) : a * b;
}

// A kernel fails on an integer divisor of zero, also where a later choice would drop that result.
bool MayBeIntegerZero(Expr divisor) {
  if (!IsInteger(divisor->dtype())) return false;
  const Tensor* known = divisor->constant();
  if (known == nullptr) {
    const std::optional<Dims> sizes = divisor->Elements();
    return !sizes || std::ranges::any_of(*sizes, &Dim::is_unknown);
  }
  for (int64_t i = 0; i < known->size(); ++i) {
    if (known->IntAt(i) == 0) return true;
  }
  return false;
}

// In XLA, integer division by zero gives all bits set.
Expr QuotientInXla(Expr a, Expr b) {
  if (!MayBeIntegerZero(b)) return a / b;
  const Expr is_zero = Equal(b, 0);
  const Expr all_bits = CastTo(Expr(a.builder(), a.builder().Int(-1)), a->dtype());
  return Where(is_zero, all_bits, a / Where(is_zero, 1, b));
}

Expr RemainderInXla(Expr a, Expr b) {
  if (!MayBeIntegerZero(b)) return TruncatedRemainder(a, b);
  const Expr is_zero = Equal(b, 0);
  return Where(is_zero, a, TruncatedRemainder(a, Where(is_zero, 1, b)));
}

Expr RoundAwayFromZero(Expr x) {
  const Expr whole = Floor(Abs(x));
  const Expr rounded = whole + CastTo(Abs(x) - whole >= 0.5, DType::kF32);
  return rounded * Sign(x);
}

Expr CubeRoot(Expr x) {
  const Expr root = Combine(ops::Binary::kPow, Abs(x), 1.0 / 3);
  return root * Sign(x);
}

Outcome LowerAbs(Step& step) {
  return IsComplexStep(step) ? Magnitude(step.SmallComplex(0)) : Abs(step.Small(0));
}

// NaN comes last, and a zero's reciprocal tells its sign.
Expr IsBeforeInTotalOrder(Expr a, Expr b) {
  const Expr is_less = a < b;
  const Expr is_number = Equal(a, a);
  const Expr is_before_nan = And(is_number, NotEqual(b, b));
  const Expr reciprocal = 1 / a;
  const Expr is_minus_zero = reciprocal < 1 / b;
  const Expr otherwise = Or(is_before_nan, And(Equal(a, b), is_minus_zero));
  return Or(is_less, otherwise);
}

Outcome LowerCompare(Step& step) {
  using ops::Binary;
  constexpr Binary::Kind kDirections[] = {Binary::kEqual,        Binary::kNotEqual,
                                          Binary::kGreaterEqual, Binary::kGreater,
                                          Binary::kLessEqual,    Binary::kLess};
  constexpr int64_t kTotalOrder = 2;
  const int64_t direction = step.IntAttr("comparison_direction");
  if (direction < 0 || direction >= std::ssize(kDirections))
    return Reject(step, "its direction is unknown");
  const Binary::Kind kind = kDirections[direction];
  const bool is_ordering = kind != Binary::kEqual && kind != Binary::kNotEqual;
  const auto negated_if = [](bool negates, Expr x) {
    return negates ? Apply(ops::Unary::kLogicalNot, x) : x;
  };
  if (IsComplexStep(step) && !is_ordering) {
    const Complex a = step.SmallComplex(0);
    const Complex b = step.SmallComplex(1);
    const Expr same_real = Equal(a.real, b.real);
    return negated_if(kind == Binary::kNotEqual, And(same_real, Equal(a.imaginary, b.imaginary)));
  }
  Expr a = step.Small(0);
  Expr b = step.Small(1);
  if (ScalarOf(b) != 0 &&
      static_cast<Value*>(a) != b) {  // Rounding changes neither a sign nor a NaN.
    a = ForStepFunction(step, 0);
    b = ForStepFunction(step, 1);
  }
  if (IsTruth(a) && is_ordering) {
    a = CastTo(a, DType::kI32);
    b = CastTo(b, DType::kI32);
  }
  if (step.IntAttr("compare_type") != kTotalOrder || !IsFloat32(a)) return Combine(kind, a, b);
  if (kind == Binary::kGreater || kind == Binary::kLessEqual) std::swap(a, b);
  const Expr before = IsBeforeInTotalOrder(a, b);
  if (is_ordering)
    return negated_if(kind == Binary::kGreaterEqual || kind == Binary::kLessEqual, before);
  return negated_if(kind == Binary::kEqual, Or(before, IsBeforeInTotalOrder(b, a)));
}

Outcome LowerSelect(Step& step) {
  const Expr condition = step.Small(0);
  if (!IsComplexStep(step)) return step.Select(condition, step.Small(1), step.Small(2));
  const Complex a = step.SmallComplex(1);
  const Complex b = step.SmallComplex(2);
  return Complex{Where(condition, a.real, b.real), Where(condition, a.imaginary, b.imaginary)};
}

Outcome LowerClamp(Step& step) {
  const Expr lo = step.Small(0);
  const Expr x = step.Small(1);
  const Expr hi = step.Small(2);
  const double low = ScalarOf(lo).value_or(NAN);
  const double high = ScalarOf(hi).value_or(NAN);
  return IsFloat32(x) && low <= high ? Clamp(x, low, high) : Smaller(Larger(x, lo), hi);
}

// XLA saturates, where a cast wraps around.
Expr WithinRangeOf(DType narrow, Expr x) {
  const auto lowest = static_cast<float>(IsUnsigned(narrow) ? 0 : -(1 << (BitsOf(narrow) - 1)));
  const float highest = lowest + static_cast<float>((1 << BitsOf(narrow)) - 1);
  const Node* rounding = UnaryOf(x, ops::Unary::kRound);
  const auto clamp = Producer<ops::Clamp>(rounding != nullptr ? rounding->input(0) : x);
  return clamp && clamp.op->lo >= lowest && clamp.op->hi <= highest ? x : Clamp(x, lowest, highest);
}

Outcome LowerConvert(Step& step) {
  Lowered x = step.TensorAt(0);
  const DeclaredType& type = step.result_type();
  const DType to = step.result_dtype();
  if (type.has_four_bits || type.levels != nullptr)
    return Refuse(step, "it converts to int4, or to a quantized type");
  const bool was_half = x.declared == DType::kF16 || x.declared == DType::kBF16;
  // A cast to half precision and straight back is meant to round.
  if (was_half && (x.is_just_narrowed || IsInteger(to))) x.value = ForStepFunction(step, 0);
  if (IsFloat32(x.value) && IsInteger(to) && BitsOf(to) < 32)
    x.value = WithinRangeOf(to, step(x.value));
  x.value = to == DType::kF32 && x.value->dtype() == DType::kI8 ? WeightsAsFloat(step, x.value)
                                                                : step.Cast(x.value, to);
  if (type.dtype != DType::kC64) x.imaginary = nullptr;
  if (type.dtype == DType::kC64 && x.imaginary == nullptr)
    x.imaginary = step.Unary(ops::Unary::kZerosLike, x.value);
  x.is_just_narrowed =
      (type.dtype == DType::kF16 || type.dtype == DType::kBF16) && type.dtype != x.declared;
  if (!IsIndex(to) || !IsIndex(x.declared)) x.counts_along.reset();
  return x;
}

Outcome LowerReducePrecision(Step& step) {
  const Ints bits{step.IntAttr("exponent_bits"), step.IntAttr("mantissa_bits")};
  if (bits == Ints{5, 10}) return RoundedTo(step.Small(0), DType::kF16);
  if (bits == Ints{8, 7}) return RoundedTo(step.Small(0), DType::kBF16);
  if (bits[0] >= 8 && bits[1] >= 23) return step.Small(0);
  return Refuse(step, "it must round to float16, bfloat16 or float32");
}

Outcome LowerComplex(Step& step) {
  const Expr real = step.Full(0);
  return Complex{real, step.Full(1)};
}

// Each operation's result is rounded to its type's levels, so that nothing is left to do here.
Outcome AsRealNumbers(Step& step) { return step.Small(0); }

}  // namespace

Handlers ElementwiseHandlers() {
  constexpr Treats kEach = Treats::kEachElement;
  return {
      {"add", 2, kEach,
       OfTwo(Plus,
             [](const Complex& a, const Complex& b) {
               return Complex{a.real + b.real, a.imaginary + b.imaginary};
             })},
      {"subtract", 2, kEach,
       OfTwo([](Expr a, Expr b) { return a - b; },
             [](const Complex& a, const Complex& b) {
               return Complex{a.real - b.real, a.imaginary - b.imaginary};
             })},
      {"multiply", 2, kEach, OfTwo(Multiplied, Times)},
      {"divide", 2, kEach, OfTwo(QuotientInXla, DividedBy)},
      {"remainder", 2, kEach, OfTwo(RemainderInXla)},
      {"power", 2, kEach,
       OfTwo([](Expr a, Expr b) { return Combine(ops::Binary::kPow, a, b); }, ComplexPower)},
      {"maximum", 2, kEach, OfTwo(Larger)},
      {"minimum", 2, kEach, OfTwo(Smaller)},
      {"atan2", 2, kEach, OfTwo([](Expr a, Expr b) { return Atan2(a, b); })},
      {"negate", 1, kEach,
       OfOne([](Expr x) { return -x; },
             [](const Complex& z) {
               return Complex{-z.real, -z.imaginary};
             })},
      {"abs", 1, kEach, LowerAbs},
      {"sign", 1, kEach, OfOne(Sign, ComplexSign)},
      {"exponential", 1, kEach, OfOne(Exp, ComplexExp)},
      {"exponential_minus_one", 1, kEach, OfOne(Expm1)},
      {"log", 1, kEach, OfOne(Log, ComplexLog)},
      {"log_plus_one", 1, kEach, OfOne(Log1p)},
      {"logistic", 1, kEach, OfOne([](Expr x) { return Apply(ops::Unary::kLogistic, x); })},
      {"tanh", 1, kEach, OfOne(Tanh)},
      {"sine", 1, kEach, OfOne(Sin)},
      {"cosine", 1, kEach, OfOne(Cos)},
      {"tan", 1, kEach, OfOne(Tan)},
      {"sqrt", 1, kEach, OfOne(Sqrt, ComplexSqrt)},
      {"rsqrt", 1, kEach, OfOne(Rsqrt)},
      {"cbrt", 1, kEach, OfOne(CubeRoot)},
      {"floor", 1, kEach, AsStepFunction(Floor)},
      {"ceil", 1, kEach, AsStepFunction(Ceil)},
      {"round_nearest_even", 1, kEach, AsStepFunction(Round)},
      {"round_nearest_afz", 1, kEach, AsStepFunction(RoundAwayFromZero)},
      {"is_finite", 1, kEach, AsStepFunction([](Expr x) { return Abs(x) < kInfinity; })},
      {"compare", 2, kEach, LowerCompare},
      {"select", 3, kEach, LowerSelect},
      {"clamp", 3, kEach, LowerClamp},
      {"convert", 1, Treats::kPassesOn, LowerConvert},
      {"reduce_precision", 1, kEach, LowerReducePrecision},
      {"complex", 2, Treats::kComputes, LowerComplex},
      {"real", 1, kEach, [](Step& step) { return step.SmallComplex(0).real; }},
      {"imag", 1, kEach, [](Step& step) { return step.SmallComplex(0).imaginary; }},
      {"uniform_quantize", 1, kEach, AsRealNumbers},
      {"uniform_dequantize", 1, kEach, AsRealNumbers},
  };
}

}  // namespace flatlite::stablehlo
