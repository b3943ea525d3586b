// Other ways to write an activation that multiplies x by a gate of x.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "quantization/plan/plan.h"

namespace flatlite::quantization {

// No factor passes through a hard-swish or a swish. Computing the layer before it twice, once for x
// and once for the gate, lets equalization act on x, and gives the gate a tight range of its own.
// Splits up to `count` layers, those with the most uneven channels first, while the weights grow by
// a few percent at most. Returns how many.
absl::StatusOr<int64_t> SplitGates(Model& model, int64_t count, const Policy& policy,
                                   Statistics& statistics);

// As x * (relu6(x + 3) / 6), for a target whose own quantized kernel is slow or missing.
absl::Status ExpandHardSwish(Model& model, const Policy& policy, Statistics& statistics);

}  // namespace flatlite::quantization
