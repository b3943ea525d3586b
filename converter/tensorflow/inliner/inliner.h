// Flattens a SavedModel's calls into the source graph, keeping only what its signatures reach.
#pragma once

#include "absl/status/statusor.h"
#include "converter/tensorflow/reader/saved_model.h"
#include "converter/tensorflow/source_graph.h"
#include "flatlite/converter.h"

namespace flatlite {

// Cuts apply to one signature, by default the first. Cut outputs replace its outputs. Cut inputs
// are added to its inputs, of which those that are no longer used are dropped.
//
// Operations that it does not know pass through. It may be called again on the same model, as with
// one signature at a time to learn which of them convert.
absl::StatusOr<SourceGraph> InlineSignatures(SavedModel& model, const ModelSelection& select = {});

}  // namespace flatlite
