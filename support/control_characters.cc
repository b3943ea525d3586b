#include "support/control_characters.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <utility>

namespace flatlite {
namespace {

// Unicode's controls, line separators, marks of direction and invisible signs. The joiners are not
// among them, since some scripts need them.
constexpr std::pair<char32_t, char32_t> kControlRanges[] = {
    {0, 0x1f},        {0x7f, 0x9f},     {0x61c, 0x61c},   {0x200b, 0x200b}, {0x200e, 0x200f},
    {0x2028, 0x202e}, {0x2060, 0x206f}, {0xfeff, 0xfeff}, {0xfff9, 0xfffb}, {0xe0000, 0xe007f}};

struct Character {
  char32_t code = 0;
  size_t bytes = 0;  // Zero where the text is not UTF-8.
};

Character FirstCharacter(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const size_t bytes = std::countl_one(lead);
  if (bytes == 0) return {lead, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return {};
  char32_t code = lead & (0x7f >> bytes);
  for (const char c : text.substr(1, bytes - 1)) {
    if ((c & 0xc0) != 0x80) return {};
    code = code << 6 | (c & 0x3f);
  }
  constexpr char32_t kLeast[] = {0x80, 0x800, 0x10000};
  if (code < kLeast[bytes - 2] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) return {};
  return {code, bytes};
}

bool IsControl(char32_t code) {
  return std::any_of(std::begin(kControlRanges), std::end(kControlRanges), [&](const auto& range) {
    return code >= range.first && code <= range.second;
  });
}

std::string SpelledOut(char letter, int digits, unsigned number) {
  std::array<char, 16> text{};
  std::snprintf(text.data(), text.size(), "\\%c%0*x", letter, digits, number);
  return text.data();
}

}  // namespace

std::string EscapeControls(std::string_view text, std::string_view kept) {
  std::string escaped;
  while (!text.empty()) {
    const auto [code, bytes] = FirstCharacter(text);
    if (bytes > 0 && (!IsControl(code) || kept.find(text[0]) != std::string_view::npos)) {
      escaped += text.substr(0, bytes);
    } else if (bytes <= 1) {
      escaped += SpelledOut('x', 2, static_cast<unsigned char>(text[0]));
    } else {
      escaped += code <= 0xffff ? SpelledOut('u', 4, code) : SpelledOut('U', 8, code);
    }
    text.remove_prefix(std::max<size_t>(bytes, 1));
  }
  return escaped;
}

}  // namespace flatlite
