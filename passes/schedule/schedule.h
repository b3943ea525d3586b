// When things are computed, which decides how much memory a run needs. No number changes.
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

// What strips may add to a model's multiplications.
inline constexpr double kMostAddedMultiplications = 0.15;

// Computes the largest layers in strips of rows, until the arena has at most `limit` bytes. Leaves
// the model as it is, and gives nothing, if it fits already or cannot be made to.
absl::StatusOr<std::optional<ArenaFitting>> FitIntoArena(Model& model, const MemoryModel& memory,
                                                         uint64_t limit);

// A gate that the quantizer split off lives beside its layer's result. Gives the arena that would
// do without such pairs, if they are what fills it.
std::optional<uint64_t> ArenaWithoutGates(const Model& model, const MemoryModel& memory);

}  // namespace flatlite
