// A file's metadata, for the terminal.
#pragma once

#include <optional>
#include <string>

#include "flatlite/reports.h"

namespace flatlite::cli {

std::string DescribeMetadata(const std::optional<MetadataSummary>& metadata);

}  // namespace flatlite::cli
