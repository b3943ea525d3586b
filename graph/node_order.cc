#include "graph/node_order.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"

namespace flatlite {
namespace {

// Sorts `nodes` depth first: from those with effects, then from `wanted`, then from the rest.
void SortDepthFirst(std::span<Node*> nodes, const std::vector<Node*>& wanted) {
  std::vector<Node*> roots;
  for (Node* node : nodes) {
    if (node->op().traits().effect != Effect::kNone) roots.push_back(node);
  }
  roots.insert(roots.end(), wanted.begin(), wanted.end());
  roots.insert(roots.end(), nodes.begin(), nodes.end());

  absl::flat_hash_set<const Node*> waiting(nodes.begin(), nodes.end());
  std::vector<std::pair<Node*, int>> path;  // Each with its next operand.
  size_t placed = 0;
  for (Node* root : roots) {
    if (waiting.erase(root) > 0) path.emplace_back(root, 0);
    while (!path.empty()) {
      Node* node = path.back().first;
      const Value* operand = node->input(path.back().second++);
      if (operand == nullptr) {
        nodes[placed++] = node;
        path.pop_back();
      } else if (waiting.erase(operand->producer()) > 0) {
        path.emplace_back(operand->producer(), 0);
      }
    }
  }
}

// Walks a function from its end, and notes how soon each value is read.
class Urgencies {
 public:
  explicit Urgencies(const Function& function) : by_id_(function.value_id_limit()) {
    NoteEarlierReads(function.outputs());
  }

  void NoteEarlierReads(const Values& values) {
    for (size_t i = values.size(); i-- > 0;) by_id_[values[i]->id()] = ++highest_;
  }

  // Those of the nodes that are read at all, and first the one that is read first.
  std::vector<Node*> Wanted(std::span<Node* const> nodes) const {
    std::vector<std::pair<int64_t, Node*>> ranked;
    for (Node* node : nodes) {
      for (const Value* output : node->outputs()) {
        if (by_id_[output->id()] > 0) ranked.emplace_back(-by_id_[output->id()], node);
      }
    }
    std::ranges::sort(ranked);
    std::vector<Node*> wanted;
    for (const auto& [rank, node] : ranked) wanted.push_back(node);
    return wanted;
  }

 private:
  std::vector<int64_t> by_id_;
  int64_t highest_ = 0;
};

}  // namespace

void OrderNewNodes(Function& function, const Node* previous, Node& next, const Values& results) {
  if (next.previous() == previous) return;
  std::vector<Node*> wanted;
  for (const Value* result : results) wanted.push_back(result->producer());
  const absl::flat_hash_set<const Node*> kept(wanted.begin(), wanted.end());
  std::vector<Node*> nodes;
  for (Node* node = next.previous(); node != previous;) {
    Node& visited = *std::exchange(node, node->previous());
    if (Function::IsDead(visited) && !kept.contains(&visited)) {
      function.Erase(visited);
    } else {
      nodes.push_back(&visited);
    }
  }
  std::ranges::reverse(nodes);
  SortDepthFirst(nodes, wanted);
  function.Reorder(nodes, &next);
}

void OrderWithinOrigins(Function& function) {
  std::vector<Node*> nodes;
  for (Node* node = function.first_node(); node != nullptr; node = node->next()) {
    nodes.push_back(node);
  }
  Urgencies urgencies(function);
  for (size_t end = nodes.size(); end > 0;) {
    size_t begin = end - 1;
    while (begin > 0 && nodes[begin - 1]->origin() == nodes[begin]->origin()) --begin;
    const std::span stretch(&nodes[begin], end - begin);
    if (stretch.size() > 1) SortDepthFirst(stretch, urgencies.Wanted(stretch));
    while (end > begin) urgencies.NoteEarlierReads(nodes[--end]->inputs());
  }
  function.Reorder(nodes, nullptr);
}

}  // namespace flatlite
