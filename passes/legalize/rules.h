// The rules of Legalize. Each rewrites a node that the target cannot run as it stands, into nodes
// that may need rewriting in their turn. None sees a quantized node.
#pragma once

#include "graph/rewriter.h"
#include "passes/passes.h"

namespace flatlite {

// operand_types.cc
void NarrowIndices(const Node& node, Target target, Patch& patch);
void SubstituteType(const Node& node, Target target, Patch& patch);

// spell_arithmetic.cc and spell_movement.cc: what has no kernel, from what has.
void SpellOutArithmetic(const Node& node, Target target, Patch& patch);
void SpellOutMovement(const Node& node, Target target, Patch& patch);

// fake_quant.cc
void SpellOutFakeQuant(const Node& node, const ops::FakeQuant& op, Patch& b);

// slices.cc
void MakeSlicePlain(const Node& node, Target target, Patch& patch);

// ranks.cc
void LowerRank(const Node& node, Target target, Patch& patch);

// quirks.cc: operands and attributes that a kernel refuses or gets wrong.
void AvoidQuirks(const Node& node, Target target, Patch& patch);

}  // namespace flatlite
