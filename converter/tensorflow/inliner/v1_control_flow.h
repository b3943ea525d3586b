#pragma once

#include "absl/status/statusor.h"
#include "converter/tensorflow/reader/body.h"

namespace flatlite {

// Rebuilds TensorFlow 1's conditionals and loops as If, Case and While nodes with regions. The body
// must be scheduled, and so is the result.
absl::StatusOr<Body> StructureControlFlow(Body body);

}  // namespace flatlite
