#include "cli/values.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "absl/strings/ascii.h"
#include "support/parse_number.h"

namespace flatlite::cli {
namespace {

std::string_view Trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

// How many characters must be added, dropped or changed.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c != b[j - 1])});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

void RequireArgument(const std::string& value, std::string_view what) {
  if (value.empty()) throw UsageError(what, " is missing. --help shows the usage");
}

bool ParseSwitch(std::string_view text) {
  const std::string word = absl::AsciiStrToLower(std::string(text));
  if (word == "true" || word == "1") return true;
  if (word == "false" || word == "0") return false;
  throw UsageError(Quoted(text), " is neither true nor false");
}

int64_t ParseInteger(std::string_view text, int64_t least, int64_t most) {
  int64_t number = 0;
  if (ParseNumber(text, number) && number >= least && number <= most) return number;
  throw UsageError(Quoted(text), " is not a whole number from ", least, " to ", most);
}

double ParseReal(std::string_view text) {
  double number = 0;
  if (ParseNumber(text, number) && std::isfinite(number)) return number;
  throw UsageError(Quoted(text), " is not a number such as 30 or 127.5");
}

uint64_t ParseByteCount(std::string_view text) {
  static const std::map<std::string, double> kUnits{
      {"", 1},       {"b", 1},      {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},    {"k", 0x1p10},
      {"m", 0x1p20}, {"g", 0x1p30}, {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}};
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto unit = kUnits.find(absl::AsciiStrToLower(std::string(Trimmed(text.substr(digits)))));
  double number = 0;
  if (unit == kUnits.end() || !ParseNumber(text.substr(0, digits), number) ||
      number * unit->second > 0x1p62 || (unit->second == 1 && number != std::floor(number))) {
    throw UsageError(Quoted(text), " is not a size such as 300000, 300kB or 1.5MiB");
  }
  return static_cast<uint64_t>(std::llround(number * unit->second));
}

std::vector<int64_t> ParseShape(std::string_view text) {
  std::string_view list = Trimmed(text);
  if ((list.starts_with('[') && list.ends_with(']')) ||
      (list.starts_with('(') && list.ends_with(')'))) {
    list = list.substr(1, list.size() - 2);
  }
  std::vector<int64_t> shape;
  if (list.empty()) return shape;
  for (const std::string& part : SplitAt(list, ',')) {
    int64_t size = -1;
    if (part != "?" && part != "None" &&
        (!ParseNumber(part, size) || size < -1 || size > INT32_MAX)) {
      throw UsageError(Quoted(text), " is not a shape such as 1,224,224,3");
    }
    shape.push_back(size);
  }
  return shape;
}

int ParseChoice(std::string_view text, std::string_view words) {
  const std::vector<std::string> choices = SplitAt(words, '|');
  const auto found =
      std::find(choices.begin(), choices.end(), absl::AsciiStrToLower(std::string(text)));
  if (found == choices.end()) throw UsageError(Quoted(text), " is not one of ", Join(choices));
  return static_cast<int>(found - choices.begin());
}

std::string DidYouMean(std::string_view given, const std::vector<std::string>& known) {
  size_t least = 3;
  std::string hint;
  for (const std::string& name : known) {
    const size_t distance = EditDistance(given, name);
    if (distance >= least || distance * 2 >= name.size()) continue;
    least = distance;
    hint = Cat(". Did you mean ", name, '?');
  }
  return hint;
}

std::vector<std::string> SplitAt(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(Trimmed(text.substr(start, end - start)));
    start = end + 1;
  }
  return parts;
}

std::pair<std::string, std::string> SplitAssignment(const std::string& text,
                                                    std::string_view form) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw UsageError(Quoted(text), " does not have the form ", form);
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

Setter SetText(std::string& field) {
  return [&field](const std::string& text) {
    if (text.empty()) throw UsageError("the value is empty");
    field = text;
  };
}

Setter SetSwitch(bool& field) {
  return [&field](const std::string& text) { field = ParseSwitch(text); };
}

}  // namespace flatlite::cli
