// When each of a function's values needs its memory.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "graph/memory/planner.h"
#include "graph/model.h"

namespace flatlite {

// How an interpreter uses its arena. Only `bytes_of` is required.
struct ArenaUse {
  // The size of an input or a result. Empty if it is not in the arena.
  std::function<std::optional<size_t>(const Value&)> bytes_of;
  // Whether the node's result reuses the memory of its first operand.
  std::function<bool(const Node&)> shares_block;
  // Called once the node's results have their blocks. The steps that it adds, for the functions
  // that the node runs, count as the node's own.
  std::function<void(const Node&)> while_running;
};

// Inputs are written at `step`, each node takes the next, and outputs live to the last. Appends a
// block for each value in the arena, and returns their indices by value id, with -1 for none.
std::vector<int> WalkLifetimes(const Function& function, const ArenaUse& use, int& step,
                               std::vector<ArenaBlock>& blocks);

}  // namespace flatlite
