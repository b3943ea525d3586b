#pragma once

#include "absl/status/status.h"
#include "graph/model.h"

namespace flatlite {

// Checks that values are defined before their uses, that types agree with inference, that
// quantization parameters fit their tensors, and that calls fit their callees, without recursion.
absl::Status Verify(const Model& model);

// Whether the operand may be int4. No other kernel knows that two elements share a byte.
bool TakesAsInt4(const Use& use);

}  // namespace flatlite
