#include "samples/csv_reader.h"

#include <csv.h>

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "support/parse_number.h"
#include "support/status.h"

namespace flatlite {
namespace {

constexpr std::string_view kNoBreakSpace = "\xc2\xa0";
constexpr std::string_view kMinusSign = "\xe2\x88\x92";

// Whether about half of the first rows have several cells.
bool SplitsRows(CsvReader reader) {
  constexpr int kRowsSeen = 40;
  int rows = 0;
  int split = 0;
  for (CsvRow row; rows < kRowsSeen && reader.Next(row).value_or(false); ++rows) {
    split += row.cells.size() > 1;
  }
  return split > 0 && split * 2 >= rows - 1;
}

std::string_view WithoutSpaces(std::string_view text) {
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space :
         {std::string_view(" "), std::string_view("\t"), kNoBreakSpace}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

}  // namespace

CsvReader CsvReader::Open(std::string_view text, bool spaces_delimit) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  if (text.ends_with('\x1a')) text.remove_suffix(1);                  // DOS's end of file.
  if (text.starts_with("sep=") && text.find_first_of("\r\n") == 5) {  // Excel's hint.
    CsvReader reader(text, text[4]);
    reader.TakeLine();
    return reader;
  }
  // The comma is tried after the delimiters that files with decimal commas use.
  for (const char delimiter : std::string_view(spaces_delimit ? "\t;|, " : "\t;|,")) {
    if (SplitsRows({text, delimiter})) return {text, delimiter};
  }
  return {text, ','};
}

std::string_view CsvReader::TakeLine() {
  const size_t end = std::min(rest_.find_first_of("\r\n"), rest_.size());
  const std::string_view line = rest_.substr(0, end + 1 + rest_.substr(end).starts_with("\r\n"));
  rest_.remove_prefix(line.size());
  ++lines_taken_;
  return line;
}

absl::StatusOr<bool> CsvReader::Next(CsvRow& row) {
  csv_parser parser;
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
  const absl::Cleanup release = [&] { csv_free(&parser); };
  csv_set_delim(&parser, delimiter_);
  struct Parsed {
    std::vector<std::string>& cells;
    bool ended = true;
  } parsed{row.cells};
  const auto on_cell = [](void* text, size_t size, void* to) {
    static_cast<Parsed*>(to)->cells.emplace_back(std::string_view(static_cast<char*>(text), size));
  };
  const auto on_end = [](int /*character*/, void* to) { static_cast<Parsed*>(to)->ended = true; };

  row.cells.clear();
  while (row.cells.empty() && !rest_.empty()) {
    row.line = lines_taken_ + 1;
    // A line at a time, so that the parser stops at the row's end.
    for (parsed.ended = false; !parsed.ended && !rest_.empty();) {
      const std::string_view line = TakeLine();
      FL_REQUIRE(
          csv_parse(&parser, line.data(), line.size(), on_cell, on_end, &parsed) == line.size(),
          "line ", lines_taken_, " has a stray quote. Put the whole cell in quotes, and ",
          "double those inside it");
    }
    FL_REQUIRE(csv_fini(&parser, on_cell, on_end, &parsed) == 0, "a quote on line ", row.line,
               " is never closed");
    if (delimiter_ == ' ') std::erase(row.cells, "");
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
  }
  return !row.cells.empty();
}

std::optional<CsvNumber> ParseCsvNumber(std::string_view cell) {
  cell = WithoutSpaces(cell);
  std::string text =
      absl::AsciiStrToLower(std::string(cell.starts_with('+') ? cell.substr(1) : cell));
  if (text == "true" || text == "false") text = text == "true" ? "1" : "0";
  if (text.starts_with(kMinusSign)) text.replace(0, kMinusSign.size(), "-");

  CsvNumber number;
  if (const size_t mark = text.find_first_of(".,"); mark != std::string::npos) {
    number.decimal_mark = text[mark];
    text[mark] = '.';
    const size_t first = text.starts_with('-');
    number.could_be_thousands = text.size() == mark + 4 && mark > first && mark <= first + 3 &&
                                text[first] != '0' && text.find('e') == std::string::npos;
  }
  if (!ParseNumber(text, number.value)) return std::nullopt;
  if (int64_t integer = 0; ParseNumber(text, integer)) number.integer = integer;
  return number;
}

}  // namespace flatlite
