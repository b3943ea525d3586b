// The modes that need no samples: they shrink constants, and leave activations in float.
#pragma once

#include "absl/status/status.h"
#include "graph/model.h"
#include "quantization/options.h"

namespace flatlite::quantization {

// For kFloat16, kWeights and kDynamic.
absl::Status ShrinkWeights(Model& model, const QuantizeOptions& options);

// Undoes kFloat16, so that such a file can be quantized further.
void WidenHalfConstants(Model& model);

}  // namespace flatlite::quantization
