// Translates the pipeline's refusals for the API.
#pragma once

#include "converter/pipeline.h"
#include "flatlite/error.h"

namespace flatlite {

Error ToError(const absl::Status& status, const ImportRefusal& refusal);

}  // namespace flatlite
