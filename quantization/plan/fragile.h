// Finds, by rule, the operators whose rounding would do far more harm than rounding usually does.
#pragma once

#include "graph/model.h"
#include "quantization/measure/statistics.h"

namespace flatlite::quantization {

// Sets `needs_float` where a kernel's fixed output scale does not fit the samples, before operators
// that magnify rounding errors or choose between scores less than a step apart, and where input
// channels of very different ranges are normalized. Runs before BoundByConsumers.
void MarkFragileNodes(const Model& model, DType activations, Statistics& statistics);

}  // namespace flatlite::quantization
