#include "support/paths.h"

#include <algorithm>

#include "support/windows/win32.h"

namespace flatlite {

std::filesystem::path PathOf(std::string_view text) { return win32::Wide(text); }

std::string TextOf(const std::filesystem::path& path) {
  std::string text = win32::Narrow(path.native());
  std::replace(text.begin(), text.end(), '\\', '/');
  return text;
}

}  // namespace flatlite
