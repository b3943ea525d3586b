// From either kind of file to the typed graph.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "converter/refusal.h"
#include "flatlite/converter.h"
#include "graph/model.h"
#include "support/monitor.h"

namespace flatlite {

struct LoadedModel {
  Model model;  // Verified.
  std::vector<std::string> files_read;
  bool from_tflite = false;
};

// Hands the path to the front end for its kind of model.
absl::StatusOr<LoadedModel> Load(const std::string& path, const ModelSelection& select,
                                 Monitor& monitor, ImportRefusal* refusal);

}  // namespace flatlite
