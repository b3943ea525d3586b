// Keeps the nodes of a body that must run, in an order in which they can.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "converter/tensorflow/reader/body.h"

namespace flatlite {

// Where a part of a body begins and ends.
struct Boundary {
  std::vector<SourceEdge> feeds;  // Become the parameters.
  std::vector<SourceEdge> results;
  std::vector<int> control_results;
};

// A function's own.
Boundary BoundaryOf(const Body& body);

// Each node comes after those that it needs, except for the NextIteration that a Merge waits for.
// Where edges leave a choice, nodes stay in the order in which they were made.
absl::StatusOr<Body> Schedule(const Body& body, const Boundary& boundary);

bool IsNextIteration(const BodyNode& node);

// For messages: "'dense/MatMul' (MatMul)".
std::string ToString(const BodyNode& node);

}  // namespace flatlite
