// LiteRT lets a reshape share its input's buffer, and some operators write their result over an
// operand that has no other reader. Of a chain of values in one buffer it counts the readers of
// only the first and the last, and so overwrites one in the middle that is still needed.
#pragma once

#include "absl/status/status.h"
#include "graph/model.h"

namespace flatlite {

// Gives each such writer a copy. It must see the graph as it is written, so it runs last.
absl::Status SeparateSharedBuffers(Model& model);

}  // namespace flatlite
