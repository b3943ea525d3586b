// What TFLite Micro's kernels take from its arena.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/model.h"

namespace flatlite::micro {

inline constexpr uint64_t kAlignment = 16;

constexpr uint64_t Aligned(uint64_t bytes) {
  return (bytes + kAlignment - 1) / kAlignment * kAlignment;
}

// Of its block in the arena.
uint64_t BytesOf(const Value& value);

struct KernelMemory {
  uint64_t kept = 0;              // For as long as the interpreter lives.
  std::vector<uint64_t> scratch;  // Blocks that it needs only while it runs.
};

KernelMemory KernelMemoryOf(const Node& node);

// With CMSIS-NN's kernels in place of the reference ones: the most that any Cortex-M needs.
KernelMemory CmsisNnMemoryOf(const Node& node);

}  // namespace flatlite::micro
