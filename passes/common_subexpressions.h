#pragma once

#include <cstdint>

#include "graph/model.h"

namespace flatlite {

// Merges equal constants, and pure nodes with the same operator and inputs. Large constants count
// as equal only if they share their bytes. Returns how many nodes it removed.
int64_t MergeCommonSubexpressions(Function& function);

}  // namespace flatlite
