// Works out the arena that TFLite Micro's interpreter needs, by following how it allocates.
#pragma once

#include <cstdint>

#include "graph/model.h"
#include "runtime/interpreter.h"

namespace flatlite {

struct MicroArena {
  // Enough for its reference kernels with 64-bit pointers, and so with 32-bit ones.
  uint64_t bytes = 0;
  // The part that holds tensors. A kernel's scratch block has no value.
  MemoryPlan tensors;
};

// For a model that is legal for TFLite Micro, and so has no unknown size.
MicroArena PlanMicroArena(const Model& model);

}  // namespace flatlite
