// The versions of StableHLO's operations that flatlite knows.
#pragma once

#include <optional>
#include <string_view>

namespace flatlite::stablehlo {

// "add" for "add_v1".
std::string_view WithoutVersion(std::string_view name);

// The operation's own attributes in the order in which they are stored, with a space after each.
// Empty for a version that is not known.
std::optional<std::string_view> AttributesOfVersion(std::string_view name);

}  // namespace flatlite::stablehlo
