// Quantizing where there are samples: measure, search, repair, and measure again.
#pragma once

#include "absl/status/status.h"
#include "quantization/plan/plan.h"
#include "quantization/quantize.h"

namespace flatlite::quantization {

absl::Status QuantizeOnSamples(Model& model, const Policy& policy, const ConvertOptions& options,
                               const QuantizeSamples& samples, Monitor& monitor,
                               QuantizationReport& report);

// Only measures, for a model that carried its own parameters.
absl::Status Validate(const Model& real, const Model& quantized, const ConvertOptions& options,
                      const SamplesBySignature& validation, Monitor& monitor,
                      QuantizationReport& report);

}  // namespace flatlite::quantization
