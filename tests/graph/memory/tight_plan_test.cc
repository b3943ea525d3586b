#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "graph/memory/placement.h"

namespace flatlite {
namespace {

TEST(PlanArenaTightly, ClosesTheGapThatLargestFirstLeaves) {
  // The two large blocks both start at zero, and the small ones must then stack.
  std::vector<ArenaBlock> chain{{nullptr, 0, 64, 0, 1},
                                {nullptr, 0, 32, 1, 2},
                                {nullptr, 0, 32, 2, 3},
                                {nullptr, 0, 64, 3, 4}};
  EXPECT_EQ(PlanArena(chain, 16), 128);
  EXPECT_EQ(PlanArenaTightly(chain, 16), 96);
}

TEST(PlanArenaTightly, KeepsLivingBlocksApart) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    std::vector<ArenaBlock> blocks(20);
    for (int i = 0; i < 20; ++i)
      blocks[i] = {nullptr, 0, 16 * (1 + random() % 9), i, i + static_cast<int>(random() % 4)};
    const size_t greedy = PlanArena(blocks, 16);
    const size_t size = PlanArenaTightly(blocks, 16);
    EXPECT_LE(size, greedy);
    for (const ArenaBlock& a : blocks) {
      EXPECT_EQ(a.offset % 16, 0);
      EXPECT_LE(a.offset + a.size, size);
      for (const ArenaBlock& b : blocks) {
        const bool meet = &a < &b && b.first_node <= a.last_node;
        EXPECT_FALSE(meet && a.offset < b.offset + b.size && b.offset < a.offset + a.size) << seed;
      }
    }
  }
}

}  // namespace
}  // namespace flatlite
