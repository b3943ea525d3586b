#include "reports/depfile.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>

#include "absl/strings/ascii.h"
#include "support/paths.h"
#include "support/stable_hash.h"
#include "support/text.h"

namespace flatlite {
namespace {

bool IsOneOf(char c, std::string_view characters) {
  return characters.find(c) != std::string_view::npos;
}

// "C:" on Windows, which every tool there takes as it is.
std::string DriveOf(std::string_view path) {
  const std::string root = TextOf(PathOf(path).root_name());
  return root.ends_with(':') ? root : "";
}

// Make wants a backslash before = ; | and wildcards, which Ninja takes for part of the name. Ninja
// 1.11 ends a name at & and at quotes. To Make, "a(b)" is a member of an archive.
bool EveryToolSpells(std::string_view path) {
  return !path.ends_with(')') && !path.starts_with('~') &&
         std::all_of(path.begin() + DriveOf(path).size(), path.end(), [](char c) {
           return absl::ascii_isalnum(c) || !absl::ascii_isascii(c) ||
                  IsOneOf(c, " #$+,/_.~(){}@!-");
         });
}

std::string MakeSpelling(std::string_view path, std::string_view escaped) {
  std::string spelled = DriveOf(path);
  for (const char c : path.substr(spelled.size())) {
    if (IsOneOf(c, escaped)) spelled += '\\';
    if (c == '$') spelled += '$';
    spelled += absl::ascii_iscntrl(c) ? '?' : c;  // Make cannot spell these, but ? matches them.
  }
  return spelled;
}

std::string AsTarget(std::string_view path) { return MakeSpelling(path, " #:=;%"); }
std::string AsPrerequisite(std::string_view path) { return MakeSpelling(path, " #:=;|*?["); }

// Returns another path to the file, through a link to the last component that not every tool can
// parse. A link's name is derived from its target, so an earlier depfile stays valid.
std::optional<std::string> ByLink(const std::filesystem::path& file,
                                  const std::filesystem::path& links) {
  namespace fs = std::filesystem;
  if (!EveryToolSpells(TextOf(links))) return std::nullopt;
  fs::path linked = file;
  std::string rest;
  for (; linked.has_relative_path() && EveryToolSpells(TextOf(linked.filename()));
       linked = linked.parent_path()) {
    rest = Cat('/', TextOf(linked.filename()), rest);
  }
  std::error_code error;
  linked = fs::absolute(linked, error);
  const fs::path link = links / Cat(StableHash(TextOf(linked)));
  fs::create_directory(links, error);
  fs::create_symlink(linked, link, error);
  if (fs::read_symlink(link, error) == linked) return TextOf(link) + rest;
  fs::remove(links, error);  // Only if it is empty, as where the system allows no links.
  return std::nullopt;
}

}  // namespace

std::string Depfile(const ConversionReport& report, const std::string& path) {
  namespace fs = std::filesystem;
  // The tools match the target exactly as it was given. If that is absolute they may run in another
  // folder, so the other paths are made absolute too.
  const auto as_the_target = [&](const std::string& text) {
    std::error_code ignored;
    const fs::path file = PathOf(text);
    return PathOf(report.output).is_absolute() ? fs::absolute(file, ignored) : file;
  };
  const fs::path links =
      as_the_target(path).replace_filename(PathOf(Cat('.', FileNameOf(path), ".links")));
  std::string rule = AsTarget(TextOf(PathOf(report.output))) + ':';
  std::string
      empty_rules;  // With these, Make converts again when a file is gone, and does not stop.
  for (const std::string& read : report.files_read) {
    std::string file = TextOf(as_the_target(read));
    if (!EveryToolSpells(file)) file = ByLink(PathOf(file), links).value_or(file);
    rule += " \\\n  " + AsPrerequisite(file);
    if (EveryToolSpells(file)) empty_rules += AsTarget(file) + ":\n";
  }
  return Cat(rule, '\n', empty_rules);
}

}  // namespace flatlite
