// Finds, by rule, the operators whose rounding would do far more harm than rounding usually does.
#pragma once

#include "graph/model.h"
#include "quantization/measure/statistics.h"

namespace flatlite::quantization {

// Sets `needs_float` where a kernel's fixed levels do not fit the samples, ahead of what magnifies
// rounding or decides by less than a step, and where an input's unlike channels are evened out.
// Runs before the ranges are bounded.
void MarkFragileNodes(const Model& model, DType activations, Statistics& statistics);

}  // namespace flatlite::quantization
