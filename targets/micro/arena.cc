#include "targets/micro/arena.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "graph/memory/lifetimes.h"
#include "graph/memory/placement.h"
#include "graph/ops/opaque.h"
#include "graph/ops/state.h"
#include "support/text.h"
#include "targets/micro/kernel_memory.h"
#include "targets/micro/offline_plan.h"
#include "tflite/file_extras.h"

namespace flatlite::micro {
namespace {

// The interpreter's own records, which stay in the arena.
constexpr uint64_t kFixedBytes = 512;
constexpr uint64_t kBytesPerSubgraph = 48;
constexpr uint64_t kBytesPerTensor = 24;
constexpr uint64_t kBytesPerPort = 112;
constexpr uint64_t kBytesPerVariable = 48;
constexpr uint64_t kBytesPerScratchBlock = 8;
// Its temporary tables for preparing kernels and planning, which use the space that the tensors get
// later.
constexpr uint64_t kRequestTableBytes = 256;
constexpr uint64_t kPreparingBytesPerOperand = 112;
constexpr uint64_t kPlanningBytesPerTensor = 32;
constexpr uint64_t kPlanningBytesPerBlock = 40;

using KernelSet = KernelMemory (*)(const Node&);

// When each tensor and scratch block is alive. The steps of a branch or a loop's body are counted
// within those of its caller.
class Lifetimes {
 public:
  Lifetimes(const Model& model, KernelSet kernels) : model_(model), kernels_(kernels) {
    Visit(model.FunctionOf(model.signatures().front()));
    // The interpreter plans only for the first signature. In the functions that this does not
    // reach, all tensors are alive at once.
    for (const auto& function : model.functions()) {
      if (visits_.contains(function.get())) continue;
      int step = 0;
      std::vector<ArenaBlock>& blocks = tensors_[function.get()];
      WalkLifetimes(*function, {.bytes_of = BytesOf}, step, blocks);
      for (ArenaBlock& block : blocks) block.first_node = block.last_node = 0;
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

  // Where each node of the first signature starts.
  const std::vector<int>& entry_steps() const { return entry_steps_; }

 private:
  // Recurses only on the nesting of control flow, which the importer bounds.
  void Visit(const Function& function) {
    if (const auto earlier = visits_.find(&function); earlier != visits_.end()) {
      return KeepAlive(earlier->second.first, earlier->second.second);
    }
    const bool is_entry = step_ == 0;
    const auto run = [&](const Node& node) {
      if (is_entry) entry_steps_.push_back(step_);
      for (const uint64_t size : kernels_(node).scratch) {
        scratch_.push_back({.size = Aligned(size), .first_node = step_, .last_node = step_});
      }
      for (const std::string& callee : node.op().callees()) Visit(*model_.FindFunction(callee));
    };
    const int first = ++step_;
    WalkLifetimes(function, {.bytes_of = BytesOf, .while_running = run}, step_,
                  tensors_[&function]);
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
  KernelSet kernels_;
  int step_ = 0;
  std::vector<int> entry_steps_;
  std::map<const Function*, std::vector<ArenaBlock>> tensors_;
  std::map<const Function*, std::pair<int, int>> visits_;  // The first and last step of each.
  std::vector<ArenaBlock> scratch_;
};

// An opaque operator's variable and intermediate tensors, which are no values of the graph.
uint64_t CountKeptTensors(const Node& node) {
  const auto* opaque = node.As<ops::Opaque>();
  if (opaque == nullptr) return 0;
  const OpaqueRecord& record =
      node.function().model().file_extras()->opaque_records[opaque->record];
  return record.intermediates.size() +
         std::ranges::count_if(record.operands, [](int64_t operand) { return operand >= 0; });
}

uint64_t CountTensors(const Function& function) {
  std::set<const Value*> values(function.inputs().begin(), function.inputs().end());
  values.insert(function.outputs().begin(), function.outputs().end());
  uint64_t others = 0;
  for (const Node& node : function.nodes()) {
    values.insert(node.inputs().begin(), node.inputs().end());
    values.insert(node.outputs().begin(), node.outputs().end());
    const bool gets_bias = node.op().traits().scale == Scale::kWeighted && node.input_count() == 2;
    others += gets_bias + CountKeptTensors(node);
  }
  return values.size() + others;
}

// While it is prepared, a kernel gets a full record of each operand, with a zero point for each
// channel of weights and bias.
uint64_t PreparingBytes(const Node& node) {
  uint64_t bytes = kPreparingBytesPerOperand *
                   (node.input_count() + CountKeptTensors(node) + node.outputs().size() + 1);
  if (node.op().traits().scale == Scale::kWeighted && node.output()->quantization() != nullptr) {
    bytes += 2 * sizeof(int32_t) * node.output()->dim(-1).number_or(0);
  }
  return bytes;
}

uint64_t VariableBytes(const Model& model) {
  std::map<std::string, uint64_t> sizes;
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      if (const auto* handle = node.As<ops::VarHandle>()) sizes.try_emplace(handle->name, 0);
      if (!node.op().Is<ops::AssignVariable>()) continue;
      // A handle that was passed in could be any variable's, so it counts as one more.
      const Node* source = node.input(0)->producer();
      const auto* handle = source == nullptr ? nullptr : source->As<ops::VarHandle>();
      uint64_t& size = sizes[handle != nullptr ? handle->name : Cat('\0', sizes.size())];
      size = std::max(size, BytesOf(*node.input(1)));
    }
  }
  uint64_t bytes = 0;
  for (const auto& entry : sizes) bytes += kBytesPerVariable + entry.second;
  return bytes;
}

struct Records {
  uint64_t kept = 0;
  uint64_t tables = 0;  // The least that the tensors' part of the arena must hold.

  uint64_t ArenaFor(uint64_t tensor_bytes) const {
    return Aligned(kept + std::max(tensor_bytes, tables));
  }
};

Records RecordsOf(const Model& model, KernelSet kernels, uint64_t blocks) {
  const Function& entry = model.FunctionOf(model.signatures().front());
  uint64_t kept = kFixedBytes + VariableBytes(model) +
                  kBytesPerPort * (entry.inputs().size() + entry.outputs().size());
  uint64_t tensors = 0;
  uint64_t scratch_blocks = 0;
  uint64_t preparing = 0;
  for (const auto& function : model.functions()) {
    tensors += CountTensors(*function);
    kept += kBytesPerSubgraph;
    for (const Node& node : function->nodes()) {
      const KernelMemory kernel = kernels(node);
      kept += kernel.kept;
      scratch_blocks += kernel.scratch.size();
      preparing = std::max(preparing, PreparingBytes(node));
    }
  }
  const uint64_t planning =
      kPlanningBytesPerTensor * (tensors + scratch_blocks) + kPlanningBytesPerBlock * blocks;
  return {kept + kBytesPerTensor * tensors + kBytesPerScratchBlock * scratch_blocks,
          kRequestTableBytes + kAlignment * scratch_blocks + std::max(preparing, planning)};
}

using Offsets = std::map<const Value*, size_t>;

// As the interpreter does it: around the blocks that the file has placed, largest first, and among
// equal sizes the last first.
MemoryPlan PlanAround(const Offsets& offline, std::vector<ArenaBlock> blocks) {
  std::vector<ArenaBlock*> order;
  for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) {
    if (offline.contains(block->value)) block->offset = offline.at(block->value);
    order.push_back(&*block);
  }
  std::ranges::stable_sort(order, std::greater(), [&](const ArenaBlock* block) {
    return std::pair(offline.contains(block->value), block->size);
  });
  const size_t bytes = PlaceInOrder(order, offline.size(), kAlignment);
  return {.arena_bytes = bytes, .blocks = std::move(blocks)};
}

// Its table of offsets is written for one subgraph.
bool MayPlanOffline(const Model& model) { return model.functions().size() == 1; }

Offsets PlanOffline(const std::vector<ArenaBlock>& blocks) {
  SharedBlocks shared = ShareBlocks(blocks);
  if (PlanArenaTightly(shared.joined, kAlignment) > INT32_MAX) return {};
  Offsets offsets;
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (blocks[i].value != nullptr)
      offsets[blocks[i].value] = shared.joined[shared.place_of[i]].offset;
  }
  return offsets;
}

}  // namespace

TargetArena PlanWholeArena(const Model& model) {
  const std::vector<ArenaBlock> blocks = Lifetimes(model, KernelMemoryOf).Blocks();
  const Records records = RecordsOf(model, KernelMemoryOf, blocks.size());
  MemoryPlan plan = PlanAround({}, blocks);
  Offsets offline = MayPlanOffline(model) ? PlanOffline(blocks) : Offsets();
  if (MemoryPlan own = PlanAround(offline, blocks);
      records.ArenaFor(own.arena_bytes) < records.ArenaFor(plan.arena_bytes)) {
    plan = std::move(own);
  } else {
    offline.clear();
  }

  const MemoryPlan fast = PlanAround(offline, Lifetimes(model, CmsisNnMemoryOf).Blocks());
  const uint64_t bytes = records.ArenaFor(plan.arena_bytes);
  const Records fast_records = RecordsOf(model, CmsisNnMemoryOf, fast.blocks.size());
  // Different scratch blocks are placed in a different order, which may be a worse one.
  const uint64_t fast_bytes = fast_records.ArenaFor(std::max(fast.arena_bytes, plan.arena_bytes));
  return {bytes, fast_bytes, std::move(plan), !offline.empty()};
}

ArenaDemand DemandOf(const Model& model) {
  Lifetimes lifetimes(model, KernelMemoryOf);
  const std::vector<ArenaBlock> blocks = lifetimes.Blocks();
  const std::vector<size_t> alive =
      BytesByStep(MayPlanOffline(model) ? ShareBlocks(blocks).joined : blocks);
  ArenaDemand demand{.kept = RecordsOf(model, KernelMemoryOf, blocks.size()).kept};
  const std::vector<int>& starts = lifetimes.entry_steps();
  for (size_t i = 0; i < starts.size(); ++i) {
    const size_t end = std::min(i + 1 < starts.size() ? starts[i + 1] : alive.size(), alive.size());
    uint64_t& most = demand.while_running.emplace_back();
    for (size_t step = starts[i]; step < end; ++step) most = std::max<uint64_t>(most, alive[step]);
  }
  return demand;
}

}  // namespace flatlite::micro
