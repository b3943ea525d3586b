// Copies a body into a source function, with each call replaced by its callee's nodes, afresh.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "converter/inliner/callees.h"
#include "converter/inliner/emitter.h"
#include "converter/reader/meta_graph.h"

namespace flatlite {

// Sees each node outside branches and loops once it is expanded, and may replace its outputs.
using NodeVisitor = std::function<absl::Status(const BodyNode& node, Wires& outputs, Emitter& out)>;

class Expander {
 public:
  explicit Expander(MetaGraph& meta) : meta_(meta), callees_(meta.library()) {}

  // Makes a function of a part of the main graph, and returns its index. Every function that a
  // branch or loop runs comes after the function that holds it, and belongs to that node alone.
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

  absl::StatusOr<Wires> ExpandBody(const Body& body, const Wires& arguments, const Scope& scope);
  absl::StatusOr<Wires> ExpandNode(const BodyNode& node, const Wires& inputs, const Scope& scope);
  absl::StatusOr<Wires> ExpandCall(const BodyNode& node, const Wires& inputs, const Scope& scope);
  absl::StatusOr<Wires> ExpandControlFlow(const BodyNode& node, Wires inputs, const Scope& scope);
  Wire Declare(const BodyNode& node, const Scope& scope);

  MetaGraph& meta_;
  Callees callees_;
  std::deque<SourceFunction> functions_;  // Emitters refer into it.
  std::vector<Resource> resources_;
  std::map<std::string, int> resources_by_key_;
};

}  // namespace flatlite
