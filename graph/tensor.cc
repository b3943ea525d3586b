#include "graph/tensor.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <mutex>
#include <new>

#include "support/limits.h"
#include "support/text.h"

namespace flatlite {
namespace {

// What an empty tensor points at, so that its data is never null.
alignas(16) constexpr std::byte kNoBytes[16]{};

// Calls visit(T{}) with the C++ type of a plain number or bool. Returns whether there is one.
template <class Visitor>
bool WithElementType(DType dtype, Visitor visit) {
  switch (dtype) {
    case DType::kF32: visit(float{}); return true;
    case DType::kF64: visit(double{}); return true;
    case DType::kI8: visit(int8_t{}); return true;
    case DType::kI16: visit(int16_t{}); return true;
    case DType::kHandle:
    case DType::kI32: visit(int32_t{}); return true;
    case DType::kI64: visit(int64_t{}); return true;
    case DType::kBool:
    case DType::kU8: visit(uint8_t{}); return true;
    case DType::kU16: visit(uint16_t{}); return true;
    case DType::kU32: visit(uint32_t{}); return true;
    case DType::kU64: visit(uint64_t{}); return true;
    default: return false;
  }
}

template <class To, class From>
To ConvertNumber(From number) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    if (std::isnan(number)) return 0;
    if (number <= static_cast<From>(std::numeric_limits<To>::min())) {
      return std::numeric_limits<To>::min();
    }
    if (number >= static_cast<From>(std::numeric_limits<To>::max())) {
      return std::numeric_limits<To>::max();
    }
  }
  return static_cast<To>(number);
}

template <class From>
Tensor TensorOfNumbers(DType dtype, Ints dims, std::span<const From> numbers) {
  Tensor tensor = Tensor::Zeros(dtype, std::move(dims));
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const From number = numbers[i];
    if (dtype == DType::kBool) {
      tensor.mutable_data<bool>()[i] = number != 0;
    } else if (dtype == DType::kF16) {
      tensor.mutable_data<uint16_t>()[i] = FloatToHalf(static_cast<float>(number));
    } else if (dtype == DType::kBF16) {
      tensor.mutable_data<uint16_t>()[i] = FloatToBFloat16(static_cast<float>(number));
    } else if (dtype == DType::kI4) {
      SetNibble(tensor.mutable_raw(), i, std::clamp<int>(ConvertNumber<int8_t>(number), -8, 7));
    } else if (dtype == DType::kC64) {
      tensor.mutable_data<float>()[2 * i] = static_cast<float>(number);
    } else {
      WithElementType(dtype,
                      [&]<class T>(T) { tensor.mutable_data<T>()[i] = ConvertNumber<T>(number); });
    }
  }
  return tensor;
}

template <class To>
To ElementAs(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == DType::kF16) {
    return ConvertNumber<To>(HalfToFloat(tensor.data<uint16_t>()[index]));
  }
  if (tensor.dtype() == DType::kBF16) {
    return ConvertNumber<To>(BFloat16ToFloat(tensor.data<uint16_t>()[index]));
  }
  if (tensor.dtype() == DType::kI4) return static_cast<To>(NibbleAt(tensor.raw(), index));
  To number = 0;
  WithElementType(tensor.dtype(),
                  [&]<class T>(T) { number = ConvertNumber<To>(tensor.data<T>()[index]); });
  return number;
}

int32_t PackedWord(const std::byte* bytes, int64_t index) {
  int32_t word = 0;
  std::memcpy(&word, bytes + index * sizeof word, sizeof word);
  return word;
}

std::shared_ptr<std::byte> AllocateBytes(size_t size) {
  return {static_cast<std::byte*>(::operator new(std::max<size_t>(size, 1))),
          [](std::byte* bytes) { ::operator delete(bytes); }};
}

}  // namespace

struct Tensor::Recipe {
  Ints dims;
  int depth = 0;
  Lineage lineage;
  std::function<void(Tensor&)> fill;
  std::mutex mutex;
  std::atomic<bool> computed = false;
  Tensor result;

  Tensor Compute(DType dtype) const {
    Tensor tensor = Uninitialized(dtype, dims);
    fill(tensor);
    return tensor;
  }
};

Tensor Tensor::Unbound(DType dtype, Ints dims, QuantizationPtr quantization) {
  Tensor tensor;
  tensor.dtype_ = dtype;
  tensor.dims_ = std::move(dims);
  tensor.size_ = Product(tensor.dims_);
  tensor.byte_size_ = ByteSize(dtype, tensor.size_);
  tensor.quantization_ = std::move(quantization);
  return tensor;
}

Tensor Tensor::Uninitialized(DType dtype, Ints dims) {
  if (dtype == DType::kString) {
    const std::vector<std::string_view> empty(Product(dims));
    return OfStrings(std::move(dims), empty);
  }
  Tensor tensor = Unbound(dtype, std::move(dims), nullptr);
  const std::shared_ptr<std::byte> bytes = AllocateBytes(tensor.byte_size_);
  tensor.data_ = bytes.get();
  tensor.owner_ = bytes;
  return tensor;
}

Tensor Tensor::Zeros(DType dtype, Ints dims) {
  Tensor tensor = Uninitialized(dtype, std::move(dims));
  if (dtype != DType::kString) std::memset(tensor.mutable_raw(), 0, tensor.byte_size_);
  return tensor;
}

Tensor Tensor::View(DType dtype, Ints dims, std::span<const std::byte> bytes,
                    std::shared_ptr<const void> owner) {
  if (reinterpret_cast<uintptr_t>(bytes.data()) % std::max<size_t>(SizeOf(dtype), 1) != 0) {
    const auto copy_bytes = [bytes, owner = std::move(owner)](Tensor& copy) {
      std::memcpy(copy.mutable_raw(), bytes.data(), copy.byte_size());
    };
    return Deferred(dtype, std::move(dims), 1, copy_bytes, {bytes.data(), 0});
  }
  Tensor tensor = Unbound(dtype, std::move(dims), nullptr);
  if (dtype == DType::kString) tensor.byte_size_ = bytes.size();
  tensor.data_ = bytes.data();
  tensor.owner_ = std::move(owner);
  return tensor;
}

Tensor Tensor::Deferred(DType dtype, Ints dims, int depth, std::function<void(Tensor&)> fill,
                        Lineage lineage) {
  Tensor tensor = Unbound(dtype, std::move(dims), nullptr);
  tensor.recipe_ = std::make_shared<Recipe>();
  tensor.recipe_->dims = tensor.dims_;
  tensor.recipe_->depth = depth;
  tensor.recipe_->lineage = lineage;
  tensor.recipe_->fill = std::move(fill);
  // The size of strings is not known until they are there.
  return dtype == DType::kString ? tensor.recipe_->Compute(dtype) : tensor;
}

Tensor Tensor::OfStrings(Ints dims, std::span<const std::string_view> strings) {
  const size_t header = (strings.size() + 2) * sizeof(int32_t);
  size_t total = header;
  for (const std::string_view string : strings) total += string.size();
  if (total > INT32_MAX) throw std::bad_alloc();  // Beyond what the offsets can say.
  const std::shared_ptr<std::byte> bytes = AllocateBytes(total);
  auto* words = reinterpret_cast<int32_t*>(bytes.get());
  *words++ = static_cast<int32_t>(strings.size());
  size_t offset = header;
  for (const std::string_view string : strings) {
    *words++ = static_cast<int32_t>(offset);
    offset += string.copy(reinterpret_cast<char*>(bytes.get()) + offset, string.size());
  }
  *words = static_cast<int32_t>(offset);
  return View(DType::kString, std::move(dims), {bytes.get(), total}, bytes);
}

Tensor Tensor::OfNumbers(DType dtype, Ints dims, std::span<const double> numbers) {
  return TensorOfNumbers(dtype, std::move(dims), numbers);
}

Tensor Tensor::OfInts(DType dtype, Ints dims, std::span<const int64_t> numbers) {
  return TensorOfNumbers(dtype, std::move(dims), numbers);
}

const std::byte* Tensor::Resolve() const {
  if (recipe_ == nullptr) return size_ == 0 ? kNoBytes : nullptr;
  if (!recipe_->computed) {
    const std::lock_guard lock(recipe_->mutex);
    if (!recipe_->computed) recipe_->result = recipe_->Compute(dtype_);
    recipe_->computed = true;
  }
  return recipe_->result.raw();
}

double Tensor::NumberAt(int64_t index) const { return ElementAs<double>(*this, index); }
int64_t Tensor::IntAt(int64_t index) const { return ElementAs<int64_t>(*this, index); }

Ints Tensor::ToInts() const {
  Ints numbers(size_);
  for (int64_t i = 0; i < size_; ++i) numbers[i] = IntAt(i);
  return numbers;
}

std::string_view Tensor::StringAt(int64_t index) const {
  const int32_t start = PackedWord(raw(), index + 1);
  return {data<char>() + start, static_cast<size_t>(PackedWord(raw(), index + 2) - start)};
}

Tensor Tensor::Reshaped(Ints dims) const {
  Tensor tensor = *this;
  tensor.dims_ = std::move(dims);
  return tensor;
}

Tensor Tensor::WithQuantization(QuantizationPtr quantization) const {
  Tensor tensor = *this;
  tensor.quantization_ = std::move(quantization);
  return tensor;
}

Tensor Tensor::Clone() const {
  if (deferred_depth() > 0) return Materialized().Clone();
  const std::shared_ptr<std::byte> bytes = AllocateBytes(byte_size_);
  std::memcpy(bytes.get(), raw(), byte_size_);
  return View(dtype_, dims_, {bytes.get(), byte_size_}, bytes).WithQuantization(quantization_);
}

Tensor Tensor::Materialized() const {
  if (recipe_ == nullptr) return *this;
  Tensor tensor = recipe_->computed ? recipe_->result : recipe_->Compute(dtype_);
  tensor.dims_ = dims_;
  tensor.quantization_ = quantization_;
  return tensor;
}

int Tensor::deferred_depth() const {
  return recipe_ == nullptr || recipe_->computed ? 0 : recipe_->depth;
}

const void* Tensor::identity() const {
  return recipe_ != nullptr ? static_cast<const void*>(recipe_.get()) : data_;
}

Lineage Tensor::lineage() const {
  if (recipe_ != nullptr && recipe_->lineage.source != nullptr) return recipe_->lineage;
  return {identity(), 0};
}

bool Identical(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.dims() != b.dims() || a.byte_size() != b.byte_size() ||
      !SameQuantization(a.quantization(), b.quantization())) {
    return false;
  }
  return a.identity() == b.identity() ||
         std::memcmp(a.Materialized().raw(), b.Materialized().raw(), a.byte_size()) == 0;
}

std::string CheckDims(std::span<const int64_t> dims) {
  if (dims.size() > limits::kRank) {
    return Cat("rank ", dims.size(), " is above the limit of ", limits::kRank);
  }
  // Zeros are left out, so that the strides of an empty tensor cannot overflow either.
  int64_t count = 1;
  for (const int64_t dim : dims) {
    if (dim < 0) return Cat("a dimension is ", dim);
    if (dim > limits::kDimension) {
      return Cat("a dimension of ", dim, " is above the limit of ", limits::kDimension);
    }
    if (dim > limits::kElements / count) {
      return Cat("the shape ", Ints(dims.begin(), dims.end()), " is above the limit of ",
                 limits::kElements, " elements");
    }
    count *= std::max<int64_t>(dim, 1);
  }
  return "";
}

bool ValidPackedStrings(std::span<const std::byte> bytes, int64_t count) {
  int64_t end = (count + 2) * static_cast<int64_t>(sizeof(int32_t));
  if (static_cast<int64_t>(bytes.size()) < end || PackedWord(bytes.data(), 0) != count)
    return false;
  for (int64_t i = 0; i <= count; ++i) {
    const int32_t offset = PackedWord(bytes.data(), i + 1);
    if (offset < end) return false;
    end = offset;
  }
  return end <= static_cast<int64_t>(bytes.size());
}

}  // namespace flatlite
