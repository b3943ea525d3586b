// Builds messages and compares names.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace flatlite {

// The shortest digits that read back as the same number.
std::string ToString(float value);
std::string ToString(double value);
// As "[1,2,3]".
std::string ToString(const std::vector<int64_t>& values);

// Appends text, an integer, or anything that has a ToString overload.
template <class T>
void Append(std::string& text, const T& piece) {
  if constexpr (std::same_as<T, char>) {
    text += piece;
  } else if constexpr (std::convertible_to<const T&, std::string_view>) {
    text += std::string_view(piece);
  } else if constexpr (std::integral<T>) {
    text += std::to_string(piece);
  } else {
    text += ToString(piece);
  }
}

template <class... Pieces>
std::string Cat(const Pieces&... pieces) {
  std::string text;
  (Append(text, pieces), ...);
  return text;
}

template <class Range>
std::string Join(const Range& items, std::string_view separator = ", ") {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text += before;
    Append(text, item);
    before = separator;
  }
  return text;
}

// "1 node", "3 nodes".
std::string Counted(int64_t count, std::string_view noun);

// "512 B", "3.4 MiB".
std::string FormatBytes(uint64_t bytes);

// Makes a name from a file fit for a message: escapes control characters, and cuts it if long.
std::string Printable(std::string_view untrusted);

// Printable, in single quotes.
std::string Quoted(std::string_view untrusted);

// Compares runs of digits as numbers, so that "output_2" comes before "output_10".
bool NaturalLess(std::string_view a, std::string_view b);

}  // namespace flatlite
