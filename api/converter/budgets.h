// The bounds that a user sets on a converted file. The quantizer itself sees to --min-sqnr.
#pragma once

#include "absl/status/status.h"
#include "flatlite/converter.h"

namespace flatlite {

absl::Status CheckBudgetOptions(const ConvertOptions& options);

// Throws one Error with all the budgets that were missed.
void EnforceBudgets(const ConversionReport& report, const ConvertOptions& options);

}  // namespace flatlite
