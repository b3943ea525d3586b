// The final measure of a quantized model against its float source, and the words for a poor one.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "quantization/measure/calibration.h"
#include "quantization/repair/repair.h"
#include "reports/comparison/compare.h"

namespace flatlite::quantization {

// On all of a signature's validation samples, or else on those that are kept for checking.
absl::StatusOr<Comparison> Assess(const Model& real, const Model& quantized,
                                  const Calibration& calibration,
                                  const SamplesBySignature& validation, CompareOptions how,
                                  Monitor& monitor);

// Whether the mode spends all of --max-size, which leaves a repair nothing.
inline bool FillsASize(const ConvertOptions& options) {
  return options.quantize == QuantizeMode::kInt4 && options.max_size;
}

// The least SQNR that is accepted.
double BarOf(const ConvertOptions& options);

// For a result that misses its bar, and that `repair` did not mend.
Shortfall ShortfallOf(const Comparison& accuracy, const RepairOutcome& repair,
                      const ConvertOptions& options);

}  // namespace flatlite::quantization
