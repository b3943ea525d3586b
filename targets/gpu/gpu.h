#pragma once

#include "targets/target.h"

namespace flatlite {

// LiteRT with its GPU accelerator, which leaves what it declines to the CPU.
const Target& GpuTarget();

}  // namespace flatlite
