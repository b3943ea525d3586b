// Models that arrive quantized mark their tensors: with FakeQuant, with a Quantize that a
// Dequantize undoes, or by keeping weights as integers behind a Dequantize.
#pragma once

#include "absl/status/status.h"
#include "quantization/plan/plan.h"

namespace flatlite::quantization {

bool HasMarkers(const Model& model);
bool HasActivationMarkers(const Model& model);

// Leaves only pairs of Quantize and Dequantize, on activations. Marked weights become float
// constants whose integers `carried` remembers; a FakeQuant that int8 cannot hold becomes
// arithmetic.
absl::Status NormalizeMarkers(Model& model, CarriedConstants& carried);

// The ranges that the markers alone imply. With `exact`, only of values that can be held as
// integers without any rounding that the model does not ask for.
Statistics RangesFromMarkers(const Model& model, const CarriedConstants& carried, bool exact);

}  // namespace flatlite::quantization
