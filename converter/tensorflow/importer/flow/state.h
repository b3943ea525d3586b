#pragma once

#include "converter/tensorflow/importer/model_importer.h"

namespace flatlite::importer {

// Once the signatures are imported: makes each begin by setting, once, the variables and tables
// that any of them uses.
absl::Status AddStateInitializer(ModelImporter& model_importer);

}  // namespace flatlite::importer
