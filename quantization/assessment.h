// Measures the finished quantized model against its float source, and explains a poor result.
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

// Whether the mode uses up all of --max-size, which leaves no room for a repair.
inline bool FillsASize(const ConvertOptions& options) {
  return options.quantize == QuantizeMode::kInt4 && options.max_size;
}

// The least SQNR that is accepted.
double BarOf(const ConvertOptions& options);

// Explains a result that is below the least accepted SQNR, and that `repair` did not fix.
Shortfall ShortfallOf(const Comparison& accuracy, const RepairOutcome& repair,
                      const ConvertOptions& options);

}  // namespace flatlite::quantization
