// Translates the API's options for the pipeline, and the pipeline's refusals for the API.
#pragma once

#include "absl/status/status.h"
#include "converter/pipeline.h"
#include "flatlite/converter.h"

namespace flatlite {

// Without the samples.
PipelineOptions ToPipelineOptions(const ConvertOptions& options);

Error ToError(const absl::Status& status, const ImportRefusal& refusal);

}  // namespace flatlite
