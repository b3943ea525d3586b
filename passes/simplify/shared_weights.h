#pragma once

#include "absl/status/status.h"
#include "graph/model.h"

namespace flatlite {

// Merges large constants that were derived differently from one source but are equal, as when a
// product undoes the transpose of a table.
void UniteEqualDescendants(Model& model);

// Runs `pass`, without letting it make different copies of a large weight that several nodes share.
//
// A single rule cannot detect this: two signatures that fold the same batch norm into the same
// filter still share one buffer in the file, and two that fold different ones do not. So the pass
// runs freely first. If that duplicated a weight, it runs again from the start with that weight
// marked as shared, which MayRewriteWeights respects.
absl::Status KeepingWeightsShared(Model& model, absl::Status (*pass)(Model&));

}  // namespace flatlite
