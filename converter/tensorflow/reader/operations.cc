#include "converter/tensorflow/reader/operations.h"

#include <algorithm>

#include "converter/tensorflow/reader/attributes.h"
#include "support/parse_number.h"
#include "support/text.h"

namespace flatlite {
namespace {

// Removes the text up to the first `separator`, and the separator.
std::string_view TakeUntil(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

template <class T>
T NumberIn(std::string_view text) {
  T number = 0;
  ParseNumber(text, number);
  return number;
}

// Commas separate values: 'text', tab, ? for a shape of unknown rank, a type's name, or a number.
SourceAttribute ParseDefault(std::string_view values) {
  SourceAttribute attribute;
  while (!values.empty()) {
    const std::string_view value = TakeUntil(values, ',');
    if (value.starts_with('\'')) {
      attribute.strings.emplace_back(value.substr(1, value.size() - 2));
    } else if (value == "tab") {
      attribute.strings.emplace_back("\t");
    } else if (value == "?") {
      attribute.shapes.push_back(Shape::Unranked());
    } else if (value == "true" || value == "false") {
      attribute.ints.push_back(value == "true" ? 1 : 0);
    } else if (value.find('.') != std::string_view::npos || value == "-inf") {
      attribute.floats.push_back(NumberIn<float>(value));
    } else if (value[0] >= 'a') {
      attribute.types.push_back(TypeNamed(value));
    } else {
      attribute.ints.push_back(NumberIn<int64_t>(value));
    }
  }
  return attribute;
}

}  // namespace

OperationDefinition KnownOperation(std::string_view name) {
  OperationDefinition definition;
  if (name.find_first_of(" \n") != std::string_view::npos || name.empty()) return definition;
  std::string_view rest = OperationTable();
  const size_t start = rest.find(Cat('\n', name, ' '));
  if (start == std::string_view::npos) return definition;
  rest.remove_prefix(start + name.size() + 2);

  if (rest.starts_with('[')) {
    definition.outputs.emplace();
    for (std::string_view outputs = TakeUntil(rest, ']').substr(1); !outputs.empty();) {
      std::string_view output = TakeUntil(outputs, ' ');
      const std::string_view output_name = TakeUntil(output, '*');
      definition.outputs->push_back({std::string(output_name), std::string(output)});
    }
  }
  // An indented line continues the row.
  do {
    for (std::string_view line = TakeUntil(rest, '\n'); !line.empty();) {
      std::string_view word = TakeUntil(line, ' ');
      const std::string_view attribute = TakeUntil(word, '=');
      if (!attribute.empty()) definition.defaults.emplace(attribute, ParseDefault(word));
    }
  } while (rest.starts_with(' '));
  return definition;
}

}  // namespace flatlite
