#include "converter/xla/axes.h"

#include <algorithm>

#include "graph/compose/axes.h"
#include "graph/compose/requirements.h"

namespace flatlite::xla {

bool AreDistinctAxes(Builder& builder, const Ints& axes, int rank) {
  if (rank < 0 || axes.size() > rank || OtherAxes(axes, rank).size() + axes.size() != rank) {
    Reject(builder, "its axes do not fit the rank ", rank);
  }
  return builder.ok();
}

Ints OtherAxes(const Ints& axes, int rank) {
  Ints others = AxesFrom(0, rank);
  std::erase_if(others, [&](int64_t axis) { return HasLabel(axes, axis); });
  return others;
}

Ints Chained(Ints first, const Ints& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Expr Arranged(Builder& builder, Labelled x, const Ints& wanted) {
  for (auto axis = std::ssize(x.labels) - 1; axis >= 0; --axis) {
    if (HasLabel(wanted, x.labels[axis])) continue;
    x.value = builder.Squeeze(x.value, {axis});
    x.labels.erase(x.labels.begin() + axis);
  }
  Ints kept = wanted;
  std::erase_if(kept, [&](int64_t label) { return !HasLabel(x.labels, label); });
  Value* result = Contract(builder, x, kept);
  for (int axis = 0; axis < wanted.size(); ++axis) {
    if (!HasLabel(kept, wanted[axis])) result = builder.ExpandDims(result, axis);
  }
  return {builder, result};
}

Dim DimOfSize(const ValueOrNumber& size) {
  if (size.value == nullptr) return static_cast<int64_t>(size.number);
  const std::optional<Dims> elements = size.value->Elements();
  return elements && elements->size() == 1 ? elements->front() : Dim();
}

Expr ExprOfSize(Builder& builder, const ValueOrNumber& size) {
  return {builder, ScalarOfSize(builder, size)};
}

Expr AsIndex(Expr x) {
  const DType dtype = x->dtype();
  if (!IsInteger(dtype)) return Reject(x.builder(), "its indices are ", NumpyName(dtype));
  if (dtype == DType::kI32 || BitsOf(dtype) < 32) return CastTo(x, DType::kI32);
  if (dtype != DType::kI64) return CastTo(Min(CastTo(x, DType::kI64), INT32_MAX), DType::kI32);
  return CastTo(Max(Min(x, INT32_MAX), -INT32_MAX), DType::kI32);
}

}  // namespace flatlite::xla
