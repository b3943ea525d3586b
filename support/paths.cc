#include "support/paths.h"

#include "absl/strings/ascii.h"

namespace flatlite {

std::string PlaceOf(std::string_view path) {
  std::error_code error;
  const auto resolved =
      std::filesystem::weakly_canonical(std::filesystem::absolute(PathOf(path), error), error);
  std::string place = error ? std::string(path) : TextOf(resolved);
#if defined(_WIN32) || defined(__APPLE__)
  absl::AsciiStrToLower(&place);
#endif
  return place;
}

std::string FileNameOf(std::string_view path) { return TextOf(PathOf(path).filename()); }

std::string FolderOf(std::string_view path) {
  const std::filesystem::path folder = PathOf(path).parent_path();
  return folder.empty() ? "." : TextOf(folder);
}

bool Exists(std::string_view path) {
  std::error_code ignored;
  return std::filesystem::exists(PathOf(path), ignored);
}

bool IsFolder(std::string_view path) {
  std::error_code ignored;
  return std::filesystem::is_directory(PathOf(path), ignored);
}

bool AreSameFile(std::string_view a, std::string_view b) {
  std::error_code ignored;
  return std::filesystem::equivalent(PathOf(a), PathOf(b), ignored);
}

}  // namespace flatlite
