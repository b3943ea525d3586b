// Reaches an SQNR by keeping the fewest, most sensitive composites in float.
#pragma once

#include "quantization/tune/candidate.h"

namespace flatlite::quantization {

// Returns `best` itself if it is good enough. Fails, saying what can be reached, where float is not
// allowed or nothing would be left in integers.
absl::StatusOr<Candidate> ReachSqnr(const Problem& problem, Candidate best, double min_sqnr,
                                    Monitor& monitor);

}  // namespace flatlite::quantization
