// The modes that need no samples: they shrink constants, and leave activations in float.
#pragma once

#include "absl/status/status.h"
#include "graph/model.h"
#include "quantization/modes.h"
#include "quantization/plan/plan.h"
#include "quantization/rewrite/balancing.h"

namespace flatlite::quantization {

// Whether the mode would shrink one of the node's constants, unless a rule or a guard spares it.
bool HasShrinkableConstant(const Node& node, QuantizeMode mode);

// For kFloat16, kWeights and kDynamic, at the nodes for which `applies` holds. Given the `means` of
// the layers' inputs, it corrects their biases for the rounding.
absl::Status ShrinkWeights(Model& model, QuantizeMode mode, const Policy& policy,
                           NodeFilter applies, const Statistics* means = nullptr);

// Undoes kFloat16, so that such a file can be quantized further.
void WidenHalfConstants(Model& model);

}  // namespace flatlite::quantization
