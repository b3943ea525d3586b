// Each signature is calibrated separately, so no sample shows what another one leaves in a
// variable.
#pragma once

#include "graph/model.h"
#include "quantization/measure/statistics.h"

namespace flatlite::quantization {

// Sets `needs_float` on all that a signature computes from a variable which another one fills.
// Setting a variable to a constant, as a reset does, is not filling it.
void MarkReadersOfUnseenState(const Model& model, Statistics& statistics);

}  // namespace flatlite::quantization
