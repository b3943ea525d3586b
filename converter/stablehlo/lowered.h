// What a value of StableHLO has become.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "graph/compose/complex.h"
#include "graph/compose/sizes.h"

namespace flatlite::stablehlo {

// StableHLO makes every broadcast explicit. Here a broadcast is deferred until an operation needs
// the full tensor, which an elementwise one never does.
struct Lowered {
  Lowered() = default;  // A token.
  // NOLINTBEGIN(google-explicit-constructor)
  Lowered(Value* x) : value(x) {}
  Lowered(Expr x) : value(x) {}
  Lowered(Complex z) : value(z.real), imaginary(z.imaginary) {}
  // NOLINTEND(google-explicit-constructor)

  // Of the whole tensor.
  int rank() const { return spread ? static_cast<int>(spread->size()) : value->rank(); }
  Shape shape() const;

  // Calls `change` on each of its values.
  template <class Change>
  Lowered WithParts(Change change) const {
    Lowered changed = *this;
    for (Value** part : {&changed.value, &changed.imaginary}) {
      if (*part != nullptr) *part = change(*part);
    }
    return changed;
  }

  Value* value = nullptr;  // The real part, of a complex one.
  Value* imaginary = nullptr;
  std::optional<Sizes> spread;  // The sizes that the values are still to be broadcast to.
  std::shared_ptr<const std::vector<Lowered>> members;  // A tuple's.
  DType declared = DType::kF32;
  bool has_four_bits = false;
  bool is_just_narrowed = false;    // By a conversion to half precision, which has not rounded it.
  std::optional<int> counts_along;  // The axis along which it holds 0, 1, 2 and so on.
};

// An operation's or a region's results.
struct Outcome : std::vector<Lowered> {
  using vector::vector;
  // NOLINTBEGIN(google-explicit-constructor)
  Outcome(Value* x) : vector(1, x) {}
  Outcome(Expr x) : vector(1, x) {}
  Outcome(Complex z) : vector(1, z) {}
  Outcome(const Lowered& x) : vector(1, x) {}
  Outcome(const Values& values) : vector(values.begin(), values.end()) {}
  // NOLINTEND(google-explicit-constructor)
};

// x, to be broadcast to `sizes`.
Lowered Spread(Lowered x, const Sizes& sizes);

// Carries out the broadcast.
Lowered Whole(Builder& builder, const Lowered& x);

Sizes WholeSizes(Builder& builder, const Lowered& x);

}  // namespace flatlite::stablehlo
