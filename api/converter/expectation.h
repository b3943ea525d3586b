#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "flatlite/converter.h"
#include "support/monitor.h"

namespace flatlite {

// Runs the default signature of the written file, against the outputs recorded in options.expect.
absl::StatusOr<AccuracyReport> MeasureExpectation(const std::string& tflite,
                                                  const ConvertOptions& options, Monitor& monitor);

}  // namespace flatlite
