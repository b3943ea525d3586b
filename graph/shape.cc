#include "graph/shape.h"

#include <algorithm>
#include <functional>

#include "absl/numeric/int128.h"
#include "support/text.h"

namespace flatlite {
namespace {

bool StoreIfItFits(absl::int128 wide, int64_t& narrow) {
  narrow = static_cast<int64_t>(wide);
  return narrow == wide;
}

}  // namespace

Dim Dim::Symbol(uint32_t id) {
  Dim dim;
  dim.symbols_[0] = id;
  return dim;
}

Dim operator*(const Dim& a, const Dim& b) {
  if (a == 0 || b == 0) return 0;
  if (a.is_unknown() || b.is_unknown()) return {};
  std::array<uint32_t, 4> symbols{};
  std::merge(a.symbols_.begin(), a.symbols_.end(), b.symbols_.begin(), b.symbols_.end(),
             symbols.begin(), std::greater<>());
  Dim product;
  if (symbols[2] != 0 || !StoreIfItFits(absl::int128{a.factor_} * b.factor_, product.factor_)) {
    return {};
  }
  product.symbols_ = {symbols[0], symbols[1]};
  return product;
}

Dim operator+(const Dim& a, const Dim& b) {
  if (a == 0) return b;
  if (b == 0) return a;
  Dim sum = a;
  if (a.is_unknown() || a.symbols_ != b.symbols_ ||
      !StoreIfItFits(absl::int128{a.factor_} + b.factor_, sum.factor_)) {
    return {};
  }
  return sum.factor_ == 0 ? Dim(0) : sum;
}

Dim operator-(const Dim& a, const Dim& b) { return a + b * -1; }

Dim ExactQuotient(const Dim& a, const Dim& b) {
  if (a.is_unknown() || b.is_unknown() || b.factor_ == 0) return {};
  if (a.factor_ == INT64_MIN || a.factor_ % b.factor_ != 0) return {};
  Dim quotient = a;
  quotient.factor_ /= b.factor_;
  for (const uint32_t symbol : b.symbols_) {
    if (symbol == 0) continue;
    if (quotient.symbols_[0] == symbol) {
      quotient.symbols_[0] = quotient.symbols_[1];
    } else if (quotient.symbols_[1] != symbol) {
      return {};
    }
    quotient.symbols_[1] = 0;
  }
  return quotient;
}

Dim Merge(const Dim& a, const Dim& b) { return b.symbols_ < a.symbols_ ? b : a; }

std::string ToString(const Dim& dim) {
  if (dim.is_unknown()) return "?";
  if (dim.is_number()) return Cat(dim.factor_);
  return Cat(dim.factor_ == 1 ? "" : Cat(dim.factor_, '*'),
             dim.symbols_[1] == 0 ? "" : Cat('s', dim.symbols_[1], '*'), 's', dim.symbols_[0]);
}

bool MayEqual(const Dim& a, const Dim& b) { return !a.is_number() || !b.is_number() || a == b; }

Dim Product(std::span<const Dim> dims) {
  Dim product = 1;
  for (const Dim& dim : dims) product = product * dim;
  return product;
}

int64_t Product(std::span<const int64_t> dims) {
  int64_t product = 1;
  for (const int64_t dim : dims) {
    if (!StoreIfItFits(absl::int128{product} * dim, product)) product = INT64_MAX;
  }
  return product;
}

std::optional<Ints> AsNumbers(std::span<const Dim> dims) {
  Ints numbers;
  numbers.reserve(dims.size());
  for (const Dim& dim : dims) {
    if (!dim.is_number()) return std::nullopt;
    numbers.push_back(dim.number());
  }
  return numbers;
}

Shape Shape::Unranked() {
  Shape shape;
  shape.has_rank_ = false;
  return shape;
}

Dim Shape::operator[](int64_t axis) const {
  const std::optional<int> index = NormalizeAxis(axis, rank());
  return index ? dims_[*index] : Dim();
}

bool Shape::is_static() const {
  return has_rank_ &&
         std::all_of(dims_.begin(), dims_.end(), [](const Dim& dim) { return dim.is_number(); });
}

std::optional<Ints> Shape::numbers() const { return has_rank_ ? AsNumbers(dims_) : std::nullopt; }

Dim Shape::element_count() const { return has_rank_ ? Product(dims_) : Dim(); }

std::string ToString(const Shape& shape) {
  return shape.has_rank() ? Cat('[', Join(shape.dims(), ","), ']') : "[*]";
}

std::string Describe(const Shape& shape) {
  if (!shape.has_rank()) return ToString(shape);
  Dims dims = shape.dims();
  for (Dim& dim : dims) dim = dim.is_number() ? dim : Dim();
  return ToString(Shape(dims));
}

bool MayEqual(const Shape& a, const Shape& b) {
  if (!a.has_rank() || !b.has_rank()) return true;
  return std::equal(a.dims().begin(), a.dims().end(), b.dims().begin(), b.dims().end(),
                    [](const Dim& x, const Dim& y) { return MayEqual(x, y); });
}

Shape Merge(const Shape& a, const Shape& b) {
  if (!a.has_rank()) return b;
  Dims dims = a.dims();
  for (int axis = 0; axis < a.rank(); ++axis) dims[axis] = Merge(dims[axis], b[axis]);
  return dims;
}

Shape Generalize(const Shape& a, const Shape& b) {
  if (!a.has_rank() || a.rank() != b.rank()) return Shape::Unranked();
  Dims dims(a.rank());
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a[axis] == b[axis]) dims[axis] = a[axis];
  }
  return dims;
}

std::optional<Shape> Broadcast(const Shape& a, const Shape& b) {
  if (!a.has_rank() || !b.has_rank()) return Shape::Unranked();
  const int rank = std::max(a.rank(), b.rank());
  Dims dims(rank);
  for (int back = 1; back <= rank; ++back) {
    const Dim x = back <= a.rank() ? a[-back] : 1;
    const Dim y = back <= b.rank() ? b[-back] : 1;
    Dim& result = dims[rank - back];
    if (x == 1 || x == y) {
      result = y;
    } else if (y == 1) {
      result = x;
    } else if (!MayEqual(x, y)) {
      return std::nullopt;
    } else if (x.is_number() || y.is_number()) {
      result = Merge(x, y);
    }  // With two different symbols either may be 1, so the result is unknown.
  }
  return dims;
}

std::optional<int> NormalizeAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) return std::nullopt;
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

}  // namespace flatlite
