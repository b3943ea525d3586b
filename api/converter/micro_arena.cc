#include "api/converter/micro_arena.h"

#include <algorithm>
#include <map>
#include <unordered_set>
#include <vector>

#include "graph/ops/state.h"
#include "runtime/arena_planner.h"

namespace flatlite {
namespace {

// Upper bounds on TFLite Micro's records with 64-bit pointers. A 32-bit device needs less.
constexpr uint64_t kMicroFixedBytes = 1024;
constexpr uint64_t kMicroBytesPerTensor = 24;
constexpr uint64_t kMicroBytesPerOperator = 224;
constexpr uint64_t kMicroBytesPerPort = 128;
constexpr uint64_t kMicroBytesPerChannel = 8;
// While it plans, its tables lie where the tensors will.
constexpr uint64_t kMicroPlanningBytesPerTensor = 80;

uint64_t StaticBytes(const Value& value) {
  return value.shape().element_count().number_or(0) * SizeOf(value.dtype());
}

// Unlike our runtime, it lets no result share the bytes of an operand.
uint64_t MicroTensorBytes(const Function& function) {
  std::vector<ArenaBlock> blocks(function.value_id_limit());
  int step = 0;
  const auto define = [&](const Value* value) {
    blocks[value->id()] = {
        .value = value, .size = StaticBytes(*value), .first_node = step, .last_node = step};
  };
  const auto use = [&](const Value* value) {
    if (value != nullptr) blocks[value->id()].last_node = step;
  };
  std::for_each(function.inputs().begin(), function.inputs().end(), define);
  for (const Node& node : function.nodes()) {
    ++step;
    std::for_each(node.inputs().begin(), node.inputs().end(), use);
    std::for_each(node.outputs().begin(), node.outputs().end(), define);
  }
  std::for_each(function.outputs().begin(), function.outputs().end(), use);
  std::erase_if(blocks, [](const ArenaBlock& block) { return block.size == 0; });
  return PlanArena(blocks);
}

uint64_t CountTensors(const Function& function) {
  std::unordered_set<const Value*> values(function.inputs().begin(), function.inputs().end());
  for (const Node& node : function.nodes()) {
    values.insert(node.inputs().begin(), node.inputs().end());
    values.insert(node.outputs().begin(), node.outputs().end());
  }
  return values.size();
}

uint64_t MicroOperatorBytes(const Node& node) {
  uint64_t bytes = kMicroBytesPerOperator;
  if (node.op().traits().scale == Scale::kWeighted) {
    bytes += kMicroBytesPerChannel * node.output()->dim(-1).number_or(0);
  }
  return bytes;
}

uint64_t MicroVariableBytes(const Model& model) {
  std::map<std::string, uint64_t> sizes;
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      if (!node.op().Is<ops::AssignVariable>() || node.input(0)->producer() == nullptr) continue;
      uint64_t& size = sizes[AttributesToString(node.input(0)->producer()->op())];
      size = std::max(size, StaticBytes(*node.input(1)) + kMicroBytesPerPort);
    }
  }
  uint64_t bytes = 0;
  for (const auto& entry : sizes) bytes += entry.second;
  return bytes;
}

}  // namespace

uint64_t EstimateMicroArena(const Model& model) {
  uint64_t records = kMicroFixedBytes + MicroVariableBytes(model);
  uint64_t tensors = 0;
  uint64_t tensor_bytes = 0;
  for (const auto& function : model.functions()) {
    tensors += CountTensors(*function);
    tensor_bytes += MicroTensorBytes(*function);
    records += kMicroBytesPerPort * (function->inputs().size() + function->outputs().size());
    for (const Node& node : function->nodes()) records += MicroOperatorBytes(node);
  }
  const uint64_t bytes = records + kMicroBytesPerTensor * tensors +
                         std::max(tensor_bytes, kMicroPlanningBytesPerTensor * tensors);
  return (bytes + 15) / 16 * 16;
}

}  // namespace flatlite
