#pragma once

#include "absl/status/status.h"
#include "graph/model.h"

namespace flatlite {

// Rebuilds every index tensor whose elements are known as symbols, reading each symbol from the
// first tensor that has it, usually an input. The function's shape arithmetic then reduces to a few
// repeated nodes, which MergeCommonSubexpressions merges.
absl::Status RebuildShapeArithmetic(Function& function);

}  // namespace flatlite
