// The rules of Legalize. Each rewrites a node that the target cannot run as it stands, into nodes
// that may need rewriting in their turn. None sees a quantized node.
#pragma once

#include "graph/rewriter.h"
#include "targets/target.h"

namespace flatlite {

// operand_types.cc
void NarrowIndices(const Node& node, const Target& target, Patch& patch);
void SubstituteType(const Node& node, const Target& target, Patch& patch);

// compose_arithmetic.cc and compose_movement.cc: build operators that have no kernel from those
// that do.
void ComposeArithmetic(const Node& node, const Target& target, Patch& patch);
void ComposeMovement(const Node& node, const Target& target, Patch& patch);

// fake_quant.cc
void ComposeFakeQuant(const Node& node, const Target& target, Patch& b);

// slices.cc
void MakeSlicePlain(const Node& node, const Target& target, Patch& patch);

// ranks.cc
void LowerRank(const Node& node, const Target& target, Patch& patch);

}  // namespace flatlite
