#pragma once

#include <string>
#include <string_view>

namespace flatlite {

// Bytes that are not UTF-16 come back as they are, for the caller's parser to refuse.
std::string Utf16ToUtf8(std::string_view bytes, bool big_endian);

// Only ASCII letters change.
std::string Lowercase(std::string_view text);

}  // namespace flatlite
