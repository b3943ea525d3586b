// Paths are held as UTF-8 strings. On Windows std::filesystem would read a string in some other
// encoding, so every conversion goes through PathOf and TextOf.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace flatlite {

std::filesystem::path PathOf(std::string_view text);
// With / between the parts on every system, so that names sort and print alike.
std::string TextOf(const std::filesystem::path& path);

std::string FileNameOf(std::string_view path);
// "." for a bare name.
std::string FolderOf(std::string_view path);

// These follow links, and are false for what cannot be reached.
bool Exists(std::string_view path);
bool IsFolder(std::string_view path);
bool AreSameFile(std::string_view a, std::string_view b);

// The same for all the paths at which written files would have one name. None has to exist. On
// Windows and macOS the case of ASCII letters does not count.
std::string PlaceOf(std::string_view path);
inline bool AreSamePlace(std::string_view a, std::string_view b) {
  return PlaceOf(a) == PlaceOf(b);
}

}  // namespace flatlite
