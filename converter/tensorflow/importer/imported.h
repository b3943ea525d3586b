// What a TensorFlow tensor has become.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/compose/complex.h"

namespace flatlite::importer {

// Something that is no tensor, such as a tensor list. Only the operations that know it look inside.
class NonTensor {
 public:
  virtual ~NonTensor() = default;
  // For messages: "a tensor list".
  virtual std::string_view description() const = 0;
};

struct Float64;

// A value, a complex pair, a NonTensor, or nothing ("blocked") because a node upstream could not be
// converted.
struct Imported {
  Imported() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  Imported(Value* x) : value(x) {}
  Imported(Expr x) : value(x) {}
  Imported(Complex z) : value(z.real), imaginary(z.imaginary) {}
  Imported(std::shared_ptr<const NonTensor> x) : non_tensor(std::move(x)) {}
  // NOLINTEND(google-explicit-constructor)

  bool is_complex() const { return imaginary != nullptr; }
  bool is_blocked() const { return obstacle >= 0; }
  // Null unless it is a T.
  template <class T>
  const T* As() const {
    return dynamic_cast<const T*>(non_tensor.get());
  }

  Value* value = nullptr;  // The real part, of a complex pair.
  Value* imaginary = nullptr;
  std::shared_ptr<const NonTensor> non_tensor;
  int obstacle = -1;  // In Obstacles.
  // The half-precision type that a cast has just named. The value itself is not rounded to it.
  std::optional<DType> narrowed_to;
  // What is known of a float64 tensor, for which `value` stands in.
  std::shared_ptr<const Float64> float64;
};

// A node's or a function's results.
struct Results : std::vector<Imported> {
  using vector::vector;
  // NOLINTBEGIN(google-explicit-constructor)
  Results(Value* x) : vector(1, x) {}
  Results(Expr x) : vector(1, x) {}
  Results(Complex z) : vector(1, z) {}
  Results(const Imported& x) : vector(1, x) {}
  Results(const Values& values) : vector(values.begin(), values.end()) {}
  // NOLINTEND(google-explicit-constructor)
};

}  // namespace flatlite::importer
