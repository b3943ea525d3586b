// Logic, and the bits of integers.
#include "converter/stablehlo/handlers.h"
#include "graph/compose/bits.h"
#include "graph/compose/matching.h"

namespace flatlite::stablehlo {
namespace {

Lowerer OfTruthsOrBits(ops::Binary::Kind of_truths, Expr (*of_bits)(Expr, Expr)) {
  return [=](Step& step) {
    const Expr a = step.Small(0);
    const Expr b = step.Small(1);
    return a->dtype() == DType::kBool ? Combine(of_truths, a, b) : of_bits(a, b);
  };
}

// A mask of the lowest bits takes a remainder.
Expr MaskedBy(Expr x, Expr mask) {
  const auto bits = static_cast<int64_t>(ScalarOf(mask).value_or(-1));
  const bool is_low =
      x->dtype() == DType::kI32 && bits > 0 && bits < INT32_MAX && (bits & (bits + 1)) == 0;
  return is_low ? FloorMod(x, bits + 1) : BitAnd(x, mask);
}

Outcome LowerNot(Step& step) {
  const Expr x = step.Small(0);
  return x->dtype() == DType::kBool ? Apply(ops::Unary::kLogicalNot, x) : BitNot(x);
}

// The type of the same width, with a sign or without.
DType Resigned(DType dtype, bool has_sign) {
  switch (BitsOf(dtype)) {
    case 8: return has_sign ? DType::kI8 : DType::kU8;
    case 16: return has_sign ? DType::kI16 : DType::kU16;
    case 32: return has_sign ? DType::kI32 : DType::kU32;
    default: return has_sign ? DType::kI64 : DType::kU64;
  }
}

Expr WithBitsAs(DType dtype, Expr x) {
  return x->dtype() == dtype ? x : Expr(x.builder(), x.builder().Emit(ops::Bitcast{dtype}, {x}));
}

enum class Shift : uint8_t { kLeft, kRightWithSign, kRightWithZeros };

// A count is read without its sign, and one of the type's width or more shifts every bit out.
Lowerer AsShift(Shift shift) {
  return [shift](Step& step) {
    const Expr x = step.Small(0);
    const DType dtype = x->dtype();
    if (!IsInteger(dtype)) return Reject(step, "it takes only integers");
    if (shift == Shift::kRightWithZeros && BitsOf(dtype) == 64)
      return Refuse(
          step,
          "it takes up to 32 bits. If it is part of jax.random, feed the numbers as an input");
    const Expr count = CastTo(
        step.Small(1), BitsOf(dtype) < 32 || dtype == DType::kI32 ? DType::kI32 : DType::kI64);
    const Expr is_positive = count >= 0;
    const Expr fits = And(is_positive, count < BitsOf(dtype));
    const Expr bounded = Where(fits, count, BitsOf(dtype) - 1);
    if (shift == Shift::kLeft) return Where(fits, ShiftedLeft(x, bounded), 0);
    const DType shifted_as = Resigned(dtype, shift == Shift::kRightWithSign);
    const Expr bits = WithBitsAs(shifted_as, x);
    const Expr shifted = WithBitsAs(dtype, ShiftedRight(bits, CastTo(bounded, shifted_as)));
    return shift == Shift::kRightWithSign ? shifted : Where(fits, shifted, 0);
  };
}

Outcome LowerBitcast(Step& step) {
  const Lowered x = step.TensorAt(0);
  const DeclaredType& type = step.result_type();
  if (x.value->dtype() != x.declared || type.dtype != step.result_dtype() ||
      type.dtype == DType::kBool || x.declared == DType::kBool) {
    return Refuse(step, "it takes only float32 and integers");
  }
  return WithBitsAs(type.dtype, step.Full(0));
}

}  // namespace

Handlers IntegerHandlers() {
  constexpr Treats kEach = Treats::kEachElement;
  return {
      {"and", 2, kEach, OfTruthsOrBits(ops::Binary::kLogicalAnd, MaskedBy)},
      {"or", 2, kEach, OfTruthsOrBits(ops::Binary::kLogicalOr, BitOr)},
      {"xor", 2, kEach, OfTruthsOrBits(ops::Binary::kNotEqual, BitXor)},
      {"not", 1, kEach, LowerNot},
      {"shift_left", 2, kEach, AsShift(Shift::kLeft)},
      {"shift_right_arithmetic", 2, kEach, AsShift(Shift::kRightWithSign)},
      {"shift_right_logical", 2, kEach, AsShift(Shift::kRightWithZeros)},
      {"popcnt", 1, kEach,
       [](Step& step) { return CastTo(CountOfOnes(step.Small(0)), step.result_dtype()); }},
      {"bitcast_convert", 1, Treats::kComputes, LowerBitcast},
  };
}

}  // namespace flatlite::stablehlo
