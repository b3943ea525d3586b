// Replaces float operators that lack a good integer kernel with equivalents that have one.
#pragma once

#include "absl/status/status.h"
#include "graph/builder.h"
#include "graph/model.h"
#include "quantization/layer.h"
#include "targets/target.h"

namespace flatlite::quantization {

// Runs before calibration, so that what is measured is what gets written. Also gives each layer a
// bias that can be corrected.
absl::Status SubstituteForIntegers(Model& model, DType activations, const Target& target);

Values InputsWithZeroBias(const Weighted& layer, Builder& builder);

}  // namespace flatlite::quantization
