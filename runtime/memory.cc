#include "runtime/memory.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "support/status.h"

namespace flatlite {

void AlignedBuffer::Reserve(size_t size) {
  if (size <= size_ && data_ != nullptr) return;
  storage_.reset(new std::byte[size + kArenaAlignment]);
  data_ = storage_.get() + (-reinterpret_cast<uintptr_t>(storage_.get())) % kArenaAlignment;
  size_ = size;
}

void Room::Use(const Tensor& tensor) {
  data_ = const_cast<std::byte*>(tensor.raw());
  capacity_ = tensor.byte_size();
}

void Room::Grow(size_t size, size_t kept) {
  if (size <= capacity_ && data_ != nullptr) return;
  AlignedBuffer larger;
  if (data_ != heap_.data()) std::swap(larger, heap_);
  larger.Reserve(std::max(size, 2 * kept));
  if (kept > 0) std::memcpy(larger.data(), data_, kept);
  heap_ = std::move(larger);
  data_ = heap_.data();
  capacity_ = heap_.size();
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

void Slot::EnterRoom(Room& entered, const Ints& dims) {
  if (!spare) spare = Tensor::Unbound(fact.type.dtype, dims, fact.type.quantization);
  if (std::exchange(room, &entered) == nullptr) std::swap(tensor, *spare);
  if (tensor.dims() != dims)
    tensor = Tensor::Unbound(fact.type.dtype, dims, fact.type.quantization);
  tensor.Bind(entered.data());
}

void Slot::LeaveRoom() {
  if (std::exchange(room, nullptr) != nullptr && spare) std::swap(tensor, *spare);
}

}  // namespace flatlite
