// No method helps every model. The search starts from plain ranges, and keeps each method only
// where the error at the outputs falls.
#pragma once

#include "absl/status/statusor.h"
#include "quantization/tune/candidate.h"
#include "quantization/tune/judge.h"

namespace flatlite::quantization {

bool IsQuickToSearch(const Calibration& calibration);

// By more than chance would explain.
bool IsClearlyBetter(const Verdict& verdict, const Verdict& than);

// Whether the model has normalizations, which let outliers grow, and float is allowed.
bool MayNeedFloatBetweenProducts(const MeasuredModel& measured);

struct Judged {
  Candidate candidate;
  Verdict verdict;
};

// `bar` is the SQNR under which a repair will follow.
absl::StatusOr<Judged> SearchRecipes(const MeasuredModel& measured, const Judge& judge,
                                     Effort effort, double bar, Monitor& monitor);

}  // namespace flatlite::quantization
