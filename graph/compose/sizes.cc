#include "graph/compose/sizes.h"

#include <algorithm>

#include "graph/compose/requirements.h"

namespace flatlite {

std::optional<int64_t> NumberOfSize(const ValueOrNumber& size) {
  if (size.value == nullptr) return static_cast<int64_t>(size.number);
  const std::optional<Ints> numbers = size.value->Numbers();
  if (numbers && numbers->size() == 1) return numbers->front();
  return std::nullopt;
}

Value* ScalarOfSize(Builder& builder, const ValueOrNumber& size) {
  return size.value != nullptr ? size.value : builder.Int(static_cast<int64_t>(size.number));
}

Expr SizeAlong(Builder& builder, Value* x, int axis) {
  return Expr(builder, builder.DimOf(x, axis));
}

Values SizesOf(Builder& builder, Value* x, int first, std::optional<int> end) {
  Values sizes;
  for (int axis = first; axis < end.value_or(x->rank()); ++axis)
    sizes.push_back(builder.DimOf(x, axis));
  return sizes;
}

Sizes Joined(Sizes a, const Sizes& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Expr ProductOf(Builder& builder, const Sizes& sizes, int first, int end) {
  Ints known;
  Value* product = nullptr;
  for (int i = first; i < end && i < std::ssize(sizes); ++i) {
    const ValueOrNumber& size = sizes[i];
    if (const std::optional<int64_t> number = NumberOfSize(size)) {
      known.push_back(*number);
    } else {
      product = product == nullptr ? size.value : builder.Mul(product, size.value);
    }
  }
  if (std::any_of(known.begin(), known.end(), [](int64_t size) { return size < 0; })) {
    return Reject(builder, "a size is negative: ", known);
  }
  const int64_t factor = Product(known);
  if (factor > INT32_MAX) return Refuse(builder, "a size is past the limit of ", INT32_MAX);
  if (product == nullptr) return Expr(builder, builder.Int(factor));
  return factor == 1 ? Expr(builder, product) : Expr(builder, product) * factor;
}

Expr VectorOf(Builder& builder, const Sizes& sizes) {
  if (sizes.empty()) return Expr(builder, builder.IntVector({}));
  Ints numbers;
  for (const ValueOrNumber& size : sizes) {
    if (const std::optional<int64_t> number = NumberOfSize(size)) numbers.push_back(*number);
  }
  if (numbers.size() == sizes.size()) return Expr(builder, builder.IntVector(numbers));
  Values scalars;
  for (const ValueOrNumber& size : sizes) scalars.push_back(ScalarOfSize(builder, size));
  return Expr(builder, builder.Pack(scalars));
}

Expr ReshapeTo(Builder& builder, Value* x, const Sizes& sizes) {
  Ints numbers;
  for (const ValueOrNumber& size : sizes) numbers.push_back(NumberOfSize(size).value_or(-1));
  const auto unknown = std::count(numbers.begin(), numbers.end(), -1);
  const bool is_empty = std::count(numbers.begin(), numbers.end(), 0) > 0;
  if (unknown == 0 || (unknown == 1 && !is_empty))
    return Expr(builder, builder.Reshape(x, numbers));
  return Expr(builder, builder.Reshape(x, VectorOf(builder, sizes)));
}

Expr AsScalar(Builder& builder, Value* x) { return Expr(builder, builder.Reshape(x, Ints{})); }

}  // namespace flatlite
