// Measures a quantized model against its float source, and says so if the result is poor.
#pragma once

#include <string>
#include <vector>

#include "quantization/measure/calibration.h"

namespace flatlite::quantization {

struct Assessment {
  Comparison comparison;
  std::vector<std::string> complaints;  // One for each signature whose result is poor.
};

absl::StatusOr<Assessment> Assess(const Model& real, const Model& quantized,
                                  const Calibration& calibration, const QuantizeOptions& options,
                                  Monitor& monitor);

}  // namespace flatlite::quantization
