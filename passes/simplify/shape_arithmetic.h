#pragma once

#include "absl/status/status.h"
#include "graph/model.h"

namespace flatlite {

// Computes every index tensor that inference knows as symbols afresh, from the first tensor that
// has each symbol: as a rule, an input. Shape arithmetic all over the function then comes down to a
// few nodes that MergeCommonSubexpressions makes one.
absl::Status RebuildShapeArithmetic(Function& function);

}  // namespace flatlite
