#include "graph/memory/lifetimes.h"

#include <gtest/gtest.h>

#include <utility>

#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

using Spans = std::vector<std::pair<int, int>>;

// Of x, a, b and c, unless they share.
Spans LifetimesUnder(ArenaUse use, int& step) {
  const Model model =
      ModelOf("x = input f32[4]\na = neg(x)\nb = abs(a)\nc = add(b, x)\nreturn c, a");
  use.bytes_of = [](const Value& /*value*/) { return 16; };
  std::vector<ArenaBlock> blocks;
  WalkLifetimes(*model.functions()[0], use, step, blocks);
  Spans spans;
  for (const ArenaBlock& block : blocks) spans.emplace_back(block.first_node, block.last_node);
  return spans;
}

TEST(Lifetimes, RunFromTheWriterToTheLastReader) {
  int step = 0;
  EXPECT_EQ(LifetimesUnder({}, step), (Spans{{0, 3}, {1, 3}, {2, 3}, {3, 3}}));
}

TEST(Lifetimes, OfASharedBlockAreOne) {
  int step = 0;
  const auto is_abs = [](const Node& node) { return node.op().name() == "abs"; };
  EXPECT_EQ(LifetimesUnder({.shares_block = is_abs}, step), (Spans{{0, 3}, {1, 3}, {3, 3}}));
}

TEST(Lifetimes, SpanTheStepsThatANodeAdds) {
  int step = 0;
  const auto add_steps = [&](const Node& /*node*/) { step += 9; };
  EXPECT_EQ(LifetimesUnder({.while_running = add_steps}, step),
            (Spans{{0, 30}, {1, 30}, {11, 30}, {21, 30}}));
}

}  // namespace

}  // namespace flatlite::testing
