#include "graph/memory/planner.h"

#include <gtest/gtest.h>

#include <random>

namespace flatlite::testing {
namespace {

TEST(ArenaPlanner, NeverOverlapsBlocksThatAreAliveTogether) {
  std::mt19937 bits(5);
  std::vector<ArenaBlock> blocks(400);
  for (ArenaBlock& block : blocks) {
    block.size = 1 + bits() % 5000;
    block.first_node = static_cast<int>(bits() % 300);
    block.last_node = block.first_node + static_cast<int>(bits() % 80);
  }
  const size_t size = PlanArena(blocks, 64);
  for (const ArenaBlock& a : blocks) {
    ASSERT_LE(a.offset + a.size, size);
    ASSERT_EQ(a.offset % 64, 0);
    for (const ArenaBlock& b : blocks) {
      if (&a == &b || a.last_node < b.first_node || b.last_node < a.first_node) continue;
      ASSERT_TRUE(a.offset + a.size <= b.offset || b.offset + b.size <= a.offset);
    }
  }
}

TEST(ArenaPlanner, PadsToTheAlignmentAndReusesWhatIsDead) {
  std::vector<ArenaBlock> blocks{{.size = 20, .first_node = 0, .last_node = 1},
                                 {.size = 10, .first_node = 1, .last_node = 2},
                                 {.size = 20, .first_node = 2, .last_node = 2}};
  EXPECT_EQ(PlanArena(blocks, 16), 32 + 16);
  EXPECT_EQ(PlanArena(blocks, 4), 20 + 12);
}

}  // namespace

}  // namespace flatlite::testing
