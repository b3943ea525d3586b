// Walks the integer model layer by layer on all fitting samples at once, and corrects each layer
// for the inputs that the corrected layers before it really give.
#pragma once

#include "absl/status/status.h"
#include "quantization/measure/calibration.h"
#include "quantization/plan/plan.h"
#include "quantization/plan/weights.h"
#include "quantization/tune/clipping.h"

namespace flatlite::quantization {

struct FittingOptions {
  bool refit_weights = false;
  // Of the float model. If given, means are matched behind rectifiers too.
  const Statistics* statistics = nullptr;
  ValueTable<LevelCounts>* levels = nullptr;  // Counts the int8 results, if given.
  const SharedWeights* shared = nullptr;
  int threads = 1;
};

// `quantized` is `real` with the plan applied; only its weights and biases change. What depends on
// a branch, a loop or state keeps the plan's biases.
absl::Status FitLayers(const Model& real, const Plan& plan, const KeptSamples& samples,
                       const FittingOptions& options, Model& quantized);

}  // namespace flatlite::quantization
