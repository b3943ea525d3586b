// The checks of --verify: that the rewrites and the file keep what the imported graph computes.
#pragma once

#include "absl/status/statusor.h"
#include "graph/model.h"
#include "reports/comparison/compare.h"

namespace flatlite {

// Rewrites reorder float sums, so results may differ by this share of their largest magnitude.
inline constexpr double kRewriteTolerance = 1e-3;

// Runs each signature of both models, on its samples or else on seeded random inputs.
absl::StatusOr<Comparison> MeasureDifference(const Model& expected, const Model& actual,
                                             const SamplesBySignature& samples, int threads,
                                             Monitor& monitor);

// Fails as a missed budget if an output differs by more than `tolerance`, and names the first layer
// that does. `what` says how `actual` came from `expected`.
absl::Status VerifySameResults(const Model& expected, const Model& actual,
                               const SamplesBySignature& samples, double tolerance,
                               std::string_view what, int threads, Monitor& monitor);

}  // namespace flatlite
