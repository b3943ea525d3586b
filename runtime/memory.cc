#include "runtime/memory.h"

#include <cstring>

#include "runtime/arena_planner.h"
#include "support/status.h"

namespace flatlite {

void AlignedBuffer::Reserve(size_t size) {
  if (size <= size_ && data_ != nullptr) return;
  storage_.reset(new std::byte[size + kArenaAlignment]);
  data_ = storage_.get() + (-reinterpret_cast<uintptr_t>(storage_.get())) % kArenaAlignment;
  size_ = size;
}

absl::Status CheckAllocation(uint64_t bytes, int64_t limit) {
  if (limit <= 0 || bytes <= static_cast<uint64_t>(limit)) return absl::OkStatus();
  return Unsupported("it needs ", FormatBytes(bytes), ", above the limit of ", FormatBytes(limit));
}

absl::Status Slot::Resize(const Ints& dims, int64_t limit) {
  const DType dtype = fact.type.dtype;
  if (place == kArena) {
    FL_REQUIRE(tensor.dims() == dims, "a result of shape ", dims, " is declared as ",
               tensor.dims());
  } else if (tensor.dims() != dims || tensor.dtype() != dtype || tensor.identity() == nullptr) {
    const size_t element_size = dtype == DType::kString ? sizeof(std::string_view) : SizeOf(dtype);
    FL_RETURN_IF_ERROR(CheckAllocation(Product(dims) * element_size, limit));
    tensor = Tensor::Uninitialized(dtype, dims).WithQuantization(fact.type.quantization);
  }
  return absl::OkStatus();
}

absl::Status Slot::CopyFrom(const Tensor& source) {
  FL_REQUIRE(source.dtype() == fact.type.dtype, "a ", NumpyName(source.dtype()),
             " value is declared as ", NumpyName(fact.type.dtype));
  if (source.dtype() == DType::kString) {
    tensor = source;  // Strings are never written in place.
    return absl::OkStatus();
  }
  FL_RETURN_IF_ERROR(Resize(source.dims(), 0));
  if (tensor.raw() != source.raw()) {
    std::memcpy(tensor.mutable_raw(), source.raw(), source.byte_size());
  }
  return absl::OkStatus();
}

}  // namespace flatlite
