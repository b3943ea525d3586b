#include "graph/memory/planner.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "graph/memory/placement.h"

namespace flatlite {

size_t PlanArena(std::span<ArenaBlock> blocks, size_t alignment) {
  std::vector<ArenaBlock*> largest_first;
  for (ArenaBlock& block : blocks) largest_first.push_back(&block);
  std::ranges::stable_sort(largest_first, std::greater(), &ArenaBlock::size);
  return PlaceInOrder(largest_first, 0, alignment);
}

}  // namespace flatlite
