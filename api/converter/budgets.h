// The bounds that a user sets on a converted file.
#pragma once

#include <optional>

#include "absl/status/status.h"
#include "flatlite/converter.h"
#include "quantization/quantize.h"

namespace flatlite {

absl::Status CheckBudgetOptions(const ConvertOptions& options);

// Throws one Error with all the budgets that were missed.
void EnforceBudgets(const ConversionReport& report, const std::optional<Shortfall>& shortfall,
                    const ConvertOptions& options);

}  // namespace flatlite
