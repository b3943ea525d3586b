#include "converter/tensorflow/inliner/callees.h"

#include <algorithm>
#include <utility>

#include "converter/tensorflow/inliner/v1_control_flow.h"
#include "support/limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

absl::StatusOr<Body> ScheduleAndStructure(const Body& body, const Boundary& boundary) {
  FL_ASSIGN_OR_RETURN(Body scheduled, Schedule(body, boundary));
  return StructureControlFlow(std::move(scheduled));
}

absl::Status CheckCallees(const BodyNode& node, const std::vector<const Body*>& callees) {
  const bool chooses = node.op == "If" || node.op == "Case";
  const int64_t argument_count = std::ssize(node.inputs) - (chooses ? 1 : 0);
  FL_REQUIRE(node.op != "While" || argument_count == node.output_count, ToString(node), " has ",
             Counted(argument_count, "input"), " but ", Counted(node.output_count, "output"));
  for (size_t i = 0; i < callees.size(); ++i) {
    const Body& callee = *callees[i];
    const int result_count = node.op == "While" && i == 0 ? 1 : node.output_count;
    FL_REQUIRE(
        callee.parameter_count == argument_count && std::ssize(callee.results) == result_count,
        ToString(node), " passes ", Counted(argument_count, "argument"), " and expects ",
        Counted(result_count, "result"), ", but function ", Quoted(callee.name), " has ",
        callee.parameter_count, " and ", callee.results.size());
  }
  return absl::OkStatus();
}

absl::Status CallsTooDeep() {
  return Unsupported("calls, branches and loops are nested past the limit of ", limits::kCallDepth);
}

}  // namespace

absl::Status TooManyInlinedNodes() {
  return Unsupported("with its calls inlined, the model would be past the limit of ",
                     limits::kNodes, " nodes");
}

int64_t NodesCountedFor(const BodyNode& node) {
  constexpr int kEdgesInANode = 32;
  return 1 + (std::ssize(node.inputs) + node.output_count) / kEdgesInANode;
}

absl::StatusOr<Body> Callees::Prepare(const Body& graph, const Boundary& boundary) {
  FL_ASSIGN_OR_RETURN(Body body, ScheduleAndStructure(graph, boundary));
  FL_ASSIGN_OR_RETURN(const Size size, Measure(body, 0));
  node_count_ += size.nodes;
  if (node_count_ > limits::kNodes) return TooManyInlinedNodes();
  return body;
}

std::vector<const Body*> Callees::Of(const BodyNode& node) const {
  std::vector<const Body*> bodies;
  for (const std::string& name : node.callees) bodies.push_back(&functions_.at(name).body);
  for (const auto& region : node.regions) bodies.push_back(region.get());
  return bodies;
}

absl::StatusOr<Callees::Size> Callees::PrepareFunction(const std::string& name, int depth) {
  if (const auto known = functions_.find(name); known != functions_.end()) {
    if (const std::optional<Size>& size = known->second.size) return *size;
    return Unsupported("function ", Quoted(name),
                       " is recursive, so it cannot be inlined. Write it as a loop");
  }
  FL_ASSIGN_OR_RETURN(const Body stored, library_.DecodeFunction(name));
  if (!stored.stands_in_for.empty()) {
    return Unsupported("function ", Quoted(name), " only stands in for the custom operator ",
                       stored.stands_in_for, ". Take its inputs as outputs, with --cut-output");
  }
  Function& function = functions_[name];
  FL_ASSIGN_OR_RETURN(function.body, ScheduleAndStructure(stored, BoundaryOf(stored)));
  FL_ASSIGN_OR_RETURN(const Size size, Measure(function.body, depth));
  function.size = size;
  return size;
}

absl::StatusOr<Callees::Size> Callees::Measure(const Body& body, int depth) {
  if (depth > limits::kCallDepth) return CallsTooDeep();
  Size total;
  for (const BodyNode& node : body.nodes) {
    const auto add_callee = [&](const Size& size) {
      const bool is_call = node.op == "PartitionedCall";
      // Branches that may be shared are counted later, by the expander.
      if (is_call || node.op == "While" || !size.has_control_flow) total.nodes += size.nodes;
      total.depth = std::max(total.depth, size.depth + 1);
      total.has_control_flow |= !is_call || size.has_control_flow;
    };
    total.nodes += NodesCountedFor(node);
    for (const auto* names : {&node.callees, &node.computations}) {
      for (const std::string& name : *names) {
        FL_ASSIGN_OR_RETURN(const Size size, PrepareFunction(name, depth + 1));
        add_callee(size);
      }
    }
    for (const auto& region : node.regions) {
      FL_ASSIGN_OR_RETURN(const Size size, Measure(*region, depth + 1));
      add_callee(size);
    }
    FL_RETURN_IF_ERROR(CheckCallees(node, Of(node)));
    if (total.nodes > limits::kNodes) return TooManyInlinedNodes();
  }
  if (depth + total.depth > limits::kCallDepth) return CallsTooDeep();
  return total;
}

}  // namespace flatlite
