// Ways to place blocks that go beyond the planner's one pass.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "graph/memory/planner.h"

namespace flatlite {

// Puts each block in turn into the lowest gap that holds it, and returns the arena's size. The
// first `fixed` keep their offsets, and may overlap.
size_t PlaceInOrder(std::span<ArenaBlock* const> order, size_t fixed, size_t alignment);

// Like PlanArena and never worse, but searches for a plan closer to the peak of live bytes. Each
// size must be a multiple of the alignment.
size_t PlanArenaTightly(std::span<ArenaBlock> blocks, size_t alignment);

// The bytes that are alive at each step.
std::vector<size_t> BytesByStep(std::span<const ArenaBlock> blocks);

}  // namespace flatlite
