#include "samples/unicode.h"

#include <utf8/checked.h>

#include <iterator>

#include "absl/strings/ascii.h"

namespace flatlite {

std::string Utf16ToUtf8(std::string_view bytes, bool big_endian) {
  if (bytes.size() % 2 != 0) return std::string(bytes);
  std::u16string units(bytes.size() / 2, 0);
  for (size_t i = 0; i < bytes.size(); ++i) {
    reinterpret_cast<char*>(units.data())[i] = bytes[i ^ big_endian];
  }
  try {
    std::string text;
    utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
    return text;
  } catch (const utf8::exception&) {
    return std::string(bytes);
  }
}

std::string Lowercase(std::string_view text) { return absl::AsciiStrToLower(std::string(text)); }

}  // namespace flatlite
