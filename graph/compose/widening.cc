#include "graph/compose/widening.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "support/text.h"

namespace flatlite {
namespace {

// A finite float64 stays finite, since the lowest one often stands for a mask.
float NarrowedNumber(double number) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  return static_cast<float>(std::isinf(number) ? number : std::clamp(number, -kLargest, kLargest));
}

}  // namespace

DType Widened(DType dtype) { return IsFloat(dtype) ? DType::kF32 : dtype; }

Tensor Widened(const Tensor& tensor) {
  if (Widened(tensor.dtype()) == tensor.dtype()) return tensor;
  const auto convert = [tensor](Tensor& result) {
    const Tensor source = tensor.Materialized();
    auto* to = result.mutable_data<float>();
    for (int64_t i = 0; i < source.size(); ++i) to[i] = NarrowedNumber(source.NumberAt(i));
  };
  Lineage lineage = tensor.lineage();
  lineage.recipe = std::hash<std::string>()(Cat(lineage.recipe, " widened from ", tensor.dtype()));
  return Tensor::Deferred(DType::kF32, tensor.dims(), tensor.deferred_depth() + 1, convert,
                          lineage);
}

Tensor PartOfComplex(const Tensor& tensor, int part) {
  Tensor result = Tensor::Uninitialized(DType::kF32, tensor.dims());
  const auto* from = tensor.data<float>();
  auto* to = result.mutable_data<float>();
  for (int64_t i = 0; i < tensor.size(); ++i) to[i] = from[2 * i + part];
  return result;
}

Expr RoundedTo(Expr x, DType half) {
  Builder& builder = x.builder();
  if (half == DType::kF16) return CastTo(CastTo(x, half), DType::kF32);
  const Expr bits = Expr(builder, builder.Emit(ops::Bitcast{DType::kI32}, {x}));
  const auto upper_half = [](Expr z) { return Combine(ops::Binary::kRightShift, z, 16); };
  const Expr rounded = upper_half(bits + FloorMod(upper_half(bits), 2) + 0x7FFF) * 0x10000;
  return Expr(builder, builder.Emit(ops::Bitcast{DType::kF32}, {rounded}));
}

}  // namespace flatlite
