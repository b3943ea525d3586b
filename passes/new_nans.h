#pragma once

#include <span>

#include "graph/model.h"

namespace flatlite {

// x86 gives 0 / 0 a sign and Arm does not. This gives the same bits to each NaN that a node has
// made of its constant operands. One that it only passes on may be an integer's bits, and stays.
void UnifyNewNans(const Node& node, std::span<Tensor> results);

}  // namespace flatlite
