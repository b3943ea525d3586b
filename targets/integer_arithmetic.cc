#include "targets/integer_arithmetic.h"

#include <set>

#include "graph/compose/matching.h"
#include "graph/ops/neural.h"

namespace flatlite {

Dim ReducedCount(const Node& reduction) {
  const Value& x = *reduction.input(0);
  const std::optional<Ints> axes = AxesOf(reduction.input(1), x.rank());
  if (!axes) return {};
  Dim count = 1;
  for (const int64_t axis : std::set(axes->begin(), axes->end())) count = count * x.dim(axis);
  return count;
}

QuantizationPtr FixedParameters(const Node& node, DType dtype) {
  if (dtype == DType::kI16) return PerTensor(1.0F / 32768, 0);
  if (node.op().Is<ops::LogSoftmax>()) return PerTensor(1.0F / 16, 127);
  const auto* unary = node.As<ops::Unary>();
  const bool is_signed =
      unary ? unary->kind == ops::Unary::kTanh : node.op().Is<ops::L2Normalize>();
  return is_signed ? PerTensor(1.0F / 128, 0) : PerTensor(1.0F / 256, -128);
}

std::string_view ReferenceKernelFault(const Node& node, DType dtype, float /*magnitude*/) {
  const auto* clamp = node.As<ops::Clamp>();
  if (clamp != nullptr && clamp->hi == 1 && dtype == DType::kI16) return "it has no int16 kernel";
  const auto* reduce = node.As<ops::Reduce>();
  if (reduce == nullptr || reduce->kind > ops::Reduce::kProd) return "";
  const Dim count = ReducedCount(node);
  if (reduce->kind == ops::Reduce::kProd) {
    return count.number_or(1) > 1 ? "" : "its kernel does not rescale a product of one factor";
  }
  const int64_t longest = dtype == DType::kI16 ? kLongestInt16Sum : 128 * kLongestInt16Sum;
  // An unknown count is assumed to fit only in int8, where an overflow needs millions of elements.
  const bool fits = count.is_number() ? count.number() <= longest : dtype == DType::kI8;
  return fits ? "" : "its kernel's sum could overflow";
}

}  // namespace flatlite
