#include "support/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>

#include "support/control_characters.h"

namespace flatlite {
namespace {

template <class Real>
std::string ShortestDigits(Real value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// Takes the leading digits off `text`, and returns them without leading zeros.
std::string_view TakeNumber(std::string_view& text) {
  std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return digits;
}

}  // namespace

std::string ToString(float value) { return ShortestDigits(value); }
std::string ToString(double value) { return ShortestDigits(value); }
std::string ToString(const std::vector<int64_t>& values) {
  return Cat('[', Join(values, ","), ']');
}

std::string Counted(int64_t count, std::string_view noun) {
  return Cat(count, ' ', noun, count == 1 ? "" : "s");
}

std::string FormatBytes(uint64_t bytes) {
  if (bytes < 1024) return Cat(bytes, " B");
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB"};
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  std::array<char, 48> text{};
  std::snprintf(text.data(), text.size(), "%.1f %s", amount, kUnits[unit]);
  return text.data();
}

std::string Printable(std::string_view untrusted) {
  constexpr size_t kKeptAtEachEnd = 100;
  if (untrusted.size() > 2 * kKeptAtEachEnd + 3) {
    // Cuts between characters, not inside one.
    const auto boundary = [&](size_t at) {
      for (int i = 0; i < 3 && (untrusted[at] & 0xC0) == 0x80; ++i) --at;
      return at;
    };
    return Cat(Printable(untrusted.substr(0, boundary(kKeptAtEachEnd))), "...",
               Printable(untrusted.substr(boundary(untrusted.size() - kKeptAtEachEnd))));
  }
  return EscapeControls(untrusted);
}

std::string Quoted(std::string_view untrusted) { return Cat('\'', Printable(untrusted), '\''); }

bool NaturalLess(std::string_view a, std::string_view b) {
  const bool on_a_tie = a < b;
  while (!a.empty() && !b.empty()) {
    if (IsDigit(a[0]) && IsDigit(b[0])) {
      const std::string_view x = TakeNumber(a);
      const std::string_view y = TakeNumber(b);
      if (x != y) return x.size() != y.size() ? x.size() < y.size() : x < y;
    } else if (a[0] != b[0]) {
      // A number ends the word before it, and the shorter word comes first.
      if (IsDigit(a[0]) || IsDigit(b[0])) return IsDigit(a[0]);
      return static_cast<unsigned char>(a[0]) < static_cast<unsigned char>(b[0]);
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.empty() && b.empty() ? on_a_tie : a.empty();
}

}  // namespace flatlite
