#pragma once

#include "targets/target.h"

namespace flatlite {

// TFLite Micro beside an Ethos-U55 or U65, for which Arm's Vela compiles what it can of the file.
const Target& EthosUTarget();

}  // namespace flatlite
