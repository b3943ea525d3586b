// A depth-first search for a plan within a given size. Blocks are placed in order of first use,
// each at one end of a gap. A layout of live blocks that has failed once is not tried again.
#include <algorithm>
#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "graph/memory/placement.h"

namespace flatlite {
namespace {

// Blocks that one search may look at.
constexpr int64_t kLookBudget = 300'000;
// Each halves the distance between the best plan and a size that found none.
constexpr int kSearches = 6;

class PlanSearch {
 public:
  explicit PlanSearch(std::span<ArenaBlock> blocks) {
    for (ArenaBlock& block : blocks) order_.push_back(&block);
    std::ranges::stable_sort(order_, {}, &ArenaBlock::first_node);
    std::vector<size_t> alive;
    int64_t budget = kLookBudget;
    for (size_t i = 0; i < order_.size() && budget > 0; ++i) {
      std::erase_if(alive,
                    [&](size_t other) { return order_[other]->last_node < order_[i]->first_node; });
      neighbours_.push_back(alive);
      alive.push_back(i);
      budget -= std::ssize(alive);
    }
  }

  // Moves the blocks only if it finds a plan.
  bool PlaceWithin(size_t capacity) {
    if (neighbours_.size() < order_.size()) return false;
    offsets_.assign(order_.size(), 0);
    std::set<std::vector<size_t>> tried;
    std::vector<std::vector<size_t>> choices{ChoicesFor(0, capacity)};
    for (int64_t budget = kLookBudget; !choices.empty() && budget > 0;) {
      if (choices.back().empty()) {
        choices.pop_back();
        continue;
      }
      const size_t next = choices.size();
      offsets_[next - 1] = choices.back().back();
      choices.back().pop_back();
      if (next == order_.size()) {
        for (size_t i = 0; i < order_.size(); ++i) order_[i]->offset = offsets_[i];
        return true;
      }
      std::vector<size_t> layout{next};
      for (const size_t other : neighbours_[next]) layout.push_back(offsets_[other]);
      budget -= std::ssize(layout);
      if (tried.insert(std::move(layout)).second) choices.push_back(ChoicesFor(next, capacity));
    }
    return false;
  }

 private:
  // The candidate offsets, best last. A block goes next to the neighbour that lives longest, and
  // the arena's ends count as living forever.
  std::vector<size_t> ChoicesFor(size_t index, size_t capacity) const {
    std::vector<ArenaBlock> walls{{.offset = capacity, .last_node = INT32_MAX}};
    for (const size_t other : neighbours_[index]) {
      walls.push_back({.offset = offsets_[other],
                       .size = order_[other]->size,
                       .last_node = order_[other]->last_node});
    }
    std::ranges::stable_sort(walls, {}, &ArenaBlock::offset);
    const size_t size = order_[index]->size;
    std::vector<std::pair<int, size_t>> ends;
    ArenaBlock below{.last_node = INT32_MAX};
    for (const ArenaBlock& above : walls) {
      const size_t start = below.offset + below.size;
      if (start + size <= above.offset) {
        ends.emplace_back(below.last_node, start);
        ends.emplace_back(above.last_node, above.offset - size);
      }
      below = above;
    }
    std::ranges::sort(ends);
    std::vector<size_t> offsets;
    for (const auto& end : ends) offsets.push_back(end.second);
    return offsets;
  }

  std::vector<ArenaBlock*> order_;
  std::vector<std::vector<size_t>> neighbours_;  // Of each block, the earlier ones that are alive.
  std::vector<size_t> offsets_;
};

}  // namespace

size_t PlanArenaTightly(std::span<ArenaBlock> blocks, size_t alignment) {
  size_t best = PlanArena(blocks, alignment);
  if (blocks.empty()) return best;
  const std::vector<size_t> alive = BytesByStep(blocks);
  size_t least = *std::ranges::max_element(alive);
  PlanSearch search(blocks);
  for (int round = 0; round < kSearches && least < best; ++round) {
    const size_t capacity = round == 0 ? least : (least + best) / 2 / alignment * alignment;
    if (search.PlaceWithin(capacity)) {
      best = capacity;
    } else {
      least = capacity + alignment;
    }
  }
  return best;
}

}  // namespace flatlite
