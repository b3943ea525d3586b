// TFLite Micro, with its reference kernels.
#pragma once

#include "targets/target.h"

namespace flatlite {

const Target& MicroTarget();

}  // namespace flatlite
