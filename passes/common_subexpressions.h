#pragma once

#include <cstdint>

#include "graph/model.h"

namespace flatlite {

// Makes one of equal constants, and of pure nodes that do the same to the same values. Large
// constants are equal only if they share their bytes. Returns how many nodes it removed.
int64_t MergeCommonSubexpressions(Function& function);

}  // namespace flatlite
