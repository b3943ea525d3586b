// Narrows a value's range to what its consumers can distinguish: before a ReLU6, a saturating
// function, a max pool or a softmax, all numbers past some point act alike. This also keeps masks
// and padding from setting a scale.
#pragma once

#include "graph/model.h"
#include "quantization/measure/statistics.h"

namespace flatlite::quantization {

// Records the range that each value's consumers need, and clamps its measured ranges to that.
void BoundByConsumers(const Model& model, DType activations, Statistics& statistics);

}  // namespace flatlite::quantization
