// Finds values whose last bit matters, because they feed a step function such as a floor or a
// comparison.
#pragma once

#include "graph/model.h"

namespace flatlite {

// Whether the value may reach a step function through arithmetic that can be exact. The search
// stops at an exponential or a layer of trained weights, since no two runtimes agree on the last
// bit of those.
bool FeedsStepFunction(const Value* value);

// Whether a constant has so few digits that sums of products with it can be exact, as with ones,
// small integers or eighths. Trained weights do not. Reads the constant.
bool HasRoundNumbers(const Value* weights);

}  // namespace flatlite
