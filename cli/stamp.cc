#include "cli/stamp.h"

#include <algorithm>
#include <filesystem>
#include <functional>

#include "api/runtime/errors.h"
#include "flatlite/runtime.h"
#include "support/mapped_file.h"
#include "support/output_file.h"
#include "support/text.h"

namespace flatlite::cli {
namespace {

namespace fs = std::filesystem;

std::string StampPath(const fs::path& output) {
  return output.parent_path() / Cat('.', output.filename().string(), ".stamp");
}

std::string Digest(std::string_view bytes) {
  return Cat(bytes.size(), '-', std::hash<std::string_view>()(bytes));
}

// Of a file's bytes, or of the names under a folder.
std::string DigestOfPath(const std::string& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) {
    const auto file = MappedFile::Open(path);
    return file.ok() ? Digest((*file)->text()) : "missing";
  }
  std::vector<std::string> names;
  for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else {
      names.push_back(entry->path());
    }
  }
  std::sort(names.begin(), names.end());
  return Digest(Join(names, "\n"));
}

// A line for the settings, then one for each path: its digest, a space and the path.
std::string StampText(const ManifestEntry& entry, const std::vector<std::string>& paths) {
  std::string text = Cat("flatlite ", Version(), ' ', Digest(entry.settings), '\n');
  for (const std::string& path : paths) text += Cat(DigestOfPath(path), ' ', path, '\n');
  return text;
}

}  // namespace

bool IsUpToDate(const ManifestEntry& entry) {
  const auto stamp = MappedFile::Open(StampPath(entry.request.output));
  if (!stamp.ok()) return false;
  const std::string_view text = (*stamp)->text();
  std::vector<std::string> paths;
  for (size_t end = text.find('\n'); end < text.size() - 1 && end != std::string_view::npos;) {
    const size_t space = text.find(' ', end);
    if (space == std::string_view::npos) return false;
    end = text.find('\n', space);
    paths.emplace_back(text.substr(space + 1, end - space - 1));
  }
  return !paths.empty() && text == StampText(entry, paths);
}

void WriteStamp(const ManifestEntry& entry, const ConversionReport& report) {
  std::vector<std::string> paths = report.files_read;
  paths.insert(paths.end(), report.files_written.begin(), report.files_written.end());
  OrThrow(WriteFileAtomically(StampPath(entry.request.output), StampText(entry, paths)));
}

}  // namespace flatlite::cli
