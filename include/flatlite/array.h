// The values that go into a model and come out of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "flatlite/error.h"

namespace flatlite {
inline namespace v1 {

enum class ElementType : uint8_t {
  kFloat32,
  kFloat16,
  kBFloat16,
  kFloat64,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kBool,
  kComplex64,
  kString,
  kResource,
};

// As NumPy spells it: "float32".
std::string_view NameOf(ElementType type);

template <class T>
constexpr ElementType ElementTypeOf() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8);
  if (std::is_same_v<T, bool>) return ElementType::kBool;
  if (std::is_same_v<T, float>) return ElementType::kFloat32;
  if (std::is_same_v<T, double>) return ElementType::kFloat64;
  const bool is_signed = std::is_signed_v<T>;
  switch (sizeof(T)) {
    case 1: return is_signed ? ElementType::kInt8 : ElementType::kUInt8;
    case 2: return is_signed ? ElementType::kInt16 : ElementType::kUInt16;
    case 4: return is_signed ? ElementType::kInt32 : ElementType::kUInt32;
    default: return is_signed ? ElementType::kInt64 : ElementType::kUInt64;
  }
}

// Elements in row-major order.
struct Array {
  ElementType type = ElementType::kFloat32;
  std::vector<int64_t> shape;
  std::vector<std::byte> bytes;      // Holds the elements, unless they are strings.
  std::vector<std::string> strings;  // Holds the elements if they are strings.

  // Copies a vector, an array or a span of numbers.
  template <class Numbers>
  static Array Of(std::vector<int64_t> shape, const Numbers& numbers) {
    const auto raw = std::as_bytes(std::span(numbers));
    return {ElementTypeOf<typename Numbers::value_type>(),
            std::move(shape),
            {raw.begin(), raw.end()},
            {}};
  }

  static Array OfStrings(std::vector<int64_t> shape, std::vector<std::string> strings) {
    return {ElementType::kString, std::move(shape), {}, std::move(strings)};
  }

  // T must be the element type.
  template <class T>
  std::span<const T> values() const {
    if (type != ElementTypeOf<T>()) {
      throw Error(ErrorKind::kWrongUsage, "the array holds " + std::string(NameOf(type)));
    }
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
};

// By the names of a signature's inputs or outputs.
using NamedArrays = std::map<std::string, Array>;

// real = scale * (integer - zero_point).
struct QuantizationSpec {
  float scale = 1;
  int64_t zero_point = 0;
};

struct TensorSpec {
  std::string name;
  ElementType type = ElementType::kFloat32;
  std::optional<std::vector<int64_t>> shape;  // -1 for an unknown size; empty for an unknown rank.
  std::optional<QuantizationSpec> quantization;
};

struct SignatureSpec {
  std::string name;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
};

}  // namespace v1
}  // namespace flatlite
