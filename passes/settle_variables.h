// Some variables hold no state: each call writes them before it reads them, as the recurrent layers
// of models that came from ONNX do with their weights.
#pragma once

#include "absl/status/status.h"
#include "graph/model.h"

namespace flatlite {

// Replaces each read whose value is known by that value, drops the variables that nothing reads any
// more, and simplifies what that changed.
absl::Status SettleVariables(Model& model);

// Turns variables into constants if they are only ever assigned their own value, as Keras on JAX
// does with a batch norm's statistics.
void FreezeUnchangedVariables(Model& model);

}  // namespace flatlite
