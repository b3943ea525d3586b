// What can be said of a model without loading it. Its front end has the definitions.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "flatlite/tools.h"
#include "graph/type.h"

namespace flatlite {

struct DeclaredPort {
  std::string name;
  Type type;  // A handle, where the typed graph lacks the element type.
};

struct DeclaredSignature {
  std::string name;
  std::vector<DeclaredPort> inputs;
  std::vector<DeclaredPort> outputs;
};

struct SavedModelOutline {
  SavedModelDetails details;  // Without its signatures.
  std::vector<DeclaredSignature> signatures;
};

absl::StatusOr<SavedModelOutline> OutlineSavedModel(const std::string& path,
                                                    const std::vector<std::string>& tags);

// The file that holds the graph of the model at `path`, which may be a folder of numbered versions.
absl::StatusOr<std::string> FindGraphFile(const std::string& path);

}  // namespace flatlite
