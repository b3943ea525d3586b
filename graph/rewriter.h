// A rule reads one node and the nodes that feed it, and may propose a patch. Only Rewrite changes
// the graph: it checks the patch, applies it, and removes what became dead.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "graph/builder.h"

namespace flatlite {

// New nodes go just before the matched one, with its origin, and are dropped again unless the rule
// calls Replace. A rule that calls Fail stops the conversion, with the node's name added.
class Patch : public Builder {
 public:
  using Builder::Builder;

  // Gives the new value for each output of the matched node, which is then erased.
  void Replace(Values outputs) { replacement_ = std::move(outputs); }
  void Replace(Value* output) { replacement_ = Values{output}; }
  const std::optional<Values>& replacement() const { return replacement_; }

 private:
  std::optional<Values> replacement_;
};

struct Rule {
  std::string_view name;
  OpId op = nullptr;  // Null matches every operator.
  void (*apply)(const Node& node, Patch& patch) = nullptr;
};

namespace rule_internal {
template <class T>
T MatchedOperator(void (*)(const Node&, const T&, Patch&));
}  // namespace rule_internal

// Makes a rule of `void Function(const Node&, const ops::Something&, Patch&)`.
template <auto kFunction>
constexpr Rule MakeRule(std::string_view name) {
  using T = decltype(rule_internal::MatchedOperator(kFunction));
  return {name, kOpId<T>,
          [](const Node& node, Patch& patch) { kFunction(node, *node.As<T>(), patch); }};
}

// Sweeps the function in running order until no rule fires; the earlier rule wins at a node. Nodes
// whose inputs changed are inferred again, and those whose results are known become constants.
// Returns how many patches were applied. Rules that undo one another are an internal error.
absl::StatusOr<int64_t> Rewrite(Function& function, std::span<const Rule> rules, Folder folder);

// A node together with its operator.
template <class T>
struct Match {
  const Node* node = nullptr;
  const T* op = nullptr;

  explicit operator bool() const { return op != nullptr; }
  Value* input(int index) const { return node->input(index); }
};

// Empty unless a T produces the value, which may be null.
template <class T>
Match<T> Producer(const Value* value) {
  const Node* node = value != nullptr ? value->producer() : nullptr;
  return {node, node != nullptr ? node->As<T>() : nullptr};
}

// Also empty if the value has a second use. Being an output of the function counts as one.
template <class T>
Match<T> SoleUseProducer(const Value* value) {
  return value != nullptr && value->uses().size() == 1 ? Producer<T>(value) : Match<T>{};
}

}  // namespace flatlite
