// Chooses which matrices get int4, and which stay int8.
#pragma once

#include "absl/status/statusor.h"
#include "quantization/tune/candidate.h"
#include "quantization/tune/judge.h"

namespace flatlite::quantization {

// With --max-size, spare bytes go to the matrices that gain most from int8. Without it, only as
// many are widened as reaching `bar` needs. The calibration and the judge are null if there are no
// samples.
absl::StatusOr<Candidate> ChooseWidths(const MeasuredModel& measured, const Judge* judge,
                                       const ConvertOptions& options, double bar, Monitor& monitor);

}  // namespace flatlite::quantization
