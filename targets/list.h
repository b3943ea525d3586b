// The targets that users can choose. Each is defined in the folder of its name.
#pragma once

#include "flatlite/converter.h"
#include "targets/target.h"

namespace flatlite {

const Target& TargetFor(ConvertOptions::Target choice);

}  // namespace flatlite
