// Carries out a plan.
#pragma once

#include "absl/status/status.h"
#include "quantization/plan/plan.h"

namespace flatlite::quantization {

// Changes the planned nodes in place, so that their results keep their ids, and converts between
// floats and integers only where a producer and a consumer differ.
absl::Status ApplyPlan(const Plan& plan, const Policy& policy, Model& model);

}  // namespace flatlite::quantization
