// Fits a layer's weights to the inputs that it really gets. Least squares finds the weights that
// best give the float results from those inputs, which undoes what is systematic in the errors of
// the layers before. They are then rounded with error compensation.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "quantization/layer.h"
#include "support/thread_pool.h"

namespace flatlite::quantization {

// The same patches of the float model and of the integer one, as SamplePatches gives them.
struct PatchPairs {
  std::vector<float> exact;
  std::vector<float> rounded;
};

// Takes the float32 rows, and `nearest`, the plainly rounded weights, whose scales it stays close
// to and above `least_scales`. Empty where the patches are too few or too large to learn from.
absl::StatusOr<std::optional<Tensor>> RefitWeights(const Weighted& layer, const Tensor& rows,
                                                   PatchPairs patches, const Tensor& nearest,
                                                   std::span<const float> least_scales,
                                                   ThreadPool& threads);

}  // namespace flatlite::quantization
