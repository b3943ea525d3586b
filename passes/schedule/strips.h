// A run of layers on images, computed a few rows at a time. Each strip computes again the rows that
// it shares with its neighbours, with the same kernels and scales, so the result is the same to
// the bit.
#pragma once

#include <span>

#include "absl/status/status.h"
#include "graph/model.h"

namespace flatlite {

// Whether each row of its result follows from a range of rows of its operands.
bool WorksByRows(const Node& node);

// Whether, of these consecutive nodes, only the last has a result that other nodes read.
bool HasOneResult(std::span<Node* const> run);

// For a run that passes both tests. `ends` has the row at which each strip ends, rising.
absl::Status ComputeInStrips(Function& function, std::span<Node* const> run, const Ints& ends);

}  // namespace flatlite
