#pragma once

#include "converter/tensorflow/importer/session.h"

namespace flatlite::importer {

// Once the signatures are imported: makes each begin by setting, once, the variables and tables
// that any of them uses.
absl::Status AddStateInitializer(Session& session);

}  // namespace flatlite::importer
