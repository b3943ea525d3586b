// A memory plan stored in the file, in which a result may overwrite its operand.
#pragma once

#include <span>
#include <vector>

#include "graph/memory/planner.h"

namespace flatlite::micro {

// Blocks that reuse the same memory one after another, merged into one block.
struct SharedBlocks {
  std::vector<ArenaBlock> joined;
  std::vector<size_t> place_of;  // For each block as it was, its index in `joined`.
};

// A reshape shares its operand's block. An elementwise operator takes that of an operand that it
// is the last to read. Other kernels may read in any order, so they share nothing.
SharedBlocks ShareBlocks(std::span<const ArenaBlock> blocks);

}  // namespace flatlite::micro
