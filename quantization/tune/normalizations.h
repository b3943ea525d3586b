// A layer normalization in int8 rounds the squares and the variance, which leaves a quiet row only
// a few levels of either. L2_NORMALIZATION sums the squares exactly, but has a fixed result scale
// that suits long rows less.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "quantization/plan/plan.h"

namespace flatlite::quantization {

// Writes x * rsqrt(mean(x * x) + epsilon), over the last axis, with that builtin. Returns how many.
absl::StatusOr<int64_t> NormalizeByL2(Model& model, const Policy& policy, Statistics& statistics);

}  // namespace flatlite::quantization
