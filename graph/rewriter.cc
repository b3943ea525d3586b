#include "graph/rewriter.h"

#include <set>
#include <vector>

#include "graph/compose/bound_rules.h"
#include "graph/node_order.h"
#include "graph/ops/opaque.h"
#include "support/status.h"

namespace flatlite {
namespace {

template <class AnyRule>
class Rewriter {
 public:
  Rewriter(Function& function, std::span<const AnyRule> rules, Folder folder)
      : function_(function), rules_(rules), folder_(folder) {}

  absl::StatusOr<int64_t> Run() {
    function_.RemoveDeadNodes();
    // Far more than any terminating set of rules needs.
    budget_ = 100'000 + 200 * static_cast<int64_t>(function_.nodes().size());
    for (int64_t before = -1; before != applied_;) {
      before = applied_;
      for (cursor_ = function_.first_node(); cursor_ != nullptr;) {
        const OriginPtr origin = cursor_->origin();
        const absl::Status status = Visit(*cursor_);
        if (!status.ok()) return InContext(status, Cat("at ", *origin));
      }
    }
    if (applied_ > 0) function_.RemoveDeadNodes();
    return applied_;
  }

 private:
  // Moves the cursor on: past the node, or to the first node of a patch that replaced it.
  absl::Status Visit(Node& node) {
    if (Function::IsDead(node)) {
      EraseWithProducers(node);
      return absl::OkStatus();
    }
    FL_RETURN_IF_ERROR(function_.Reinfer(node).status());
    Node* const previous = node.previous();
    if (std::optional<std::vector<Tensor>> known = KnownResults(node, folder_)) {
      Values constants;
      for (Tensor& tensor : *known) constants.push_back(function_.AddConstant(std::move(tensor)));
      return Apply("fold_constants", node, previous, constants);
    }
    for (const AnyRule& rule : rules_) {
      if (node.op().Is<ops::Opaque>()) break;  // It is written as it was read.
      if (rule.op != nullptr && rule.op != node.op().id()) continue;
      Patch patch(function_, folder_);
      patch.SetOrigin(node.origin());
      patch.InsertBefore(&node);
      rule.apply(node, patch);
      FL_RETURN_IF_ERROR(patch.status());
      if (patch.replacement()) {
        OrderNewNodes(function_, previous, node, *patch.replacement());
        return Apply(rule.name, node, previous, *patch.replacement());
      }
      while (node.previous() != previous) function_.Erase(*node.previous());
    }
    cursor_ = node.next();
    return absl::OkStatus();
  }

  absl::Status Apply(std::string_view rule, Node& node, Node* previous,
                     const Values& replacements) {
    if (++applied_ > budget_) return InternalError("the rule ", rule, " never settles");
    if (replacements.size() != node.outputs().size()) {
      return InternalError("the rule ", rule, " gave ", replacements.size(), " results");
    }
    for (size_t i = 0; i < replacements.size(); ++i) {
      Value* old = node.outputs()[i];
      Value* replacement = replacements[i];
      if (old->dtype() != replacement->dtype() || !MayEqual(old->shape(), replacement->shape()) ||
          replacement->producer() == &node) {
        return InternalError("the rule ", rule, " turned ", old->type(), " into ",
                             replacement->type());
      }
      if (replacement->producer() != nullptr) {
        FL_RETURN_IF_ERROR(function_.Refine(replacement, old->shape()));
        if (replacement->name().empty()) function_.SetName(replacement, old->name());
      }
      function_.ReplaceUses(old, replacement);
    }
    cursor_ = previous != nullptr ? previous->next() : function_.first_node();
    EraseWithProducers(node);
    return absl::OkStatus();
  }

  // Erases at once what only this node used, so that the next rule counts uses correctly.
  void EraseWithProducers(Node& node) {
    std::vector<Node*> doomed{&node};
    while (!doomed.empty()) {
      Node& last = *doomed.back();
      doomed.pop_back();
      if (cursor_ == &last) cursor_ = last.next();
      const Values inputs = last.inputs();
      function_.Erase(last);
      std::set<const Node*> added;  // One producer may feed several inputs.
      for (Value* input : inputs) {
        function_.ReleaseIfUnused(input);
        Node* producer = input->producer();
        if (producer != nullptr && Function::IsDead(*producer) && added.insert(producer).second) {
          doomed.push_back(producer);
        }
      }
    }
  }

  Function& function_;
  std::span<const AnyRule> rules_;
  Folder folder_;
  Node* cursor_ = nullptr;
  int64_t applied_ = 0;
  int64_t budget_ = 0;
};

}  // namespace

absl::StatusOr<int64_t> Rewrite(Function& function, std::span<const Rule> rules, Folder folder) {
  return Rewriter(function, rules, folder).Run();
}

absl::StatusOr<int64_t> Rewrite(Function& function, std::span<const BoundRule> rules,
                                Folder folder) {
  return Rewriter(function, rules, folder).Run();
}

}  // namespace flatlite
