#include "targets/micro/offline_plan.h"

#include <algorithm>
#include <map>
#include <optional>

#include "graph/compose/reshaping.h"
#include "graph/ops/elementwise.h"

namespace flatlite::micro {
namespace {

bool HasSameLayout(const Value& a, const Value& b) {
  return SizeOf(a.dtype()) == SizeOf(b.dtype()) &&
         a.shape().element_count() == b.shape().element_count();
}

}  // namespace

SharedBlocks ShareBlocks(std::span<const ArenaBlock> blocks) {
  SharedBlocks shared;
  std::map<const Value*, size_t> places;
  const auto place_to_take = [&](const ArenaBlock& block) -> std::optional<size_t> {
    const Node* node = block.value != nullptr ? block.value->producer() : nullptr;
    if (node == nullptr) return std::nullopt;
    if (const auto source = places.find(ReshapedFrom(block.value)); source != places.end()) {
      return source->second;
    }
    if (!node->op().traits().elementwise || node->op().Is<ops::AddN>()) return std::nullopt;
    for (const Value* operand : node->inputs()) {
      const auto place = places.find(operand);
      if (place == places.end() || !HasSameLayout(*operand, *block.value)) continue;
      if (shared.joined[place->second].last_node == block.first_node) return place->second;
    }
    return std::nullopt;
  };
  for (ArenaBlock block : blocks) {
    const auto is_returned = [](const Use& use) { return use.node == nullptr; };
    const size_t place = place_to_take(block).value_or(shared.joined.size());
    if (block.value != nullptr) {
      places[block.value] = place;
      // The caller reads it after the last node.
      block.last_node += std::ranges::any_of(block.value->uses(), is_returned) ? 1 : 0;
    }
    if (place == shared.joined.size()) shared.joined.push_back(block);
    shared.joined[place].last_node = std::max(shared.joined[place].last_node, block.last_node);
    shared.place_of.push_back(place);
  }
  return shared;
}

}  // namespace flatlite::micro
