// Finds the conditionals and loops of TensorFlow 1, which are spelled with Switch, Merge, Enter,
// Exit and NextIteration nodes among the others.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "converter/tensorflow/reader/body.h"

namespace flatlite {

enum class FlowRole : uint8_t {
  kOrdinary,
  kSwitch,
  kMerge,
  kEnter,
  kLoopMerge,
  kLoopCondition,
  kLoopSwitch,
  kNextIteration,
  kExit,
};

// Where a node runs: in one branch of a conditional, in a loop, or at the top.
struct FlowContext {
  static constexpr int kTop = -1;

  int construct = kTop;
  int branch = 0;
};

// A conditional or a loop.
struct FlowConstruct {
  std::string op;  // What it becomes: "If", "Case" or "While".
  FlowContext parent;
  int depth = 1;
  int branch_count = 1;
  int first_node = 0;  // A Switch or an Enter of it.
};

struct FlowNode {
  FlowRole role = FlowRole::kOrdinary;
  // For a Switch or an Enter, that of its inputs. For a Merge or an Exit, that of its output.
  FlowContext context;
  int construct = FlowContext::kTop;  // The conditional or loop that the node is part of.
};

struct FlowContexts {
  std::vector<FlowNode> nodes;
  std::vector<FlowConstruct> constructs;  // Some may go unmentioned by any node.

  FlowContext Of(const SourceEdge& edge) const;
  // The context of the control edges that leave a node.
  FlowContext OfControl(int node) const;
  int DepthOf(const FlowContext& context) const {
    return context.construct == FlowContext::kTop ? 0 : constructs[context.construct].depth;
  }
};

bool HasDataflowControl(const Body& body);

// The body must be scheduled.
absl::StatusOr<FlowContexts> FindContexts(const Body& body);

// The refusal of a node that tf.cond and tf.while_loop would not have made.
absl::Status IrregularFlow(const BodyNode& node, std::string_view reason);

}  // namespace flatlite
