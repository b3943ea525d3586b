#pragma once

#include <cstdint>

#include "graph/model.h"

namespace flatlite {

// The arena to give TFLite Micro's interpreter for a model whose shapes are all known: the tensors,
// and what it keeps there about each tensor and operator.
uint64_t EstimateMicroArena(const Model& model);

}  // namespace flatlite
