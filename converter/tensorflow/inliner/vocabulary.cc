#include "converter/tensorflow/inliner/vocabulary.h"

#include <algorithm>
#include <string>
#include <vector>

#include "converter/tensorflow/reader/body.h"
#include "support/parse_number.h"
#include "support/status.h"

namespace flatlite {
namespace {

// What an index may be instead of a column's number.
constexpr int64_t kLineNumberColumn = -1;
constexpr int64_t kWholeLineColumn = -2;

template <class T>
absl::StatusOr<Tensor> ParseCells(const std::vector<std::string_view>& cells) {
  std::vector<T> numbers(cells.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    std::string_view cell = cells[i];
    cell.remove_prefix(std::min(cell.find_first_not_of(" \t+"), cell.size()));
    cell = cell.substr(0, cell.find_last_not_of(" \t") + 1);
    FL_REQUIRE(ParseNumber(cell, numbers[i]), "line ", i + 1, ": ", Quoted(cells[i]), " is not a ",
               NumpyName(DTypeOf<T>()));
  }
  return Tensor::Of<T>({std::ssize(cells)}, numbers);
}

absl::StatusOr<Tensor> VocabularyColumn(std::vector<std::string_view> cells, int64_t column,
                                        DType dtype, const SourceAttributes& attributes) {
  if (column == kLineNumberColumn) {
    const int64_t offset = IntOf(attributes, "offset");
    FL_REQUIRE(dtype == DType::kI64 && offset <= INT64_MAX - std::ssize(cells),
               "line numbers must fit int64");
    std::vector<int64_t> numbers;
    for (int64_t i = 0; i < std::ssize(cells); ++i) numbers.push_back(offset + i);
    return Tensor::Of<int64_t>({std::ssize(cells)}, numbers);
  }
  const std::string delimiter = TextOf(attributes, "delimiter");
  for (size_t i = 0; column != kWholeLineColumn && i < cells.size(); ++i) {
    FL_REQUIRE(column >= 0 && delimiter.size() == 1, "its column or delimiter is not valid");
    for (int64_t skipped = 0; skipped < column; ++skipped) {
      const size_t end = cells[i].find(delimiter);
      FL_REQUIRE(end != std::string_view::npos, "line ", i + 1, " has too few columns");
      cells[i].remove_prefix(end + 1);
    }
    cells[i] = cells[i].substr(0, cells[i].find(delimiter));
  }
  switch (dtype) {
    case DType::kString: return Tensor::OfStrings({std::ssize(cells)}, cells);
    case DType::kI32: return ParseCells<int32_t>(cells);
    case DType::kI64: return ParseCells<int64_t>(cells);
    case DType::kF32: return ParseCells<float>(cells);
    case DType::kF64: return ParseCells<double>(cells);
    default: return Unsupported("a text file cannot fill a table with ", NumpyName(dtype));
  }
}

}  // namespace

absl::StatusOr<SourceTable> ParseVocabulary(std::string_view text,
                                            const SourceAttributes& attributes, DType key_type,
                                            DType value_type) {
  constexpr size_t kLargest = size_t{256} << 20;
  if (text.size() > kLargest) return Unsupported("it is past the limit of ", FormatBytes(kLargest));
  // TensorFlow drops every carriage return, wherever it stands.
  std::string plain(text);
  std::erase(plain, '\r');
  const int64_t wanted = IntOf(attributes, "vocab_size", -1);
  std::vector<std::string_view> lines;
  for (std::string_view rest = plain; !rest.empty() && std::ssize(lines) != wanted;) {
    lines.push_back(rest.substr(0, rest.find('\n')));
    FL_REQUIRE(!lines.back().empty(), "line ", lines.size(), " is empty");
    rest.remove_prefix(std::min(lines.back().size() + 1, rest.size()));
  }
  FL_REQUIRE(wanted < 0 || std::ssize(lines) == wanted, "it has ", Counted(lines.size(), "line"),
             ", and the model expects ", wanted);
  SourceTable table;
  FL_ASSIGN_OR_RETURN(
      table.keys, VocabularyColumn(lines, IntOf(attributes, "key_index"), key_type, attributes));
  FL_ASSIGN_OR_RETURN(table.values, VocabularyColumn(lines, IntOf(attributes, "value_index"),
                                                     value_type, attributes));
  return table;
}

}  // namespace flatlite
