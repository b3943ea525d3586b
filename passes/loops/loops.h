// The passes over branches, loops and variables.
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "graph/model.h"
#include "support/monitor.h"

namespace flatlite {

// Which loops of known length are unrolled.
enum class Unrolling : uint8_t {
  kNone,
  kTiny,    // Only the smallest. Hoists no layer to run on all steps at once, as that takes memory.
  kModest,  // Those that stay of modest size. For modes that quantize activations.
  kAll,
};

// Folds branches on constants, removes needless work and state from loops or unrolls them, and
// simplifies what that changed. Costs next to nothing for a model without control flow.
absl::Status OptimizeControlFlow(Model& model, Unrolling unrolling, Monitor& monitor);

// Makes each variable the input "state_in_NAME" of the signatures that use it, and the output
// "state_out_NAME" of those that write it. If any starts from other values than zeros, the new
// signature "initial_state" gives them all. Runs before OptimizeControlFlow.
absl::Status TurnStateIntoIo(Model& model);

}  // namespace flatlite
