#pragma once

#include "targets/target.h"

namespace flatlite::litert {

// The fast kernels that LiteRT uses on a CPU by default.
Target Xnnpack();

}  // namespace flatlite::litert
