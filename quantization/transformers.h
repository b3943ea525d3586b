// What int8 means for a large transformer. XNNPACK has no integer softmax or normalization, so all
// integers would cut every layer into pieces, and a pretrained model's outliers would ruin them
// too. Hybrid products do the same multiplications in int8, and leave the model whole.
#pragma once

#include "absl/status/status.h"
#include "quantization/plan/plan.h"
#include "quantization/quantize.h"

namespace flatlite::quantization {

bool RunsBestAsHybrid(const Model& model, const Policy& policy);

// As the mode `dynamic` does, but that it lists what computes in float.
absl::Status QuantizeAsHybrid(Model& model, const Policy& policy, ConvertOptions options,
                              const QuantizeSamples& samples, Monitor& monitor,
                              QuantizationReport& report);

}  // namespace flatlite::quantization
