#include "graph/compose/expression.h"

namespace flatlite {
namespace {

Value* ValueOfOperand(Builder& builder, const ValueOrNumber& term, const ValueOrNumber& other) {
  if (term.value != nullptr) return term.value;
  if (other.value == nullptr) return builder.Scalar(term.number);
  const DType dtype = other.value->dtype();
  if (!IsFloat(dtype) && !IsInteger(dtype) && dtype != DType::kBool) {
    return builder.Scalar(term.number);  // Inference reports the mismatch.
  }
  return builder.Scalar(term.number, dtype);
}

}  // namespace

Expr Combine(ops::Binary::Kind kind, ValueOrNumber a, ValueOrNumber b) {
  Builder& builder = a.builder != nullptr ? *a.builder : *b.builder;
  return {builder,
          builder.Binary(kind, ValueOfOperand(builder, a, b), ValueOfOperand(builder, b, a))};
}

Expr Apply(ops::Unary::Kind kind, Expr x) { return {x.builder(), x.builder().Unary(kind, x)}; }

Expr Clamp(Expr x, float lo, float hi) {
  return {x.builder(), x.builder().Emit(ops::Clamp{lo, hi}, {x})};
}

Expr CastTo(Expr x, DType dtype) { return {x.builder(), x.builder().Cast(x, dtype)}; }

Expr Where(Expr condition, ValueOrNumber if_true, ValueOrNumber if_false) {
  Builder& builder = condition.builder();
  return {builder, builder.Select(condition, ValueOfOperand(builder, if_true, if_false),
                                  ValueOfOperand(builder, if_false, if_true))};
}

Expr Polynomial(Expr x, std::initializer_list<double> coefficients) {
  const double* next = coefficients.begin();
  Expr sum = x * *next++;
  sum = sum + *next++;
  for (; next != coefficients.end(); ++next) sum = x * sum + *next;
  return sum;
}

}  // namespace flatlite
