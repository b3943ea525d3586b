// A pretrained transformer keeps a few channels of its residual stream hundreds of times larger
// than the rest, which no one scale can hold. Its products still do well in integers if what lies
// between them is float, and each channel crosses the boundary with a factor of its own.
#pragma once

#include "absl/status/status.h"
#include "quantization/plan/plan.h"

namespace flatlite::quantization {

// Multiplies by a vector of ones wherever a layer meets other arithmetic, so that equalization can
// move outliers between there and the layer's weights.
absl::Status AddOutlierFactors(Model& model, Statistics& statistics);

// Removes those that equalization left at one.
void RemoveIdleFactors(Model& model);

}  // namespace flatlite::quantization
