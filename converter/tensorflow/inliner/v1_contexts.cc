#include "converter/tensorflow/inliner/v1_contexts.h"

#include <algorithm>
#include <map>
#include <utility>

#include "converter/tensorflow/inliner/schedule.h"
#include "support/limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

// A loop's Switch and Merge are told from a conditional's by their inputs.
FlowRole RoleByName(std::string_view op) {
  if (op.starts_with("Ref")) op.remove_prefix(3);
  if (op == "Switch" || op == "_SwitchN") return FlowRole::kSwitch;
  if (op == "Merge") return FlowRole::kMerge;
  if (op == "Enter") return FlowRole::kEnter;
  if (op == "LoopCond") return FlowRole::kLoopCondition;
  if (op == "NextIteration") return FlowRole::kNextIteration;
  if (op == "Exit") return FlowRole::kExit;
  return FlowRole::kOrdinary;
}

// Many conditionals may test one predicate, such as whether the model is training. So each Switch
// starts a conditional of its own, and two become one when a node takes values from both.
class ContextFinder {
 public:
  explicit ContextFinder(const Body& body) : body_(body) {
    found_.nodes.resize(body.nodes.size());
    sources_.resize(body.nodes.size());
  }

  absl::StatusOr<FlowContexts> Run() {
    for (int i = 0; i < std::ssize(body_.nodes); ++i) FL_RETURN_IF_ERROR(Place(i));
    for (FlowConstruct& construct : found_.constructs) Settle(construct.parent.construct);
    for (FlowNode& node : found_.nodes) {
      Settle(node.construct);
      Settle(node.context.construct);
    }
    return std::move(found_);
  }

 private:
  void Settle(int& construct) {
    if (construct == FlowContext::kTop) return;
    while (united_with_[construct] != construct) {
      construct = united_with_[construct] = united_with_[united_with_[construct]];
    }
  }

  // The tensor that an edge merely passes on.
  std::pair<int, int> SourceOf(const SourceEdge& edge) const {
    return sources_[edge.node].value_or(std::pair(edge.node, edge.output));
  }

  // Makes two contexts of one depth the same, if they can be.
  bool Unite(FlowContext a, FlowContext b) {
    while (true) {
      Settle(a.construct);
      Settle(b.construct);
      if (a.branch != b.branch) return false;
      if (a.construct == b.construct) return true;
      const FlowConstruct& first = found_.constructs[a.construct];
      const FlowConstruct& second = found_.constructs[b.construct];
      if (first.op == "While" || first.op != second.op ||
          first.branch_count != second.branch_count ||
          SourceOf(body_.nodes[first.first_node].inputs[1]) !=
              SourceOf(body_.nodes[second.first_node].inputs[1])) {
        return false;
      }
      united_with_[std::max(a.construct, b.construct)] = std::min(a.construct, b.construct);
      a = first.parent;
      b = second.parent;
    }
  }

  // Moves `context` into `other` if that is deeper. False unless one lies within the other.
  bool Deepen(FlowContext& context, FlowContext other) {
    if (found_.DepthOf(other) > found_.DepthOf(context)) std::swap(context, other);
    if (other.construct == FlowContext::kTop) return true;
    FlowContext outer = context;
    while (found_.DepthOf(outer) > found_.DepthOf(other)) {
      outer = found_.constructs[outer.construct].parent;
    }
    return Unite(outer, other);
  }

  bool IsLoop(const FlowContext& context) const {
    return context.construct != FlowContext::kTop &&
           found_.constructs[context.construct].op == "While";
  }

  absl::Status Open(int index, std::string op, int branch_count) {
    FlowNode& node = found_.nodes[index];
    const int depth = found_.DepthOf(node.context) + 1;
    if (depth > limits::kCallDepth) {
      return Unsupported(ToString(body_.nodes[index]), " is nested past the limit of ",
                         limits::kCallDepth);
    }
    node.construct = static_cast<int>(found_.constructs.size());
    united_with_.push_back(node.construct);
    found_.constructs.push_back({std::move(op), node.context, depth, branch_count, index});
    return absl::OkStatus();
  }

  absl::Status Place(int index) {
    const BodyNode& node = body_.nodes[index];
    FlowNode& placed = found_.nodes[index];
    placed.role = RoleByName(node.op);
    if (placed.role == FlowRole::kMerge) return PlaceMerge(index);
    bool nests = true;
    for (const SourceEdge& input : node.inputs) {
      nests = nests && Deepen(placed.context, found_.Of(input));
    }
    for (const int control : node.controls) {
      nests = nests && Deepen(placed.context, found_.OfControl(control));
    }
    if (!nests) return IrregularFlow(node, "takes values from different branches or loops");
    if (placed.role == FlowRole::kOrdinary) {
      if (node.op == "Identity" && node.inputs.size() == 1) {
        sources_[index] = SourceOf(node.inputs[0]);
      }
      return absl::OkStatus();
    }
    FL_REQUIRE(node.inputs.size() == (placed.role == FlowRole::kSwitch ? 2 : 1), ToString(node),
               " has ", Counted(node.inputs.size(), "input"));
    sources_[index] = SourceOf(node.inputs[0]);
    if (placed.role == FlowRole::kEnter) return PlaceEnter(index);
    if (placed.role == FlowRole::kSwitch) {
      if (found_.nodes[node.inputs[1].node].role != FlowRole::kLoopCondition) {
        const bool is_case = node.op == "_SwitchN";
        FL_REQUIRE(is_case ? node.output_count > 0 : node.output_count == 2, ToString(node),
                   " has ", Counted(node.output_count, "output"));
        return Open(index, is_case ? "Case" : "If", node.output_count);
      }
      placed.role = FlowRole::kLoopSwitch;
    }
    if (!IsLoop(placed.context)) return IrregularFlow(node, "is not directly inside a loop");
    placed.construct = placed.context.construct;
    if (placed.role == FlowRole::kExit) {
      placed.context = found_.constructs[placed.construct].parent;
      sources_[index].reset();
    }
    return absl::OkStatus();
  }

  absl::Status PlaceEnter(int index) {
    const BodyNode& node = body_.nodes[index];
    FlowNode& placed = found_.nodes[index];
    const auto frame = frames_.emplace(TextOf(*node.attributes, "frame_name"),
                                       static_cast<int>(found_.constructs.size()));
    if (frame.second) return Open(index, "While", 1);
    placed.construct = frame.first->second;
    const FlowContext parent = found_.constructs[placed.construct].parent;
    if (found_.DepthOf(parent) != found_.DepthOf(placed.context) ||
        !Unite(parent, placed.context)) {
      return IrregularFlow(node, "enters a loop from somewhere else than its other inputs do");
    }
    return absl::OkStatus();
  }

  absl::Status PlaceMerge(int index) {
    const BodyNode& node = body_.nodes[index];
    FlowNode& placed = found_.nodes[index];
    const auto repeats = [&](const SourceEdge& edge) {
      return IsNextIteration(body_.nodes[edge.node]);
    };
    if (std::any_of(node.inputs.begin(), node.inputs.end(), repeats)) {
      const auto entry = std::find_if_not(node.inputs.begin(), node.inputs.end(), repeats);
      if (node.inputs.size() != 2 || entry == node.inputs.end() ||
          found_.nodes[entry->node].role != FlowRole::kEnter) {
        return IrregularFlow(node, "does not join an Enter and a NextIteration");
      }
      placed = {FlowRole::kLoopMerge, found_.Of(*entry), found_.nodes[entry->node].construct};
      return absl::OkStatus();
    }
    const FlowContext first = node.inputs.empty() ? FlowContext{} : found_.Of(node.inputs[0]);
    bool joins = first.construct != FlowContext::kTop && !IsLoop(first) &&
                 found_.constructs[first.construct].branch_count == std::ssize(node.inputs);
    std::vector<bool> seen(node.inputs.size());
    for (const SourceEdge& input : node.inputs) {
      const FlowContext other = found_.Of(input);
      joins = joins && found_.DepthOf(other) == found_.DepthOf(first) &&
              Unite({first.construct, other.branch}, other) && !seen[other.branch];
      if (joins) seen[other.branch] = true;
    }
    if (!joins) return IrregularFlow(node, "does not join the branches of one conditional");
    placed.construct = first.construct;
    placed.context = found_.constructs[first.construct].parent;
    return absl::OkStatus();
  }

  const Body& body_;
  FlowContexts found_;
  std::vector<int> united_with_;
  std::vector<std::optional<std::pair<int, int>>> sources_;
  std::map<std::string, int> frames_;
};

}  // namespace

FlowContext FlowContexts::Of(const SourceEdge& edge) const {
  const FlowNode& node = nodes[edge.node];
  if (node.role == FlowRole::kSwitch) return {node.construct, edge.output};
  return OfControl(edge.node);
}

FlowContext FlowContexts::OfControl(int node) const {
  return nodes[node].role == FlowRole::kEnter ? FlowContext{nodes[node].construct}
                                              : nodes[node].context;
}

bool HasDataflowControl(const Body& body) {
  return std::any_of(body.nodes.begin(), body.nodes.end(), [](const BodyNode& node) {
    return RoleByName(node.op) != FlowRole::kOrdinary;
  });
}

absl::StatusOr<FlowContexts> FindContexts(const Body& body) { return ContextFinder(body).Run(); }

absl::Status IrregularFlow(const BodyNode& node, std::string_view reason) {
  return Unsupported("the TensorFlow 1 control flow at ", ToString(node),
                     " cannot be rebuilt, because the node ", reason,
                     ". Export it with tf.compat.v1.enable_control_flow_v2()");
}

}  // namespace flatlite
