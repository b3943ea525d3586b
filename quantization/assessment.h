// Measures a quantized model against its float source, and says so if the result is poor.
#pragma once

#include "quantization/measure/calibration.h"

namespace flatlite::quantization {

absl::StatusOr<Comparison> Assess(const Model& real, const Model& quantized,
                                  const Calibration& calibration, const QuantizeOptions& options,
                                  Monitor& monitor);

}  // namespace flatlite::quantization
