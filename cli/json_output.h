// What --json prints. docs/json.md is the contract: add fields freely, and raise the version for
// any other change.
#pragma once

#include <string>
#include <vector>

#include "cli/console.h"
#include "flatlite/tools.h"
#include "reports/outcome.h"

namespace flatlite::cli {

// Each is a whole document, with the console's warnings.
std::string ToJson(const ConversionReport& report, const Console& console);
std::string ToJson(const std::vector<Outcome>& outcomes, const Console& console);
std::string ToJson(const ModesReport& report, const Console& console);
std::string ToJson(const Inspection& inspection, const Console& console);
std::string ToJson(const RunReport& report, const Console& console);
std::string ToJson(const AccuracyReport& report, const Console& console);
std::string ToJson(const BenchReport& report, const Console& console);
std::string ToJson(const Error& error, const Console& console);

}  // namespace flatlite::cli
