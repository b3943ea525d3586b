// What TFLite Micro's reference kernels take from its arena.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/model.h"

namespace flatlite {

inline constexpr uint64_t kMicroAlignment = 16;

constexpr uint64_t MicroAligned(uint64_t bytes) {
  return (bytes + kMicroAlignment - 1) / kMicroAlignment * kMicroAlignment;
}

// Of its block in the arena.
uint64_t MicroBytesOf(const Value& value);

struct MicroKernelMemory {
  uint64_t kept = 0;              // For as long as the interpreter lives.
  std::vector<uint64_t> scratch;  // Blocks that it needs only while it runs.
};

MicroKernelMemory MicroKernelMemoryOf(const Node& node);

}  // namespace flatlite
