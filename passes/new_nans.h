#pragma once

#include <span>

#include "graph/model.h"

namespace flatlite {

// x86 gives 0 / 0 a sign and Arm does not. This gives the same bits to each NaN that a node has
// made of its constant operands. If an operand has a NaN, which may be an integer's bits, all stay.
void UnifyNewNans(const Node& node, std::span<Tensor> results);

}  // namespace flatlite
