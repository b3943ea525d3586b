#include "graph/memory/lifetimes.h"

namespace flatlite {

std::vector<int> WalkLifetimes(const Function& function, const ArenaUse& use, int& step,
                               std::vector<ArenaBlock>& blocks) {
  std::vector<int> block_of(function.value_id_limit(), -1);
  const auto write = [&](const Values& values) {
    for (const Value* value : values) {
      const std::optional<size_t> size = use.bytes_of(*value);
      if (!size) continue;
      block_of[value->id()] = static_cast<int>(blocks.size());
      blocks.push_back({value, 0, *size, step, step});
    }
  };
  const auto keep = [&](const Values& values) {
    for (const Value* value : values) {
      if (block_of[value->id()] >= 0) blocks[block_of[value->id()]].last_node = step;
    }
  };
  write(function.inputs());
  for (const Node& node : function.nodes()) {
    ++step;
    if (use.shares_block && use.shares_block(node)) {
      block_of[node.output()->id()] = block_of[node.input(0)->id()];
    } else {
      write(node.outputs());
    }
    if (use.while_running) use.while_running(node);
    keep(node.inputs());
    keep(node.outputs());
  }
  keep(function.outputs());
  return block_of;
}

}  // namespace flatlite
