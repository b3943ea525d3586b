// LiteRT, and TensorFlow Lite before it: with XNNPACK, the default, and without.
#pragma once

#include "targets/target.h"

namespace flatlite {

const Target& LiteRtTarget();

}  // namespace flatlite
