// Reads, inlines and imports a SavedModel.
#pragma once

#include <string>

#include "converter/loading.h"

namespace flatlite {

absl::StatusOr<LoadedModel> LoadSavedModel(const std::string& path, const ModelSelection& select,
                                           Monitor& monitor, ImportRefusal* refusal);

}  // namespace flatlite
