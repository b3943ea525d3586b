// Lets consumers bound a range: ahead of a ReLU6, a saturating function, a max pool or a softmax,
// numbers past some point all act alike. This also keeps masks and padding from setting a scale.
#pragma once

#include "graph/model.h"
#include "quantization/measure/statistics.h"

namespace flatlite::quantization {

// Sets what is needed of each value, and clamps its ranges to that.
void BoundByConsumers(const Model& model, DType activations, Statistics& statistics);

}  // namespace flatlite::quantization
