#include "graph/compose/bits.h"

#include <cstring>

#include "graph/compose/axes.h"
#include "graph/compose/requirements.h"

namespace flatlite {
namespace {

bool HasBits(Expr x) {
  if (!IsInteger(x->dtype())) Reject(x.builder(), "it takes only integers");
  return x.builder().ok();
}

Expr NarrowXor(Expr x, Expr y) { return Combine(ops::Binary::kBitwiseXor, x, y); }

// a + b = (a ^ b) + 2 (a & b). The lowest bit is taken apart, so that nothing overflows.
Expr NarrowAnd(Expr x, Expr y) {
  const Expr x_half = Combine(ops::Binary::kRightShift, x, 1);
  const Expr y_half = Combine(ops::Binary::kRightShift, y, 1);
  const Expr lowest_bit = (x - x_half - x_half) * (y - y_half - y_half);
  return x_half + y_half - NarrowXor(x_half, y_half) + lowest_bit;
}

Expr NarrowOr(Expr x, Expr y) { return NarrowXor(NarrowXor(x, y), NarrowAnd(x, y)); }

// The builtins take 32 bits at most, so wider integers go as pairs.
Expr BitByBit(Expr (*formula)(Expr, Expr), Expr x, Expr y) {
  if (!HasBits(x)) return x;
  if (SizeOf(x->dtype()) <= SizeOf(DType::kI32)) return formula(x, y);
  const auto as = [](DType dtype, Expr z) {
    return Expr(z.builder(), z.builder().Emit(ops::Bitcast{dtype}, {z}));
  };
  const Expr left = as(DType::kI32, x);
  return as(x->dtype(), formula(left, as(DType::kI32, y)));
}

// Two to the power of `count`, which is clamped.
Expr PowerOfShift(DType dtype, Expr count, int largest_shift) {
  Builder& builder = count.builder();
  const auto bits = static_cast<int>(8 * SizeOf(dtype));
  Tensor powers = Tensor::Zeros(dtype, {bits});
  for (int bit = 0; bit < bits; ++bit) {
    powers.mutable_raw()[bit * (bits / 8) + bit / 8] = std::byte{1} << (bit % 8);
  }
  const Expr clamped = CastTo(Min(Max(count, 0), largest_shift), DType::kI32);
  return {builder, builder.Gather(builder.Constant(powers), clamped)};
}

}  // namespace

Expr BitXor(Expr x, Expr y) { return BitByBit(NarrowXor, x, y); }
Expr BitAnd(Expr x, Expr y) { return BitByBit(NarrowAnd, x, y); }
Expr BitOr(Expr x, Expr y) { return BitByBit(NarrowOr, x, y); }

Expr BitNot(Expr x) {
  if (!HasBits(x)) return x;
  Tensor all_ones = Tensor::Uninitialized(x->dtype(), {});
  std::memset(all_ones.mutable_raw(), 0xFF, all_ones.byte_size());
  return BitXor(x, {x.builder(), x.builder().Constant(all_ones)});
}

Expr ShiftedLeft(Expr x, Expr count) {
  return HasBits(x) ? x * PowerOfShift(x->dtype(), count, BitsOf(x->dtype()) - 1) : x;
}

Expr ShiftedRight(Expr x, Expr count) {
  if (x->dtype() != DType::kI64) return Combine(ops::Binary::kRightShift, x, count);
  const Expr quotient = FloorDiv(x, PowerOfShift(DType::kI64, count, 62));
  const Expr sign = -CastTo(x < 0, DType::kI64);
  return Where(count < 63, quotient, sign);
}

Expr CountOfOnes(Expr x) {
  if (!HasBits(x)) return x;
  Builder& builder = x.builder();
  std::vector<int32_t> counts(256);
  for (size_t byte = 1; byte < counts.size(); ++byte) counts[byte] = counts[byte / 2] + byte % 2;
  Value* bytes = builder.Cast(builder.Emit(ops::Bitcast{DType::kU8}, {x}), DType::kI32);
  const Expr each(builder,
                  builder.Gather(builder.Constant(Tensor::Of<int32_t>({256}, counts)), bytes));
  return SizeOf(x->dtype()) > 1 ? SumOver(builder, each, {-1}) : each;
}

}  // namespace flatlite
