// How the mode int8 treats a large transformer. XNNPACK has no integer softmax or normalization, so
// a fully integer model would keep leaving the delegate, and a pretrained model's outliers would
// ruin its accuracy. Hybrid products do the same multiplications in int8, and keep the whole model
// on XNNPACK.
#pragma once

#include "absl/status/status.h"
#include "quantization/plan/plan.h"
#include "quantization/quantize.h"

namespace flatlite::quantization {

bool RunsBestAsHybrid(const Model& model, const Policy& policy);

// Like the mode `dynamic`, but also lists the operators that compute in float.
absl::Status QuantizeAsHybrid(Model& model, const Policy& policy, ConvertOptions options,
                              const QuantizeSamples& samples, Monitor& monitor,
                              QuantizationReport& report);

}  // namespace flatlite::quantization
