#include "api/converter/micro_arena.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "api/converter/micro_kernels.h"
#include "graph/ops/state.h"
#include "runtime/arena_planner.h"
#include "support/text.h"

namespace flatlite {
namespace {

// The interpreter's own records, which stay in the arena.
constexpr uint64_t kMicroFixedBytes = 512;
constexpr uint64_t kMicroBytesPerSubgraph = 48;
constexpr uint64_t kMicroBytesPerTensor = 24;
constexpr uint64_t kMicroBytesPerPort = 112;
constexpr uint64_t kMicroBytesPerVariable = 48;
constexpr uint64_t kMicroBytesPerScratchBlock = 8;
// Its tables while it prepares kernels and plans, which lie where the tensors will.
constexpr uint64_t kMicroRequestTableBytes = 256;
constexpr uint64_t kMicroPreparingBytesPerOperand = 112;
constexpr uint64_t kMicroPlanningBytesPerTensor = 32;
constexpr uint64_t kMicroPlanningBytesPerBlock = 40;

// When each tensor and scratch block is alive. The steps of a branch or a loop's body are counted
// within those of its caller.
class MicroLifetimes {
 public:
  explicit MicroLifetimes(const Model& model) : model_(model) {
    Visit(model.FunctionOf(model.signatures().front()));
    // The first signature is all that it plans for. What that does not reach is alive all at once.
    for (const auto& function : model.functions()) {
      if (visits_.contains(function.get())) continue;
      for (ArenaBlock& block : Define(*function)) block.first_node = block.last_node = 0;
    }
  }

  // In the file's order, with the scratch blocks last.
  std::vector<ArenaBlock> Blocks() {
    std::vector<ArenaBlock> all;
    const auto take = [&](const Function& function) {
      for (const ArenaBlock& block : std::exchange(tensors_[&function], {})) all.push_back(block);
    };
    for (const Signature& signature : model_.signatures()) take(model_.FunctionOf(signature));
    for (const Function* function : model_.CalleesFirst()) take(*function);
    all.insert(all.end(), scratch_.begin(), scratch_.end());
    std::erase_if(all, [](const ArenaBlock& block) { return block.size == 0; });
    return all;
  }

 private:
  std::vector<ArenaBlock>& Define(const Function& function) {
    std::vector<ArenaBlock>& blocks = tensors_[&function];
    const auto define = [&](const Values& values) {
      for (const Value* value : values) {
        positions_[value] = blocks.size();
        blocks.push_back({.value = value, .size = MicroBytesOf(*value)});
      }
    };
    define(function.inputs());
    for (const Node& node : function.nodes()) define(node.outputs());
    return blocks;
  }

  // Recurses only on the nesting of control flow, which the importer bounds.
  void Visit(const Function& function) {
    if (const auto earlier = visits_.find(&function); earlier != visits_.end()) {
      return KeepAlive(earlier->second.first, earlier->second.second);
    }
    std::vector<ArenaBlock>& blocks = Define(function);
    const auto mark = [&](const Values& values, bool written) {
      for (const Value* value : values) {
        if (value->constant() != nullptr) continue;
        ArenaBlock& block = blocks[positions_.at(value)];
        if (written) block.first_node = step_;
        block.last_node = step_;
      }
    };
    const int first = ++step_;
    mark(function.inputs(), true);
    for (const Node& node : function.nodes()) {
      ++step_;
      mark(node.outputs(), true);
      for (const uint64_t size : MicroKernelMemoryOf(node).scratch) {
        scratch_.push_back({.size = MicroAligned(size), .first_node = step_, .last_node = step_});
      }
      for (const std::string& callee : node.op().callees()) Visit(*model_.FindFunction(callee));
      mark(node.inputs(), false);
      mark(node.outputs(), false);
    }
    mark(function.outputs(), false);
    visits_[&function] = {first, step_};
  }

  // The tensors of a function that runs a second time keep their places until then.
  void KeepAlive(int first, int last) {
    ++step_;
    const auto extend = [&](std::vector<ArenaBlock>& blocks) {
      for (ArenaBlock& block : blocks) {
        if (block.last_node >= first && block.first_node <= last) block.last_node = step_;
      }
    };
    for (auto& entry : tensors_) extend(entry.second);
    extend(scratch_);
  }

  const Model& model_;
  int step_ = 0;
  std::map<const Function*, std::vector<ArenaBlock>> tensors_;
  std::map<const Function*, std::pair<int, int>> visits_;  // The first and last step of each.
  std::map<const Value*, size_t> positions_;
  std::vector<ArenaBlock> scratch_;
};

// Its planner is ours, but for a finer alignment and for taking the last of equal blocks first.
MemoryPlan PlaceMicroBlocks(std::vector<ArenaBlock> blocks) {
  constexpr size_t kFiner = kArenaAlignment / kMicroAlignment;
  std::reverse(blocks.begin(), blocks.end());
  for (ArenaBlock& block : blocks) block.size *= kFiner;
  const size_t bytes = PlanArena(blocks) / kFiner;
  for (ArenaBlock& block : blocks) {
    block.size /= kFiner;
    block.offset /= kFiner;
  }
  return {.arena_bytes = bytes, .blocks = std::move(blocks)};
}

uint64_t CountMicroTensors(const Function& function) {
  std::set<const Value*> values(function.inputs().begin(), function.inputs().end());
  values.insert(function.outputs().begin(), function.outputs().end());
  uint64_t added_biases = 0;
  for (const Node& node : function.nodes()) {
    values.insert(node.inputs().begin(), node.inputs().end());
    values.insert(node.outputs().begin(), node.outputs().end());
    added_biases += node.op().traits().scale == Scale::kWeighted && node.input_count() == 2;
  }
  return values.size() + added_biases;
}

// A kernel is shown each operand in full, with a zero point for each channel of weights and bias.
uint64_t MicroPreparingBytes(const Node& node) {
  uint64_t bytes =
      kMicroPreparingBytesPerOperand * (node.input_count() + node.outputs().size() + 1);
  if (node.op().traits().scale == Scale::kWeighted && node.output()->quantization() != nullptr) {
    bytes += 2 * sizeof(int32_t) * node.output()->dim(-1).number_or(0);
  }
  return bytes;
}

uint64_t MicroVariableBytes(const Model& model) {
  std::map<std::string, uint64_t> sizes;
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      if (const auto* handle = node.As<ops::VarHandle>()) sizes.try_emplace(handle->name, 0);
      if (!node.op().Is<ops::AssignVariable>()) continue;
      // A handle that was passed in could be any variable's, so it counts as one more.
      const Node* source = node.input(0)->producer();
      const auto* handle = source == nullptr ? nullptr : source->As<ops::VarHandle>();
      uint64_t& size = sizes[handle != nullptr ? handle->name : Cat('\0', sizes.size())];
      size = std::max(size, MicroBytesOf(*node.input(1)));
    }
  }
  uint64_t bytes = 0;
  for (const auto& entry : sizes) bytes += kMicroBytesPerVariable + entry.second;
  return bytes;
}

}  // namespace

MicroArena PlanMicroArena(const Model& model) {
  const Function& entry = model.FunctionOf(model.signatures().front());
  uint64_t kept = kMicroFixedBytes + MicroVariableBytes(model) +
                  kMicroBytesPerPort * (entry.inputs().size() + entry.outputs().size());
  uint64_t tensors = 0;
  uint64_t scratch_blocks = 0;
  uint64_t preparing = 0;
  for (const auto& function : model.functions()) {
    tensors += CountMicroTensors(*function);
    kept += kMicroBytesPerSubgraph;
    for (const Node& node : function->nodes()) {
      const MicroKernelMemory kernel = MicroKernelMemoryOf(node);
      kept += kernel.kept;
      scratch_blocks += kernel.scratch.size();
      preparing = std::max(preparing, MicroPreparingBytes(node));
    }
  }
  kept += kMicroBytesPerTensor * tensors + kMicroBytesPerScratchBlock * scratch_blocks;

  MemoryPlan plan = PlaceMicroBlocks(MicroLifetimes(model).Blocks());
  const uint64_t planning = kMicroPlanningBytesPerTensor * (tensors + scratch_blocks) +
                            kMicroPlanningBytesPerBlock * plan.blocks.size();
  const uint64_t tables =
      kMicroRequestTableBytes + kMicroAlignment * scratch_blocks + std::max(preparing, planning);
  return {MicroAligned(kept + std::max<uint64_t>(plan.arena_bytes, tables)), std::move(plan)};
}

}  // namespace flatlite
