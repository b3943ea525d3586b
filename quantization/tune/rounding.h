// Error-compensated rounding: each weight's rounding error is passed on to the weights that are
// not yet rounded, as far as their inputs move together with its own.
#pragma once

#include <span>

#include "quantization/layer.h"
#include "support/thread_pool.h"

namespace flatlite::quantization {

// Takes float32 rows, and patches as SamplePatches gives them. Keeps the scales of `nearest`, the
// plainly rounded weights, but for short rows, which try others down to `least_scales`.
Tensor RoundWithCompensation(const Layer& layer, const Tensor& rows, std::span<const float> patches,
                             const Tensor& nearest, std::span<const float> least_scales,
                             ThreadPool& threads);

}  // namespace flatlite::quantization
