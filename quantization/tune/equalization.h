// One scale serves all the channels of an activation, so a weak channel keeps few levels.
// Equalization multiplies such a channel where it is made, and divides it again in the weights
// that read it. For a transformer, that moves the activations' outliers into the weights.
#pragma once

#include <cstdint>
#include <vector>

#include "quantization/plan/plan.h"

namespace flatlite::quantization {

// Changes the float model's constants, and the statistics with them. What the model computes stays
// the same, but that a raised channel meets a ReLU6's ceiling sooner, well above all that
// calibration saw. Returns the number of groups of activations that it rescaled.
int64_t Equalize(Model& model, const Policy& policy, Statistics& statistics);

// Multiplies each output channel of a layer with constant weights.
void MultiplyRows(Function& function, Node& layer, const std::vector<float>& factors);

// Marks a node whose result is no longer its layer's, but a multiple of it.
void MarkRescaled(Function& function, Node& node);

}  // namespace flatlite::quantization
