// Dimensions that may be symbolic, and shapes whose rank may be unknown.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace flatlite {

using Ints = std::vector<int64_t>;

// A number, a number times one or two symbols, or unknown. A symbol stands for one size of zero or
// more throughout a call. Only products are represented, which is enough for reshapes.
class Dim {
 public:
  Dim() = default;                                          // Unknown.
  Dim(int64_t number) : factor_(number), symbols_{0, 0} {}  // NOLINT(google-explicit-constructor)
  static Dim Symbol(uint32_t id);                           // Above zero.

  bool is_number() const { return symbols_[0] == 0; }
  bool is_unknown() const { return symbols_[0] == kUnknown; }
  int64_t number() const { return factor_; }
  int64_t number_or(int64_t fallback) const { return is_number() ? factor_ : fallback; }

  // True only where provably equal: an unknown dimension does not even equal itself.
  friend bool operator==(const Dim& a, const Dim& b) {
    return !a.is_unknown() && a.factor_ == b.factor_ && a.symbols_ == b.symbols_;
  }
  // Each gives unknown where the result has no such form, or overflows.
  friend Dim operator*(const Dim& a, const Dim& b);
  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator-(const Dim& a, const Dim& b);
  friend Dim ExactQuotient(const Dim& a, const Dim& b);

  // Of two dimensions that are equal at run time, the more specific: a number, else the older
  // symbols.
  friend Dim Merge(const Dim& a, const Dim& b);

  friend std::string ToString(const Dim& dim);  // "3", "s1", "4*s1", "?".

 private:
  static constexpr uint32_t kUnknown = UINT32_MAX;

  int64_t factor_ = 1;
  std::array<uint32_t, 2> symbols_{kUnknown, 0};  // The larger first; zero is none.
};

using Dims = std::vector<Dim>;

// False only for two different numbers.
bool MayEqual(const Dim& a, const Dim& b);
Dim Merge(const Dim& a, const Dim& b);
Dim Product(std::span<const Dim> dims);
// Saturates at INT64_MAX.
int64_t Product(std::span<const int64_t> dims);
std::optional<Ints> AsNumbers(std::span<const Dim> dims);

class Shape {
 public:
  Shape() = default;  // A scalar.
  Shape(std::initializer_list<Dim> dims) : dims_(dims) {}
  Shape(Dims dims) : dims_(std::move(dims)) {}  // NOLINT(google-explicit-constructor)
  explicit Shape(const Ints& dims) : dims_(dims.begin(), dims.end()) {}
  static Shape Unranked();
  static Shape OfRank(int rank) { return Dims(rank); }

  bool has_rank() const { return has_rank_; }
  // -1 if unknown.
  int rank() const { return has_rank_ ? static_cast<int>(dims_.size()) : -1; }
  const Dims& dims() const { return dims_; }
  // A negative axis counts from the end. Unknown for an axis that the shape does not have.
  Dim operator[](int64_t axis) const;

  bool is_static() const;
  std::optional<Ints> numbers() const;
  Dim element_count() const;

  // True only where provably equal.
  friend bool operator==(const Shape& a, const Shape& b) {
    return a.has_rank_ && b.has_rank_ && a.dims_ == b.dims_;
  }

 private:
  Dims dims_;
  bool has_rank_ = true;
};

// "[s1,224,224,3]", or "[*]" without a rank.
std::string ToString(const Shape& shape);
// For users, who know no symbols: "[?,224,224,3]".
std::string Describe(const Shape& shape);

bool MayEqual(const Shape& a, const Shape& b);
// All that is known of two shapes that are equal at run time. They must pass MayEqual.
Shape Merge(const Shape& a, const Shape& b);
// Only what two shapes have in common: the shape of a value that may be either.
Shape Generalize(const Shape& a, const Shape& b);
// By NumPy's rules. Empty where they provably clash.
std::optional<Shape> Broadcast(const Shape& a, const Shape& b);

// Maps an axis in [-rank, rank) to [0, rank).
std::optional<int> NormalizeAxis(int64_t axis, int rank);

}  // namespace flatlite
