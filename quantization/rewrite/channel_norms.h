// A normalization by channel, such as an instance norm, gives the same result whatever each channel
// was multiplied by. Small channels before it can therefore be scaled up at no cost.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/model.h"
#include "quantization/measure/statistics.h"

namespace flatlite::quantization {

// Whether some channel spans so little of the tensor's range that it would keep few levels.
bool HasUnlikeChannels(const ValueStatistics& seen);

// The nodes from `x` to where per-channel factors on it cancel out. Empty if they never do.
std::vector<Node*> NormalizationOf(const Value& x);

// Scales up the small channels of each layer that only such a normalization reads, and its epsilon
// with them. Returns how many layers it changed; the statistics are then out of date.
int64_t BalanceNormalizedChannels(Model& model, const Statistics& statistics);

}  // namespace flatlite::quantization
