// Operations on the bits of integers, from the two builtins that there are: XOR and right shift.
#include <cstring>

#include "converter/tensorflow/importer/operation.h"
#include "graph/compose/axes.h"

namespace flatlite::importer {
namespace {

Expr BitXor(Expr x, Expr y) { return Combine(ops::Binary::kBitwiseXor, x, y); }
Expr ShiftedRight(Expr x, ValueOrNumber bits) { return Combine(ops::Binary::kRightShift, x, bits); }

// a + b = (a ^ b) + 2 (a & b). The lowest bit is taken apart, so that nothing overflows.
Expr BitAnd(Expr x, Expr y) {
  const Expr x_half = ShiftedRight(x, 1);
  const Expr y_half = ShiftedRight(y, 1);
  const Expr lowest_bit = (x - x_half - x_half) * (y - y_half - y_half);
  return x_half + y_half - BitXor(x_half, y_half) + lowest_bit;
}

Expr BitOr(Expr x, Expr y) { return BitXor(BitXor(x, y), BitAnd(x, y)); }

// The builtins take 32 bits at most, so wider integers go as pairs.
Expr BitByBit(NodeImporter& in, Expr (*formula)(Expr, Expr), Expr x, Expr y) {
  if (!IsInteger(x->dtype())) return Reject(in, "it takes only integers");
  if (SizeOf(x->dtype()) <= SizeOf(DType::kI32)) return formula(x, y);
  const auto halves = [&](Value* z) { return in(in.Emit(ops::Bitcast{DType::kI32}, {z})); };
  return in(in.Emit(ops::Bitcast{x->dtype()}, {formula(halves(x), halves(y))}));
}

Handler AsBitwise(Expr (*formula)(Expr, Expr)) {
  return [formula](NodeImporter& in) { return BitByBit(in, formula, in.Input(0), in.Input(1)); };
}

Results ImportInvert(NodeImporter& in) {
  const Expr x = in.Input(0);
  if (!IsInteger(x->dtype())) return Reject(in, "it takes only integers");
  Tensor all_ones = Tensor::Uninitialized(x->dtype(), {});
  std::memset(all_ones.mutable_raw(), 0xFF, all_ones.byte_size());
  return BitByBit(in, BitXor, x, in(in.Constant(all_ones)));
}

// Two to the power of the second input, in the type of the first. TensorFlow clamps the count.
Expr PowerOfShift(NodeImporter& in, int largest_shift) {
  const DType dtype = in.Input(0)->dtype();
  const auto bits = static_cast<int>(8 * SizeOf(dtype));
  Tensor powers = Tensor::Zeros(dtype, {bits});
  for (int bit = 0; bit < bits; ++bit) {
    powers.mutable_raw()[bit * (bits / 8) + bit / 8] = std::byte{1} << (bit % 8);
  }
  return in(in.Gather(in.Constant(powers), Min(Max(in.IndexInput(1), 0), largest_shift)));
}

Results ImportLeftShift(NodeImporter& in) {
  const Expr x = in.Input(0);
  if (!IsInteger(x->dtype())) return Reject(in, "it takes only integers");
  return x * PowerOfShift(in, static_cast<int>(8 * SizeOf(x->dtype())) - 1);
}

Results ImportRightShift(NodeImporter& in) {
  const Expr x = in.Input(0);
  if (x->dtype() != DType::kI64) return ShiftedRight(x, in.Input(1));
  return Where(in.Input(1) < 63, FloorDiv(x, PowerOfShift(in, 62)), -CastTo(x < 0, DType::kI64));
}

Results ImportPopulationCount(NodeImporter& in) {
  const Expr x = in.Input(0);
  if (!IsInteger(x->dtype())) return Reject(in, "it takes only integers");
  std::vector<int32_t> counts(256);
  for (size_t byte = 1; byte < counts.size(); ++byte) counts[byte] = counts[byte / 2] + byte % 2;
  Value* bytes = in.Emit(ops::Bitcast{DType::kU8}, {x});
  Value* each =
      in.Gather(in.Constant(Tensor::Of<int32_t>({256}, counts)), in.Cast(bytes, DType::kI32));
  return in.Cast(SizeOf(x->dtype()) > 1 ? SumOver(in, each, {-1}) : each, DType::kU8);
}

}  // namespace

Operations BitwiseOperations() {
  return {
      {"BitwiseXor", 2, AsBitwise(BitXor)},
      {"BitwiseAnd", 2, AsBitwise(BitAnd)},
      {"BitwiseOr", 2, AsBitwise(BitOr)},
      {"Invert", 1, ImportInvert},
      {"LeftShift", 2, ImportLeftShift},
      {"RightShift", 2, ImportRightShift},
      {"PopulationCount", 1, ImportPopulationCount},
  };
}

}  // namespace flatlite::importer
