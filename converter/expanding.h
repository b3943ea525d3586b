#pragma once

#include "absl/status/status.h"
#include "graph/model.h"

namespace flatlite {

// Inlines a .tflite file's composites and makes its sparse weights dense, so that the stages can
// work on them. Neither changes a result.
absl::Status ExpandCompositesAndSparseWeights(Model& model);

}  // namespace flatlite
