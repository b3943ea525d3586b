// Finds, without samples, the operators whose constants must keep all their digits.
#pragma once

#include <set>
#include <vector>

#include "graph/model.h"

namespace flatlite::quantization {

// Indexed by the id of each node's first result. Marks preprocessing whose errors a logarithm, a
// sine or a decision would magnify, and nodes that subtract a large mean from an input.
std::vector<bool> FindDelicateNodes(const Function& function);

// The bodies of loops whose condition compares real numbers, and the functions that they call.
// Rounding that varies from step to step may keep such a loop from converging.
std::set<const Function*> BodiesThatRunToATolerance(const Model& model);

}  // namespace flatlite::quantization
