// Repairs poor accuracy by moving as few layers as possible to float or to hybrid products.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "quantization/tune/candidate.h"
#include "quantization/tune/judge.h"

namespace flatlite::quantization {

struct RepairGoal {
  double bar = kPoorSqnr;
  // Whether the user set the bar. If not, a model that needs some float layers anyway is repaired
  // to good accuracy, not just to the bar.
  bool given = false;
};

struct RepairOutcome {
  std::optional<Candidate> mended;    // Empty where that is forbidden or out of reach.
  std::vector<std::string> culprits;  // The worst first.
  bool blames_io = false;             // Whether integer inputs and outputs alone miss the bar.
};

absl::StatusOr<RepairOutcome> Repair(const MeasuredModel& measured, const Judge& judge,
                                     const Recipe& recipe, RepairGoal goal, Monitor& monitor);

}  // namespace flatlite::quantization
