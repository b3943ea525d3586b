#pragma once

#include <cstdint>

#include "graph/model.h"

namespace flatlite::testing {

// A float model of a few dozen nodes, thick with the patterns that rules look for and with their
// near misses: awkward broadcasts, unit axes, high ranks and second users.
Model RandomGraph(uint32_t seed, bool unknown_sizes);

}  // namespace flatlite::testing
