// Finds, without samples, the operators whose constants must keep all their digits.
#pragma once

#include <set>
#include <vector>

#include "graph/model.h"

namespace flatlite::quantization {

// By the id of each node's first result. They are those of a front end that a logarithm, a sine or
// a decision magnifies, and those that take a large mean from an input.
std::vector<bool> FindDelicateNodes(const Function& function);

// The bodies of loops that stop on real numbers, and all that those call. Rounding that varies from
// step to step may keep such a loop from ever settling.
std::set<const Function*> BodiesThatRunToATolerance(const Model& model);

}  // namespace flatlite::quantization
