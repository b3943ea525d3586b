#pragma once

#include <string>
#include <string_view>

namespace flatlite {

void AppendUtf8(std::string& text, char32_t code_point);

std::string Utf16ToUtf8(std::string_view bytes, bool big_endian);

// Only ASCII letters change.
std::string Lowercase(std::string_view text);

}  // namespace flatlite
