// Where a running function keeps its values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "graph/inference.h"

namespace flatlite {

// Uninitialized bytes at the arena's alignment.
class AlignedBuffer {
 public:
  // Loses the contents if it has to grow.
  void Reserve(size_t size);
  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  std::unique_ptr<std::byte[]> storage_;
  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

// `limit` is InterpreterOptions::max_tensor_bytes.
absl::Status CheckAllocation(uint64_t bytes, int64_t limit);

// One value of a planned function.
struct Slot {
  enum Place : uint8_t {
    kUnused,
    kConstant,  // Known when the function is planned.
    kInput,     // Points at the caller's bytes.
    kArena,
    kHeap,  // Its shape depends on data, or it holds strings.
  };

  Place place = kUnused;
  Fact fact;  // What planning knows.
  Tensor tensor;

  // Makes room for a result of these dimensions, reusing the room that there is.
  absl::Status Resize(const Ints& dims, int64_t limit);
  absl::Status CopyFrom(const Tensor& source);
};

}  // namespace flatlite
