// From either kind of file to the typed graph.
#pragma once

#include <string>
#include <vector>

#include "converter/tensorflow/importer/importer.h"
#include "converter/tensorflow/inliner/inliner.h"
#include "flatlite/converter.h"

namespace flatlite {

struct LoadedModel {
  Model model;  // Verified.
  std::vector<std::string> files_read;
  bool from_tflite = false;
};

// Reads, inlines and imports a SavedModel, or reads a .tflite file.
absl::StatusOr<LoadedModel> Load(const std::string& path, const ModelSelection& select,
                                 Monitor& monitor, ImportRefusal* refusal);

}  // namespace flatlite
