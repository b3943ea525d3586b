// Tidies how loops, unrolled or not, read and write the rows of their sequences.
#pragma once

#include <span>

#include "graph/rewriter.h"

namespace flatlite {

std::span<const Rule> RowRules();

// Replaces many gathers of single rows of one tensor, at constant indices, by one Unpack.
absl::Status UnpackGatheredRows(Function& function);

}  // namespace flatlite
