#include "graph/memory/placement.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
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

size_t PlaceInOrder(std::span<ArenaBlock* const> order, size_t fixed, size_t alignment) {
  int last_node = 0;
  for (const ArenaBlock* block : order) last_node = std::max(last_node, block->last_node);
  std::vector<std::vector<const ArenaBlock*>> placed(last_node / kNodesPerPeriod + 1);
  std::vector<const ArenaBlock*> neighbours;
  int64_t budget = kSearchBudget;
  size_t arena_size = 0;
  for (size_t i = 0; i < order.size(); ++i) {
    ArenaBlock* block = order[i];
    if (i >= fixed) block->offset = arena_size;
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
      if (i >= fixed) block->offset = LowestGap(neighbours, block->size, alignment);
    }
    arena_size = std::max(arena_size, AlignedEnd(*block, alignment));
  }
  return arena_size;
}

std::vector<size_t> BytesByStep(std::span<const ArenaBlock> blocks) {
  std::vector<size_t> changes;
  for (const ArenaBlock& block : blocks) {
    changes.resize(std::max<size_t>(changes.size(), block.last_node + 2));
    changes[block.first_node] += block.size;
    changes[block.last_node + 1] -= block.size;
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return changes;
}

}  // namespace flatlite
