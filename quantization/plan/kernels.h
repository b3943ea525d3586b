// What kind of work a node does, as the planning of integer kernels sees it.
#pragma once

#include "graph/model.h"

namespace flatlite::quantization {

// The operator's trait, or kNone where its weights or bias could not be quantized to this type.
Scale IntegerScale(const Node& node, DType dtype);

// Whether each element of its results is an element of an operand, or zero.
bool PicksElements(const Node& node);

// Whether it only rearranges, joins or cuts, which loses nothing in any element type.
bool MovesData(const Node& node);
bool CutsData(const Node& node);

// Whether it passes float tensors on without computing: a call, a variable or a conversion.
bool OnlyCarriesData(const Node& node);

}  // namespace flatlite::quantization
