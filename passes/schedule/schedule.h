// Changes the order of computation to lower peak memory. Results stay exactly the same.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "flatlite/reports.h"
#include "graph/model.h"
#include "targets/target.h"

namespace flatlite {

// Reorders the nodes of the first signature, if that makes the arena smaller.
void OrderForLowestPeak(Model& model, const MemoryModel& memory);

// The largest fraction by which strips may increase a model's multiplications.
inline constexpr double kMostAddedMultiplications = 0.15;

// Computes the largest layers in strips of rows, until the arena has at most `limit` bytes. Leaves
// the model as it is, and gives nothing, if it fits already or cannot be made to.
absl::StatusOr<std::optional<ArenaFitting>> FitIntoArena(Model& model, const MemoryModel& memory,
                                                         uint64_t limit);

// When the quantizer splits an activation's gate off its layer, both tensors are alive at once. If
// such pairs cause the peak, returns the arena size without them.
std::optional<uint64_t> ArenaWithoutGates(const Model& model, const MemoryModel& memory);

}  // namespace flatlite
