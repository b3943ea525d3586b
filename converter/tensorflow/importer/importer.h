// Turns TensorFlow's operations into the typed graph.
#pragma once

#include "absl/status/statusor.h"
#include "converter/refusal.h"
#include "converter/tensorflow/source_graph.h"
#include "flatlite/converter.h"
#include "graph/model.h"
#include "support/monitor.h"

namespace flatlite {

// Makes one signature for each of the source's, with the shapes that `select` pins. Where
// operations cannot be converted, the error lists them all, and `refusal` gets the same as data.
absl::StatusOr<Model> Import(const SourceGraph& source, const ModelSelection& select = {},
                             Monitor* monitor = nullptr, ImportRefusal* refusal = nullptr);

}  // namespace flatlite
