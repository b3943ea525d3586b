// Works out the arena that TFLite Micro's interpreter needs, by following how it allocates.
#pragma once

#include "targets/target.h"

namespace flatlite::micro {

// For a model that it runs, and so one of no unknown size. The bytes are enough for its reference
// kernels with 64-bit pointers, and so with 32-bit ones.
TargetArena PlanWholeArena(const Model& model);

ArenaDemand DemandOf(const Model& model);

}  // namespace flatlite::micro
