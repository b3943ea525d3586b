// Finds, without samples, the operators whose constants must keep all their digits.
#pragma once

#include <vector>

#include "graph/model.h"

namespace flatlite::quantization {

// By the id of each node's first result. They are those of a front end that a logarithm, a sine or
// a decision magnifies, and those that take a large mean from an input.
std::vector<bool> FindDelicateNodes(const Function& function);

}  // namespace flatlite::quantization
