// From either kind of file to the typed graph.
#pragma once

#include <string>
#include <vector>

#include "converter/tensorflow/importer/importer.h"
#include "converter/tensorflow/inliner/inliner.h"

namespace flatlite {

struct LoadOptions {
  std::vector<std::string> tags;
  InlineOptions inlining;
  ImportOptions importing;
};

struct LoadedModel {
  Model model;  // Verified.
  std::vector<std::string> files_read;
  bool from_tflite = false;
};

// Reads, inlines and imports a SavedModel, or reads a .tflite file.
absl::StatusOr<LoadedModel> Load(const std::string& path, const LoadOptions& options,
                                 Monitor& monitor, ImportRefusal* refusal);

}  // namespace flatlite
