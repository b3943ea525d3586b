// The LevelDB-style table in which a checkpoint keeps its index.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace flatlite {

using SortedTable = std::map<std::string, std::string, std::less<>>;

// Verifies every block's checksum.
absl::StatusOr<SortedTable> ReadSortedTable(std::string_view file);

}  // namespace flatlite
