#include "samples/unicode.h"

#include <cstdint>

namespace flatlite {

void AppendUtf8(std::string& text, char32_t code_point) {
  if (code_point > 0x10ffff) code_point = 0xfffd;
  if (code_point < 0x80) {
    text += static_cast<char>(code_point);
    return;
  }
  const int trailing = code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
  text += static_cast<char>((0xff80 >> trailing) | (code_point >> (6 * trailing)));
  for (int i = trailing - 1; i >= 0; --i) {
    text += static_cast<char>(0x80 | ((code_point >> (6 * i)) & 0x3f));
  }
}

std::string Utf16ToUtf8(std::string_view bytes, bool big_endian) {
  const auto unit = [&](size_t at) -> char32_t {
    return static_cast<uint8_t>(bytes[at + big_endian]) |
           static_cast<uint8_t>(bytes[at + !big_endian]) << 8;
  };
  std::string text;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t code_point = unit(at);
    if ((code_point & 0xfc00) == 0xd800 && at + 3 < bytes.size()) {
      at += 2;
      code_point = 0x10000 + ((code_point & 0x3ff) << 10) + (unit(at) & 0x3ff);
    }
    AppendUtf8(text, code_point);
  }
  return text;
}

std::string Lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

}  // namespace flatlite
