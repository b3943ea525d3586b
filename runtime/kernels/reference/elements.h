// What kernels share for reading and writing elements of any type.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "runtime/kernels/kernel.h"
#include "support/status.h"

namespace flatlite::reference {

// Refuses the element types of a call.
absl::Status NoKernel(const Call& call);

// Whether its elements are integers of 8 or 16 bits that stand for real numbers.
bool IsQuantized(const Tensor& tensor);
// Whether it is quantized with one scale.
bool IsPerTensor(const Tensor& tensor);
// Whether the first `inputs` inputs and the output are all of one type and IsPerTensor.
bool AllPerTensor(const Call& call, int inputs);
// Zero for a tensor that is not quantized.
int32_t ZeroPointOf(const Tensor& tensor);

// The product of the dimensions from `first` up to `last`.
int64_t CountOf(const Tensor& tensor, int first, int last);

// A tensor as [outer, size, inner] around one axis.
struct AroundAxis {
  int64_t outer = 1;
  int64_t size = 1;
  int64_t inner = 1;
};
AroundAxis Around(const Tensor& tensor, int axis);

// Checks an axis that may count from the end.
absl::StatusOr<int> AxisOf(int64_t axis, int rank);
// The same, for the one element of an operand.
absl::StatusOr<int> AxisOf(const Tensor& axis, int rank);

// Writes `count` copies of one element.
void FillElements(std::byte* to, const std::byte* element, size_t element_size, int64_t count);
// With its zero point, if it has one.
void FillWithZero(Tensor& tensor);

// Converts as Cast does. Neither type may be a string or a handle.
void ConvertElements(DType from_type, const void* from, DType to_type, void* to, int64_t count);

// Unlike memcpy, takes null for no bytes.
inline void CopyBytes(void* to, const void* from, size_t bytes) {
  if (bytes > 0) std::memcpy(to, from, bytes);
}

// Reads the integers of a tensor quickly, whatever their type.
class Integers {
 public:
  explicit Integers(const Tensor& tensor) : tensor_(&tensor), data_(tensor.raw()) {}

  int64_t operator[](int64_t index) const {
    switch (tensor_->dtype()) {
      case DType::kI32: return reinterpret_cast<const int32_t*>(data_)[index];
      case DType::kI8: return reinterpret_cast<const int8_t*>(data_)[index];
      case DType::kI16: return reinterpret_cast<const int16_t*>(data_)[index];
      case DType::kI4: return NibbleAt(data_, index);
      default: return tensor_->IntAt(index);
    }
  }

 private:
  const Tensor* tensor_;
  const std::byte* data_;
};

// Sets one element of an int32 or int64 tensor.
inline void StoreIndex(Tensor& tensor, int64_t position, int64_t value) {
  if (tensor.dtype() == DType::kI32) {
    tensor.mutable_data<int32_t>()[position] = static_cast<int32_t>(value);
  } else {
    tensor.mutable_data<int64_t>()[position] = value;
  }
}

// Truncates toward zero and saturates. NaN gives zero.
template <class Integer>
Integer SaturatingCast(double value) {
  using Limits = std::numeric_limits<Integer>;
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  if (value <= static_cast<double>(Limits::min())) return Limits::min();
  return std::isnan(value) ? 0 : static_cast<Integer>(value);
}

// The type in which sums and products of T wrap around instead of overflowing.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

// Calls `visit` with a zero of the element type, which must be IsQuantized.
template <class Visit>
auto VisitQuantized(DType dtype, Visit visit) {
  if (dtype == DType::kI8) return visit(int8_t{});
  if (dtype == DType::kU8) return visit(uint8_t{});
  return visit(int16_t{});
}

// Calls `visit` with a zero of the element type. Gives an empty result unless that is float32,
// float64 or an integer.
template <class Visit>
auto VisitNumber(DType dtype, Visit visit) -> decltype(visit(float{})) {
  switch (dtype) {
    case DType::kF32: return visit(float{});
    case DType::kF64: return visit(double{});
    case DType::kI8: return visit(int8_t{});
    case DType::kI16: return visit(int16_t{});
    case DType::kI32: return visit(int32_t{});
    case DType::kI64: return visit(int64_t{});
    case DType::kU8: return visit(uint8_t{});
    case DType::kU16: return visit(uint16_t{});
    case DType::kU32: return visit(uint32_t{});
    case DType::kU64: return visit(uint64_t{});
    default: return {};
  }
}

// Calls `visit` with an unsigned zero of `size` bytes, for kernels that only move them.
template <class Visit>
auto VisitSize(size_t size, Visit visit) {
  if (size == 1) return visit(uint8_t{});
  if (size == 2) return visit(uint16_t{});
  if (size == 4) return visit(uint32_t{});
  return visit(uint64_t{});
}

// Element `index` of bytes that may hold another type of the same size.
template <class T>
T LoadElement(const std::byte* bytes, int64_t index) {
  T value;
  std::memcpy(&value, bytes + index * int64_t{sizeof(T)}, sizeof(T));
  return value;
}
template <class T>
void StoreElement(std::byte* bytes, int64_t index, T value) {
  std::memcpy(bytes + index * int64_t{sizeof(T)}, &value, sizeof(T));
}

// Makes a kernel of a function that cannot fail.
template <class Function>
Kernel Infallible(Function function) {
  return [function = std::move(function)](const Call& call) mutable {
    function(call);
    return absl::OkStatus();
  };
}

// The kernel that applies `function` to each element of its first input.
template <class In, class Out = In, class Function>
Kernel MapKernel(Function function) {
  return Infallible([function = std::move(function)](const Call& call) {
    const In* x = call.input(0).data<In>();
    for (Out& y : call.output().mutable_values<Out>()) y = static_cast<Out>(function(*x++));
  });
}

}  // namespace flatlite::reference
