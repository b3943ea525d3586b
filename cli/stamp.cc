#include "cli/stamp.h"

#include "absl/strings/escaping.h"
#include "converter/outline.h"
#include "flatlite/runtime.h"
#include "samples/open_samples.h"
#include "support/errors.h"
#include "support/mapped_file.h"
#include "support/output_file.h"
#include "support/paths.h"
#include "support/stable_hash.h"
#include "support/text.h"

namespace flatlite::cli {
namespace {

std::string StampPath(const std::string& output) {
  return TextOf(PathOf(output).replace_filename(PathOf(Cat('.', FileNameOf(output), ".stamp"))));
}

std::string Digest(std::string_view bytes) { return Cat(bytes.size(), '-', StableHash(bytes)); }

// Hashes a file's bytes, or the names of the model or sample files in a folder.
std::string DigestOfPath(const std::string& path) {
  if (IsFolder(path)) {
    return Digest(Cat(FindGraphFile(path).value_or(""), '\n', Join(SampleFilesAt(path), "\n")));
  }
  const auto file = MappedFile::Open(path);
  return file.ok() ? Digest((*file)->text()) : "missing";
}

constexpr std::string_view kWarningWord = "warning";

std::string FirstStampLine(const ManifestEntry& entry) {
  return Cat("flatlite ", Version(), ' ', Digest(entry.settings), " with warnings\n");
}

// A digest and its path, or kWarningWord and a warning.
std::string StampLine(std::string_view word, const std::string& text) {
  return Cat(word, ' ', absl::CEscape(text), '\n');
}

std::optional<std::vector<std::string>> CheckStampLines(std::string_view lines) {
  std::vector<std::string> warnings;
  if (lines.empty()) return std::nullopt;
  while (!lines.empty()) {
    const size_t space = lines.find(' ');
    const size_t end = lines.find('\n', space);
    std::string text;
    if (end == std::string_view::npos ||
        !absl::CUnescape(std::string(lines.substr(space + 1, end - space - 1)), &text)) {
      return std::nullopt;
    }
    if (lines.substr(0, space) == kWarningWord) {
      warnings.push_back(text);
    } else if (lines.substr(0, space) != DigestOfPath(text)) {
      return std::nullopt;
    }
    lines.remove_prefix(end + 1);
  }
  return warnings;
}

}  // namespace

std::optional<std::vector<std::string>> Stamp::WarningsIfUpToDate() const {
  return Guarded([&]() -> std::optional<std::vector<std::string>> {
    const auto stamp = MappedFile::Open(StampPath(entry_.request.output));
    const std::string first = FirstStampLine(entry_);
    if (!stamp.ok() || !(*stamp)->text().starts_with(first)) return std::nullopt;
    return CheckStampLines((*stamp)->text().substr(first.size()));
  });
}

void Stamp::NoteFolders() {
  for (const std::string& given : entry_.request.Paths()) {
    // Samples may be given as SIGNATURE=FOLDER.
    for (const std::string& path : {given, given.substr(given.find('=') + 1)}) {
      if (IsFolder(path) && !folder_digests_.contains(path)) {
        folder_digests_[path] = DigestOfPath(path);
      }
    }
  }
}

void Stamp::NoteInputs(const ConversionReport& report) {
  for (const std::string& path : report.files_read) {
    const auto folder = folder_digests_.find(path);
    input_lines_ +=
        StampLine(folder != folder_digests_.end() ? folder->second : DigestOfPath(path), path);
  }
  OrThrow(CheckInputsUnchanged());
}

void Stamp::Write(const ConversionReport& report) {
  std::string text = FirstStampLine(entry_) + input_lines_;
  for (const std::string& path : report.files_written) {
    text += StampLine(Guarded([&] { return DigestOfPath(path); }), path);
  }
  for (const std::string& warning : report.warnings) text += StampLine(kWarningWord, warning);
  OrThrow(WriteFileAtomically(StampPath(entry_.request.output), text));
}

}  // namespace flatlite::cli
