// Copies a body into a source function, with each call replaced by its callee's nodes, afresh.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "absl/status/statusor.h"
#include "converter/tensorflow/inliner/callees.h"
#include "converter/tensorflow/inliner/emitter.h"
#include "converter/tensorflow/reader/meta_graph.h"

namespace flatlite {

// Sees each node outside branches and loops once it is expanded, and may replace its outputs.
using NodeVisitor = std::function<absl::Status(const BodyNode& node, Wires& outputs, Emitter& out)>;

class Expander {
 public:
  explicit Expander(MetaGraph& meta) : meta_(meta), callees_(meta.library()) {}

  // Makes a function of a part of the main graph, and returns its index. Two nodes run either
  // the same list of functions, which happens only to nested branches, or none in common.
  absl::StatusOr<int> Expand(const std::string& name, const Boundary& boundary,
                             const NodeVisitor& visitor = nullptr);

  // Takes the functions that have been made. The resources stay, and keep their numbers.
  std::vector<SourceFunction> TakeFunctions();
  const std::vector<Resource>& resources() const { return resources_; }

 private:
  // Where a body is being expanded.
  struct Scope {
    Emitter& out;
    const NodeVisitor* visitor = nullptr;
    OriginPtr caller;  // Null in the main graph.
    std::string prefix;
    std::string composite;
  };

  // What a branch or loop runs.
  struct Expansion {
    std::vector<int> functions;
    bool has_effects = false;
    Wires resources;  // The outputs that are one resource however the node runs.
  };
  struct Copies {
    int count = 0;
    Expansion last;
  };
  // A node, the resources among its operands, and the composite that it lies in.
  using Usage = std::tuple<const BodyNode*, std::vector<std::pair<int, bool>>, std::string>;

  static Scope ScopeOfCallee(const BodyNode& node, const Body& callee, const OriginPtr& origin,
                             const Scope& scope, Emitter& out);

  absl::StatusOr<Wires> ExpandBody(const Body& body, const Wires& arguments, const Scope& scope);
  absl::StatusOr<Wires> ExpandNode(const BodyNode& node, const Wires& inputs, const Scope& scope);
  absl::StatusOr<Wires> ExpandCall(const BodyNode& node, const Wires& inputs, const Scope& scope);
  absl::StatusOr<Wires> ExpandControlFlow(const BodyNode& node, Wires inputs, const Scope& scope);
  absl::StatusOr<Expansion> ExpandOrShare(const BodyNode& node, const Wires& operands,
                                          const Scope& scope);
  absl::StatusOr<Expansion> ExpandCallees(const BodyNode& node, const Wires& operands,
                                          const Scope& scope);
  absl::Status ExpandComputations(const BodyNode& node, const Scope& scope);
  Wire Declare(const BodyNode& node, const Scope& scope);

  MetaGraph& meta_;
  Callees callees_;
  std::deque<SourceFunction> functions_;  // Emitters refer into it.
  std::vector<Resource> resources_;
  std::map<std::string, int> resources_by_key_;
  std::map<Usage, Copies> nested_branches_;
  int64_t node_count_ = 0;
};

}  // namespace flatlite
