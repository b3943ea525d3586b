// C++ leaves open in which order the operands of `Exp(a) + Exp(b)` are computed, so compilers add
// a formula's nodes in different orders. These functions give such nodes one order, and the file
// the same bytes: operands from left to right, each just before its first reader. Nodes with
// effects keep their order, so no expression may add two of those.
#pragma once

#include "graph/model.h"

namespace flatlite {

// For the nodes between `previous`, which is null at the start, and `next`. Erases the dead ones.
void OrderNewNodes(Function& function, const Node* previous, Node& next, const Values& results);

// For each stretch of nodes with one origin. The stretches stay in their order.
void OrderWithinOrigins(Function& function);

}  // namespace flatlite
