#pragma once

#include "targets/target.h"

namespace flatlite::gpu {

// What LiteRT's GPU accelerator takes. It compiles an unknown size as the file declares it.
const Target& Accelerator();

}  // namespace flatlite::gpu
