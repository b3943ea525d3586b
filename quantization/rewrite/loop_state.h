// Loops that carry integers from step to step, where they would carry floats.
#pragma once

#include "absl/status/status.h"
#include "graph/model.h"
#include "quantization/measure/statistics.h"

namespace flatlite::quantization {

// Gives each state one range as a step gets it and as it leaves it, and so one scale.
void ShareRangesOfState(const Model& model, Statistics& statistics);

// For a model on integers. A state that each step only quantizes is kept in that form.
absl::Status CarryStateAsIntegers(Model& model);

}  // namespace flatlite::quantization
