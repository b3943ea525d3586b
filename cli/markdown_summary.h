// A table of conversions for a CI job's page.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/outcome.h"

namespace flatlite::cli {

Option SummaryOption(std::string& path);

// Fails if the summary cannot be written, or would damage one of the files or anything but text.
void CheckSummaryPath(const std::string& path, const std::vector<std::string>& files);

// Appends, since the steps of a job share one such file. Does nothing for an empty path.
void AppendSummary(const std::string& path, const std::vector<Outcome>& outcomes);

}  // namespace flatlite::cli
