// Reads a number from text, the same way in every locale and standard library.
#pragma once

#include <charconv>
#include <concepts>
#include <string_view>

#include "absl/strings/charconv.h"

namespace flatlite {

// Whether all of `text` is a decimal number that fits `number`, which then holds it.
template <std::integral T>
bool ParseNumber(std::string_view text, T& number) {
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number);
  return result.ec == std::errc() && result.ptr == end;
}

// Apple's std::from_chars reads only integers. Abseil's would also read hexadecimal.
template <std::floating_point T>
bool ParseNumber(std::string_view text, T& number) {
  const char* end = text.data() + text.size();
  const auto result = absl::from_chars(text.data(), end, number);
  return result.ec == std::errc() && result.ptr == end &&
         text.find_first_of("xX") == std::string_view::npos;
}

}  // namespace flatlite
