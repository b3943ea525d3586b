// Reads the values of options. Each function throws an Error that says what it expected.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/command.h"
#include "support/text.h"

namespace flatlite::cli {

template <class... Pieces>
Error UsageError(const Pieces&... pieces) {
  return {ErrorKind::kWrongUsage, Cat(pieces...)};
}

// Throws unless the argument was given.
void RequireArgument(const std::string& value, std::string_view what);

bool ParseSwitch(std::string_view text);
int64_t ParseInteger(std::string_view text, int64_t least, int64_t most = INT32_MAX);
double ParseReal(std::string_view text);
// "300000", "300kB", "1.5MiB". K, M and G alone are powers of 1024.
uint64_t ParseByteCount(std::string_view text);
// "1,224,224,3", with or without brackets. "?", "None" and -1 are unknown.
std::vector<int64_t> ParseShape(std::string_view text);
// The position among words that have bars between them, as "fast|reference".
int ParseChoice(std::string_view text, std::string_view words);

// ". Did you mean NAME?" for the known name that is a slip of the finger away, or else nothing.
std::string DidYouMean(std::string_view given, const std::vector<std::string>& known);

// Without the spaces around each part.
std::vector<std::string> SplitAt(std::string_view text, char separator);
// At the first "=". `form` is what to show where there is none.
std::pair<std::string, std::string> SplitAssignment(const std::string& text, std::string_view form);

Setter SetText(std::string& field);
Setter SetSwitch(bool& field);

template <class Field>
Setter SetInteger(Field& field, int64_t least, int64_t most = INT32_MAX) {
  return
      [&field, least, most](const std::string& text) { field = ParseInteger(text, least, most); };
}

// The words stand in the order of the enum's values.
template <class Enum>
Option ChoiceOption(std::string names, const std::string& words, std::string help, Enum& field) {
  return {std::move(names), words, std::move(help), [&field, words](const std::string& text) {
            field = static_cast<Enum>(ParseChoice(text, words));
          }};
}

}  // namespace flatlite::cli
