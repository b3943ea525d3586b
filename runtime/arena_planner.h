#pragma once

#include <cstddef>
#include <span>

#include "runtime/interpreter.h"

namespace flatlite {

inline constexpr size_t kArenaAlignment = 64;

// Gives each block an offset, so that blocks that are alive together do not overlap, and returns
// the arena's size. The largest go first, each into the lowest gap that holds it.
size_t PlanArena(std::span<ArenaBlock> blocks);

}  // namespace flatlite
