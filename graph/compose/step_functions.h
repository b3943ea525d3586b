// Where the last bit of a float matters: ahead of a floor, a comparison or the like.
#pragma once

#include "graph/model.h"

namespace flatlite {

// Whether the value may reach such a step by arithmetic that can be exact. An exponential or a
// layer of trained weights ends the way, since no two runtimes agree on its last bit.
bool FeedsStepFunction(const Value* value);

// Whether a constant has so few digits that sums of products with it can be exact, as with ones,
// small integers or eighths. Trained weights do not. Reads the constant.
bool HasRoundNumbers(const Value* weights);

}  // namespace flatlite
