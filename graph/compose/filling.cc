#include "graph/compose/filling.h"

#include <limits>

#include "graph/compose/requirements.h"
#include "graph/compose/sizes.h"
#include "graph/ops/layout.h"
#include "graph/ops/shaping.h"
#include "graph/rewriter.h"

namespace flatlite {

Expr Iota(Builder& builder, ValueOrNumber count) {
  return Expr(builder, builder.Emit(ops::Range{}, {builder.Int(0), ScalarOfSize(builder, count),
                                                   builder.Int(1)}));
}

Expr BroadcastLike(Builder& builder, Value* x, Value* like) {
  if (x->shape() == like->shape()) return Expr(builder, x);
  return Expr(builder, builder.Emit(ops::BroadcastTo{}, {x, builder.ShapeOf(like)}));
}

Expr FilledLike(Builder& builder, Value* like, double number) {
  if (!IsFloat(like->dtype()) && !IsInteger(like->dtype()) && like->dtype() != DType::kBool) {
    return Refuse(builder, "it does not take ", NumpyName(like->dtype()));
  }
  return Expr(builder,
              builder.Emit(ops::Fill{}, {builder.ShapeOf(like), builder.ScalarLike(like, number)}));
}

Expr FloatVector(Builder& builder, const std::vector<double>& numbers) {
  const auto count = static_cast<int64_t>(numbers.size());
  return Expr(builder, builder.Constant(Tensor::OfNumbers(DType::kF32, {count}, numbers)));
}

Expr LowestLike(Builder& builder, const Value* x) {
  int64_t lowest = 0;
  switch (x->dtype()) {
    case DType::kI8: lowest = INT8_MIN; break;
    case DType::kI16: lowest = INT16_MIN; break;
    case DType::kI32: lowest = INT32_MIN; break;
    case DType::kI64: lowest = INT64_MIN; break;
    default:
      if (!IsInteger(x->dtype()))
        return Expr(builder, builder.Scalar(std::numeric_limits<float>::lowest()));
  }
  return Expr(builder, builder.Constant(Tensor::OfInts(x->dtype(), {}, Ints{lowest})));
}

std::optional<double> UniformNumber(const Value* x) {
  if (const auto fill = Producer<ops::Fill>(x)) x = fill.input(1);
  const Tensor* tensor = x->constant();
  if (tensor == nullptr || tensor->size() != 1) return std::nullopt;
  if (!IsFloat(tensor->dtype()) && !IsInteger(tensor->dtype())) return std::nullopt;
  return tensor->NumberAt(0);
}

}  // namespace flatlite
