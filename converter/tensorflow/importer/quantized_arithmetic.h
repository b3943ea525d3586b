// TensorFlow's quantizer spells int8 layers out in arithmetic: casts, integer products, rescaling,
// clipping and rounding. This finds the layers again.
#pragma once

#include "absl/status/status.h"
#include "graph/model.h"

namespace flatlite::importer {

// Produces float operators with int8 weights behind a Dequantize, between Quantize and Dequantize
// pairs. What it does not recognise stays as it is, and still computes the same.
absl::Status RecoverQuantization(Function& function);

}  // namespace flatlite::importer
