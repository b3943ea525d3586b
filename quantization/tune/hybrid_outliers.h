// A hybrid product rounds each row of its input with one scale, which a few channels far larger
// than the rest make too coarse for those. Such channels are shifted and scaled down ahead of the
// product, and its weights and bias make up for that.
#pragma once

#include "absl/status/statusor.h"
#include "quantization/measure/calibration.h"
#include "quantization/modes.h"
#include "quantization/plan/plan.h"
#include "quantization/rewrite/input_changes.h"

namespace flatlite::quantization {

// Only where the estimated error falls enough to repay an operator.
// Null if there is no such place.
absl::StatusOr<std::shared_ptr<const InputChanges>> FindHybridOutliers(
    const Model& model, const Calibration& calibration, QuantizeMode mode, const Policy& policy);

}  // namespace flatlite::quantization
