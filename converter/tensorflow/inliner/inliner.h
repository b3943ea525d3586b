// Flattens a SavedModel's calls into the source graph, keeping only what its signatures reach.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "converter/tensorflow/reader/saved_model.h"
#include "converter/tensorflow/source_graph.h"

namespace flatlite {

// A tensor inside the graph that becomes an input or an output.
struct Cut {
  std::string name;    // In the signature.
  std::string tensor;  // A layer's name as messages give it, with ":1" for its second output.
};

struct InlineOptions {
  // As for SavedModel::ChooseSignatures. Cuts apply to one signature, by default the first.
  std::vector<std::string> signatures;
  // Added to the signature's inputs, of which those that are no longer used are dropped.
  std::vector<Cut> cut_inputs;
  // Replace the signature's outputs.
  std::vector<Cut> cut_outputs;
};

// Operations that it does not know pass through. It may be called again on the same model, as with
// one signature at a time to learn which of them convert.
absl::StatusOr<SourceGraph> InlineSignatures(SavedModel& model, const InlineOptions& options = {});

}  // namespace flatlite
