#pragma once

#include <cstdint>
#include <string_view>

namespace flatlite {

// A hash that is the same in every build and on every system, and so may be kept on disk.
uint64_t StableHash(std::string_view bytes);

}  // namespace flatlite
