#include "graph/memory/planner.h"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace flatlite {
namespace {

// Placed blocks are listed under each run of this many nodes that they live through.
constexpr int kNodesPerPeriod = 32;
// Thousands of blocks that are all alive together would take quadratic time. Once this many have
// been looked at, the rest go at the end.
constexpr int64_t kSearchBudget = 50'000'000;

size_t AlignedEnd(const ArenaBlock& block, size_t alignment) {
  return (block.offset + block.size + alignment - 1) / alignment * alignment;
}

size_t LowestGap(std::vector<const ArenaBlock*>& neighbours, size_t size, size_t alignment) {
  std::sort(neighbours.begin(), neighbours.end(),
            [](const ArenaBlock* a, const ArenaBlock* b) { return a->offset < b->offset; });
  size_t offset = 0;
  for (const ArenaBlock* neighbour : neighbours) {
    if (offset + size <= neighbour->offset) break;
    offset = std::max(offset, AlignedEnd(*neighbour, alignment));
  }
  return offset;
}

}  // namespace

size_t PlanArena(std::span<ArenaBlock> blocks, size_t alignment) {
  std::vector<ArenaBlock*> largest_first;
  int last_node = 0;
  for (ArenaBlock& block : blocks) {
    largest_first.push_back(&block);
    last_node = std::max(last_node, block.last_node);
  }
  std::stable_sort(largest_first.begin(), largest_first.end(),
                   [](const ArenaBlock* a, const ArenaBlock* b) { return a->size > b->size; });

  std::vector<std::vector<const ArenaBlock*>> placed(last_node / kNodesPerPeriod + 1);
  std::vector<const ArenaBlock*> neighbours;
  int64_t budget = kSearchBudget;
  size_t arena_size = 0;
  for (ArenaBlock* block : largest_first) {
    block->offset = arena_size;
    if (budget > 0) {
      neighbours.clear();
      for (int period = block->first_node / kNodesPerPeriod;
           period <= block->last_node / kNodesPerPeriod; ++period) {
        for (const ArenaBlock* other : placed[period]) {
          const int shared_from = std::max(other->first_node, block->first_node);
          if (shared_from <= std::min(other->last_node, block->last_node) &&
              shared_from / kNodesPerPeriod == period) {
            neighbours.push_back(other);
          }
        }
        budget -= static_cast<int64_t>(placed[period].size()) + 1;
        placed[period].push_back(block);
      }
      block->offset = LowestGap(neighbours, block->size, alignment);
    }
    arena_size = std::max(arena_size, AlignedEnd(*block, alignment));
  }
  return arena_size;
}

}  // namespace flatlite
