// No method helps every model, so each is kept only where the error at the outputs falls.
#pragma once

#include "quantization/tune/candidate.h"

namespace flatlite::quantization {

absl::StatusOr<Candidate> SearchRecipes(const Problem& problem, Effort effort, Monitor& monitor);

}  // namespace flatlite::quantization
