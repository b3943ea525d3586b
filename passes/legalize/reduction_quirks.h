// Reductions that a kernel refuses, or silently gets wrong.
#pragma once

#include "graph/builder.h"
#include "graph/ops/reduction.h"

namespace flatlite {

// The node's result by other means, or null if it is right as it is.
Value* AvoidReductionQuirks(Builder& b, const Node& node, const ops::Reduce& op);

}  // namespace flatlite
