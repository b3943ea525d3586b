// The bodies that calls, branches and loops run, each made ready once and measured before anything
// is expanded.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "converter/tensorflow/inliner/schedule.h"
#include "converter/tensorflow/reader/library.h"

namespace flatlite {

absl::Status TooManyInlinedNodes();

// How many nodes it counts as, against the limits. One with very many edges counts as several.
int64_t NodesCountedFor(const BodyNode& node);

class Callees {
 public:
  explicit Callees(Library& library) : library_(library) {}

  // Schedules and structures a part of the main graph, and every function that it reaches. Refuses
  // recursion, and parts that together would expand past the limits, even with branches shared.
  absl::StatusOr<Body> Prepare(const Body& graph, const Boundary& boundary);

  // For a node of a prepared body. Their numbers of parameters and results fit the node.
  std::vector<const Body*> Of(const BodyNode& node) const;
  // For one of such a node's computations.
  const Body& Named(const std::string& name) const { return functions_.at(name).body; }

 private:
  struct Size {
    int64_t nodes = 0;
    int depth = 0;
    bool has_control_flow = false;
  };
  struct Function {
    Body body;
    std::optional<Size> size;  // Empty while the functions that it calls are being prepared.
  };

  absl::StatusOr<Size> PrepareFunction(const std::string& name, int depth);
  absl::StatusOr<Size> Measure(const Body& body, int depth);

  Library& library_;
  std::map<std::string, Function> functions_;
  int64_t node_count_ = 0;
};

}  // namespace flatlite
