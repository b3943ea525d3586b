// No method helps every model, so each is kept only where the error at the outputs falls.
#pragma once

#include "quantization/tune/candidate.h"

namespace flatlite::quantization {

// At normal effort, a large model is searched only once it has turned out poor without.
bool IsQuickToSearch(const Calibration& calibration);

absl::StatusOr<Candidate> SearchRecipes(const Problem& problem, Effort effort, Monitor& monitor);

}  // namespace flatlite::quantization
