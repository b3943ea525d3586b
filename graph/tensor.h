#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/type.h"

namespace flatlite {

// Records how a tensor was derived. Two with the same lineage are equal, without reading either.
struct Lineage {
  const void* source = nullptr;  // The identity of the tensor that it all started from.
  uint64_t recipe = 0;           // A hash of the steps since.
};

// Elements in row-major order. Copies share their bytes, so only the code that creates a tensor may
// write to it. The factory functions trust their dimensions: check untrusted ones with CheckDims
// first.
class Tensor {
 public:
  Tensor() = default;  // float32 of shape [0].

  static Tensor Zeros(DType dtype, Ints dims);
  static Tensor Uninitialized(DType dtype, Ints dims);
  // Points at bytes that `owner` keeps alive. They are copied, when first read, if misaligned.
  static Tensor View(DType dtype, Ints dims, std::span<const std::byte> bytes,
                     std::shared_ptr<const void> owner);
  // Computed by `fill` only when read, so that a large model's rearranged weights can be made and
  // written one at a time. `depth` is one more than the deepest tensor that `fill` reads. `fill`
  // may write to its argument, or replace it with a tensor of the same type and size.
  static Tensor Deferred(DType dtype, Ints dims, int depth, std::function<void(Tensor&)> fill,
                         Lineage lineage = {});
  static Tensor OfStrings(Ints dims, std::span<const std::string_view> strings);
  // Converts each number to `dtype`, which may be any real type or bool.
  static Tensor OfNumbers(DType dtype, Ints dims, std::span<const double> numbers);
  static Tensor OfInts(DType dtype, Ints dims, std::span<const int64_t> numbers);

  template <class T>
  static Tensor Of(Ints dims, const std::vector<T>& values) {  // NOLINT(performance-*): it moves.
    Tensor tensor = Uninitialized(DTypeOf<T>(), std::move(dims));
    T* element = tensor.mutable_data<T>();
    for (int64_t i = 0; i < tensor.size(); ++i) element[i] = values[i];
    return tensor;
  }
  template <class T>
  static Tensor Scalar(T value) {
    return Of<T>({}, {value});
  }

  DType dtype() const { return dtype_; }
  const Ints& dims() const { return dims_; }
  int rank() const { return static_cast<int>(dims_.size()); }
  // A negative axis counts from the end.
  int64_t dim(int axis) const { return dims_[axis < 0 ? axis + rank() : axis]; }
  int64_t size() const { return size_; }
  size_t byte_size() const { return byte_size_; }
  const QuantizationPtr& quantization() const { return quantization_; }
  Type type() const { return {dtype_, Shape(dims_), quantization_}; }

  // Reading a deferred tensor computes it, and keeps the result for as long as any copy lives.
  const std::byte* raw() const { return data_ != nullptr ? data_ : Resolve(); }
  std::byte* mutable_raw() { return const_cast<std::byte*>(raw()); }
  std::span<const std::byte> bytes() const { return {raw(), byte_size_}; }

  // T must be the element type (uint16_t for halves, pairs of float for complex numbers).
  template <class T>
  const T* data() const {
    return reinterpret_cast<const T*>(raw());
  }
  template <class T>
  T* mutable_data() {
    return reinterpret_cast<T*>(mutable_raw());
  }
  template <class T>
  std::span<const T> values() const {
    return {data<T>(), byte_size_ / sizeof(T)};
  }
  template <class T>
  std::span<T> mutable_values() {
    return {mutable_data<T>(), byte_size_ / sizeof(T)};
  }

  // One element of any real type or bool, as stored. For parameters and tests, not inner loops.
  double NumberAt(int64_t index) const;
  int64_t IntAt(int64_t index) const;
  Ints ToInts() const;
  // Strings are packed as in a .tflite file: their count, count + 1 offsets, and the bytes.
  std::string_view StringAt(int64_t index) const;

  // The same bytes. The element count must not change.
  Tensor Reshaped(Ints dims) const;
  Tensor WithQuantization(QuantizationPtr quantization) const;
  // A copy with bytes of its own.
  Tensor Clone() const;
  // A copy that is not deferred. Unlike reading, this does not keep the result in *this.
  Tensor Materialized() const;
  // Zero unless the tensor is deferred and not yet computed.
  int deferred_depth() const;
  // Equal for tensors that share their bytes. Does not compute a deferred tensor.
  const void* identity() const;
  // The one given to Deferred, or else the tensor itself as the source.
  Lineage lineage() const;

  // For the runtime, which describes tensors before it places them in its arena.
  static Tensor Unbound(DType dtype, Ints dims, QuantizationPtr quantization);
  void Bind(const std::byte* data) { data_ = data; }

 private:
  struct Recipe;

  const std::byte* Resolve() const;

  DType dtype_ = DType::kF32;
  Ints dims_{0};
  int64_t size_ = 0;
  size_t byte_size_ = 0;
  QuantizationPtr quantization_;
  const std::byte* data_ = nullptr;
  std::shared_ptr<const void> owner_;
  std::shared_ptr<Recipe> recipe_;
};

// Whether the type, the quantization and every byte are the same.
bool Identical(const Tensor& a, const Tensor& b);

// Empty if the dimensions are within the limits on rank, size and element count; else the reason.
std::string CheckDims(std::span<const int64_t> dims);

// Whether `bytes` hold `count` well-formed packed strings.
bool ValidPackedStrings(std::span<const std::byte> bytes, int64_t count);

}  // namespace flatlite
