#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"

namespace flatlite {

// Looks a number or a bool up in the FlexBuffer map that holds a custom operator's options. Gives
// nothing if the key is absent or null. The bytes are untrusted.
absl::StatusOr<std::optional<double>> FlexNumber(std::span<const uint8_t> map,
                                                 std::string_view key);

}  // namespace flatlite
