// Loops that carry integers from step to step, where they would carry floats.
#pragma once

#include "absl/status/status.h"
#include "graph/model.h"
#include "quantization/measure/statistics.h"

namespace flatlite::quantization {

// Gives each state the same range, and so the same scale, at the start and the end of a step.
void ShareRangesOfState(const Model& model, Statistics& statistics);

// For a model on integers. A state that each step only quantizes is kept in that form.
absl::Status CarryStateAsIntegers(Model& model);

}  // namespace flatlite::quantization
