#include "cli/manifest.h"

#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "absl/strings/ascii.h"
#include "cli/values.h"
#include "support/errors.h"
#include "support/mapped_file.h"
#include "support/paths.h"

namespace flatlite::cli {
namespace {

// The parser recurses on dotted keys, so a file that could hold very many is refused unread.
constexpr size_t kLongestManifestLine = 4096;

using OptionsByKey = std::map<std::string, Option>;
using KeysAndValues = std::vector<std::pair<std::string, const toml::node*>>;

template <class... Pieces>
Error ErrorAt(const toml::node& node, const Pieces&... pieces) {
  return UsageError("line ", node.source().begin.line, ": ", pieces...);
}

// "--max-size" and "max_size" are both the key "max-size".
std::string ManifestKey(std::string_view name) {
  const size_t dashes = name.rfind("--");
  std::string key = absl::AsciiStrToLower(
      std::string(dashes == std::string_view::npos ? name : name.substr(dashes + 2)));
  std::replace(key.begin(), key.end(), '_', '-');
  return key;
}

// In the order of the file, which matters to rules.
KeysAndValues InFileOrder(const toml::table& table) {
  KeysAndValues entries;
  for (const auto& entry : table) entries.emplace_back(entry.first.str(), &entry.second);
  std::stable_sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) {
    return a.second->source().begin < b.second->source().begin;
  });
  return entries;
}

std::string ScalarText(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return Cat(integer->get());
  if (const auto* real = node.as_floating_point()) return Cat(real->get());
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  throw UsageError("expected a string, a number, true or false");
}

// A list is written with commas, as on the command line.
std::string ValueText(const toml::node& node) {
  if (!node.is_array()) return ScalarText(node);
  std::vector<std::string> items;
  for (const toml::node& item : *node.as_array()) items.push_back(ScalarText(item));
  return Join(items, ",");
}

// An option that repeats takes a list, or a table for its NAME=VALUE pairs.
std::vector<std::string> ValuesFor(const Option& option, const toml::node& node) {
  std::vector<std::string> values;
  if (option.repeats() && node.is_array()) {
    for (const toml::node& item : *node.as_array()) values.push_back(ScalarText(item));
  } else if (node.is_table() && option.value.find('=') != std::string::npos) {
    for (const auto& [name, value] : InFileOrder(*node.as_table())) {
      values.push_back(Cat(name, '=', ValueText(*value)));
    }
  } else {
    values.push_back(option.value.find(',') != std::string::npos ? ValueText(node)
                                                                 : ScalarText(node));
  }
  return values;
}

void SetFromManifest(const OptionsByKey& options, const std::string& key, const toml::node& node,
                     std::string& settings) {
  const auto option = options.find(ManifestKey(key));
  if (option == options.end()) {
    std::vector<std::string> known;
    for (const auto& entry : options) known.push_back(entry.first);
    const std::string hint = DidYouMean(ManifestKey(key), known);
    throw ErrorAt(node, "unknown key ", Quoted(key),
                  !hint.empty() ? hint
                                : ". The keys are model and the options of 'flatlite convert', as "
                                  "in max-size = \"1MB\"");
  }
  try {
    for (const std::string& value : ValuesFor(option->second, node)) {
      // In double quotes, TOML reads the "\n" and "\t" of a Windows path as control characters.
      if (std::any_of(value.begin(), value.end(), [](unsigned char c) { return c < ' '; })) {
        throw UsageError(Quoted(value), " holds a control character. Write paths with /");
      }
      option->second.set(value);
      settings += Cat(option->first, '=', value, '\n');
    }
  } catch (const Error& error) {
    throw ErrorAt(node, Printable(key), ": ", error.what());
  }
}

ManifestEntry ReadEntry(const toml::table& table, const KeysAndValues& defaults) {
  ManifestEntry entry;
  OptionsByKey options;
  for (const OptionGroup& group : ConvertRequestOptions(entry.request)) {
    for (const Option& option : group.options) options[ManifestKey(option.names)] = option;
  }
  const KeysAndValues own = InFileOrder(table);
  for (const auto& setting : defaults) {
    const bool replaced = std::any_of(own.begin(), own.end(), [&](const auto& other) {
      return ManifestKey(other.first) == ManifestKey(setting.first);
    });
    if (!replaced) SetFromManifest(options, setting.first, *setting.second, entry.settings);
  }
  for (const auto& [key, value] : own) SetFromManifest(options, key, *value, entry.settings);
  if (entry.request.model.empty() || entry.request.output.empty()) {
    throw ErrorAt(table, "each [[models]] table needs a model and an output");
  }
  return entry;
}

std::vector<ManifestEntry> ReadEntries(const toml::table& root,
                                       const std::filesystem::path& folder) {
  KeysAndValues defaults;
  for (const auto& [key, value] : InFileOrder(root)) {
    if (key == "defaults" && value->is_table()) {
      defaults = InFileOrder(*value->as_table());
    } else if (key != "models" || !value->is_array_of_tables()) {
      throw ErrorAt(*value, "unknown key ", Quoted(key),
                    ". The file holds [[models]] tables, and may hold one [defaults] table");
    }
  }
  const toml::array* models = root["models"].as_array();
  if (models == nullptr) throw UsageError("it has no [[models]] table");
  std::vector<ManifestEntry> entries;
  std::map<std::string, int> lines;
  for (const toml::node& node : *models) {
    entries.push_back(ReadEntry(*node.as_table(), defaults));
    const ConvertRequest& request = entries.back().request;
    for (const std::string& output : {request.output, request.options.report,
                                      request.options.depfile, request.options.emit_c}) {
      const auto [earlier, added] =
          lines.emplace(PlaceOf(TextOf(folder / PathOf(output))), node.source().begin.line);
      if (!added && !output.empty()) {
        throw ErrorAt(node, Quoted(output), " is also written by the table on line ",
                      earlier->second);
      }
    }
  }
  return entries;
}

toml::table ParseToml(const std::string& text) {
  if (text.find('\0') != std::string::npos) {
    throw UsageError("it holds zero bytes, as UTF-16 does. Save it as UTF-8");
  }
  for (const std::string& line : SplitAt(text, '\n')) {
    if (line.size() > kLongestManifestLine) {
      throw UsageError("a line is past the limit of ", kLongestManifestLine, " bytes");
    }
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const bool escape = error.description().find("escape") != std::string_view::npos;
    throw UsageError("line ", error.source().begin.line, ": ", Printable(error.description()),
                     escape ? ". Write paths with /" : "");
  }
}

}  // namespace

std::vector<ManifestEntry> ReadManifest(const std::string& path) {
  const auto file = OrThrow(MappedFile::Open(path));
  try {
    return ReadEntries(ParseToml(std::string(file->text())), PathOf(FolderOf(path)));
  } catch (const Error& error) {
    throw UsageError(Quoted(path), ": ", error.what());
  }
}

}  // namespace flatlite::cli
