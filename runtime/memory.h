// Where a running function keeps its values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/status.h"
#include "graph/inference.h"

namespace flatlite {

inline constexpr size_t kArenaAlignment = 64;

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

// The bytes of one of a loop's states, which its body may change in place and lengthen.
class Room {
 public:
  // Starts out in the tensor's bytes, without owning them.
  void Use(const Tensor& tensor);
  // May move, and then takes the first `kept` bytes along.
  void Grow(size_t size, size_t kept);
  std::byte* data() const { return data_; }

 private:
  std::byte* data_ = nullptr;
  size_t capacity_ = 0;
  AlignedBuffer heap_;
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
  Room* room = nullptr;         // Where the tensor lies for now, instead of its place.
  std::optional<Tensor> spare;  // The one of the two tensors that is not in use.

  // Makes room for a result of these dimensions, reusing the room that there is.
  absl::Status Resize(const Ints& dims, int64_t limit);
  absl::Status CopyFrom(const Tensor& source);

  // Makes the tensor what lies in the room, until LeaveRoom.
  void EnterRoom(Room& entered, const Ints& dims);
  void LeaveRoom();
};

}  // namespace flatlite
