#include "converter/tensorflow/importer/expression.h"

namespace flatlite::importer {
namespace {

Value* ValueOfTerm(Builder& builder, const Term& term, const Term& other) {
  if (term.value != nullptr) return term.value;
  if (other.value == nullptr) return builder.Scalar(term.number);
  const DType dtype = other.value->dtype();
  if (!IsFloat(dtype) && !IsInteger(dtype) && dtype != DType::kBool) {
    return builder.Scalar(term.number);  // Inference reports the mismatch.
  }
  return builder.Scalar(term.number, dtype);
}

}  // namespace

Expr Combine(ops::Binary::Kind kind, Term a, Term b) {
  Builder& builder = a.builder != nullptr ? *a.builder : *b.builder;
  return {builder, builder.Binary(kind, ValueOfTerm(builder, a, b), ValueOfTerm(builder, b, a))};
}

Expr Apply(ops::Unary::Kind kind, Expr x) { return {x.builder(), x.builder().Unary(kind, x)}; }

Expr Clamp(Expr x, float lo, float hi) {
  return {x.builder(), x.builder().Emit(ops::Clamp{lo, hi}, {x})};
}

Expr CastTo(Expr x, DType dtype) { return {x.builder(), x.builder().Cast(x, dtype)}; }

Expr Where(Expr condition, Term if_true, Term if_false) {
  Builder& builder = condition.builder();
  return {builder, builder.Select(condition, ValueOfTerm(builder, if_true, if_false),
                                  ValueOfTerm(builder, if_false, if_true))};
}

Expr Polynomial(Expr x, std::initializer_list<double> coefficients) {
  const double* next = coefficients.begin();
  Expr sum = x * *next++;
  sum = sum + *next++;
  for (; next != coefficients.end(); ++next) sum = sum * x + *next;
  return sum;
}

}  // namespace flatlite::importer
