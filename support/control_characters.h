#pragma once

#include <string>
#include <string_view>

namespace flatlite {

// Spells out what could command a terminal, reorder text or hide in it, as \x1b or \u202e, and
// bytes that are not UTF-8. The ASCII characters in `kept` stay.
std::string EscapeControls(std::string_view text, std::string_view kept = "");

}  // namespace flatlite
