// Lays blocks out in an arena, from their sizes and lifetimes alone.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace flatlite {

class Value;

// Alive from the node that writes it to the last that reads it.
struct ArenaBlock {
  const Value* value = nullptr;  // For reports. Null for a kernel's scratch.
  size_t offset = 0;
  size_t size = 0;
  int first_node = 0;
  int last_node = 0;
};

struct MemoryPlan {
  size_t arena_bytes = 0;
  size_t scratch_bytes = 0;  // The most that one kernel needs outside the arena.
  std::vector<ArenaBlock> blocks;
};

// Gives each block an offset, so that blocks that are alive together do not overlap, and returns
// the arena's size. The largest go first, each into the lowest gap that holds it.
size_t PlanArena(std::span<ArenaBlock> blocks, size_t alignment);

}  // namespace flatlite
