#include "quantization/repair/culprits.h"

#include <algorithm>

#include "quantization/layer.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

// A file whose names were stripped still tells its nodes apart.
std::string SuspectKey(const Node& node) {
  const std::string name = ReportedName(node);
  return name.empty()
             ? Cat(node.op().name(), ' ', node.output()->id(), " of ", node.function().name())
             : name;
}

}  // namespace

Suspects::Suspects(const Model& model, absl::FunctionRef<bool(const Node&)> is_rounded) {
  for (const Function* function : model.CalleesFirst()) {
    for (const Node& node : function->nodes()) {
      if (node.outputs().empty() || !is_rounded(node)) continue;
      const auto [entry, is_new] = indices_.try_emplace(SuspectKey(node), count());
      if (is_new) names_.push_back(entry->first);
    }
  }
}

int Suspects::IndexOf(const Node& node) const {
  const auto entry = node.outputs().empty() ? indices_.end() : indices_.find(SuspectKey(node));
  return entry == indices_.end() ? -1 : entry->second;
}

absl::StatusOr<std::vector<Block>> RankBlocks(
    int count, double tolerable, int trials,
    absl::FunctionRef<absl::StatusOr<double>(Block)> noise_of) {
  if (count == 0) return std::vector<Block>();
  std::vector<Block> blocks = {{0, count, kInfinity}};
  for (; trials >= 2; trials -= 2) {
    Block* loudest = nullptr;
    double divisible_noise = 0;
    double all_noise = 0;
    for (Block& block : blocks) {
      all_noise += block.noise;
      if (block.size() == 1) continue;
      divisible_noise += block.noise;
      if (loudest == nullptr || block.noise > loudest->noise) loudest = &block;
    }
    if (loudest == nullptr || divisible_noise <= std::min(tolerable, all_noise / 10)) break;
    Block later{loudest->begin + loudest->size() / 2, loudest->end};
    loudest->end = later.begin;
    FL_ASSIGN_OR_RETURN(loudest->noise, noise_of(*loudest));
    FL_ASSIGN_OR_RETURN(later.noise, noise_of(later));
    blocks.push_back(later);
  }
  std::stable_sort(blocks.begin(), blocks.end(), [](const Block& a, const Block& b) {
    return a.noise / a.size() > b.noise / b.size();
  });
  return blocks;
}

}  // namespace flatlite::quantization
