// Tidies how loops, unrolled or not, read and write the rows of their sequences.
#pragma once

#include <span>

#include "graph/rewriter.h"

namespace flatlite {

std::span<const Rule> RowRules();

// Many gathers of single, constant rows of one tensor are one Unpack.
absl::Status UnpackGatheredRows(Function& function);

}  // namespace flatlite
