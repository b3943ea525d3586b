#include "passes/common_subexpressions.h"

#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/compose/matching.h"
#include "support/text.h"

namespace flatlite {
namespace {

template <class T>
void AppendBits(std::string& key, const T& value) {
  key.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

std::string KeyOfConstant(const Tensor& tensor) {
  std::string key = ToString(tensor.type());
  if (tensor.byte_size() > kSmallConstantBytes) {
    AppendBits(key, tensor.identity());
  } else if (tensor.byte_size() > 0) {
    key.append(reinterpret_cast<const char*>(tensor.raw()), tensor.byte_size());
  }
  return key;
}

bool Commutes(const Node& node) {
  const auto* op = node.As<ops::Binary>();
  return op != nullptr && (op->kind == ops::Binary::kAdd || op->kind == ops::Binary::kMul ||
                           op->kind == ops::Binary::kSquaredDifference);
}

std::string KeyOfNode(const Node& node) {
  std::string key = Cat(node.op().name(), AttributesToString(node.op()), '(');
  Values inputs = node.inputs();
  if (Commutes(node) && inputs[0]->id() > inputs[1]->id()) std::swap(inputs[0], inputs[1]);
  for (const Value* input : inputs) AppendBits(key, input->id());
  return key;
}

bool SameResultParameters(const Node& a, const Node& b) {
  for (size_t i = 0; i < a.outputs().size(); ++i) {
    if (!SameQuantization(a.outputs()[i]->quantization(), b.outputs()[i]->quantization())) {
      return false;
    }
  }
  return true;
}

bool MergeEqualConstants(Function& function) {
  bool any_merged = false;
  std::unordered_map<std::string, Value*> first;
  std::vector<bool> seen(function.value_id_limit());
  const auto merge = [&](Value* value) {
    if (value->constant() == nullptr || seen[value->id()]) return;
    seen[value->id()] = true;
    const auto [entry, is_new] = first.try_emplace(KeyOfConstant(*value->constant()), value);
    if (!is_new) function.ReplaceUses(value, entry->second);
    if (value->is_shared()) function.SetShared(entry->second, true);
    any_merged |= !is_new;
  };
  for (const Node& node : function.nodes()) {
    for (Value* input : node.inputs()) merge(input);
  }
  for (Value* output : function.outputs()) merge(output);
  return any_merged;
}

}  // namespace

int64_t MergeCommonSubexpressions(Function& function) {
  const bool merged_constants = MergeEqualConstants(function);
  std::unordered_map<std::string, const Node*> first;
  // A node that is the only user of a value cannot have a duplicate, so it needs no key until a
  // merge gives that value more users.
  std::vector<const Node*> lone_user(function.value_id_limit());
  int64_t merged = 0;
  for (const Node& node : function.nodes()) {
    if (node.op().traits().effect != Effect::kNone) continue;
    const auto lone = std::find_if(node.inputs().begin(), node.inputs().end(),
                                   [](const Value* input) { return input->uses().size() == 1; });
    if (lone != node.inputs().end()) {
      lone_user[(*lone)->id()] = &node;
      continue;
    }
    const auto [entry, is_new] = first.try_emplace(KeyOfNode(node), &node);
    const Node& earlier = *entry->second;
    if (is_new || !SameResultParameters(node, earlier)) continue;
    for (Value* output : node.outputs()) {
      Value* kept = earlier.output(output->index());
      if (const Node* user = std::exchange(lone_user[kept->id()], nullptr)) {
        first.try_emplace(KeyOfNode(*user), user);
      }
      function.ReplaceUses(output, kept);
    }
    ++merged;
  }
  if (merged > 0 || merged_constants) function.RemoveDeadNodes();
  return merged;
}

}  // namespace flatlite
