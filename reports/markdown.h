// A table of conversions for a CI job's page.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reports/outcome.h"

namespace flatlite {

inline constexpr std::string_view kMarkdownHeading =
    "### flatlite\n\n| File | Result | Size | Quantization | Lowest SQNR | Arena |\n"
    "|---|---|--:|---|--:|--:|\n";

std::string MarkdownRow(const Outcome& outcome);

// The errors, repairs and warnings that follow the table.
std::string MarkdownNotes(const std::vector<Outcome>& outcomes);

}  // namespace flatlite
