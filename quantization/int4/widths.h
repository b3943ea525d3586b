// Chooses which matrices get int4, and which int8 after all.
#pragma once

#include "absl/status/statusor.h"
#include "quantization/tune/candidate.h"
#include "quantization/tune/judge.h"

namespace flatlite::quantization {

// With --max-size, the bytes that are left go to the matrices that gain most. Without, only as many
// are widened as `bar` needs. Both the calibration and the judge are null where there are no
// samples.
absl::StatusOr<Candidate> ChooseWidths(const MeasuredModel& measured, const Judge* judge,
                                       const ConvertOptions& options, double bar, Monitor& monitor);

}  // namespace flatlite::quantization
