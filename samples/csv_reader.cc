#include "samples/csv_reader.h"

#include <algorithm>
#include <charconv>

#include "samples/unicode.h"
#include "support/status.h"

namespace flatlite {
namespace {

constexpr std::string_view kNoBreakSpace = "\xc2\xa0";
constexpr std::string_view kMinusSign = "\xe2\x88\x92";

// The first delimiter that about half of the first lines have outside quotes. The comma comes after
// the others, which are chosen when it is the decimal mark.
char FindDelimiter(std::string_view text, bool spaces_delimit) {
  constexpr int kLinesSeen = 40;
  const std::string_view candidates = spaces_delimit ? "\t;|, " : "\t;|,";
  std::vector<int> lines_with(candidates.size());
  int lines = 0;
  bool quoted = false;
  std::string seen;
  for (size_t at = 0; at <= text.size() && lines < kLinesSeen; ++at) {
    const char c = at < text.size() ? text[at] : '\n';
    quoted ^= c == '"';
    if (quoted) continue;
    if (c != '\n' && c != '\r') {
      if (seen.find(c) == std::string::npos) seen += c;
    } else if (seen.find_first_not_of(' ') != std::string::npos) {
      ++lines;
      for (size_t i = 0; i < candidates.size(); ++i) {
        lines_with[i] += seen.find(candidates[i]) != std::string::npos;
      }
      seen.clear();
    }
  }
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (lines_with[i] > 0 && lines_with[i] * 2 >= lines - 1) return candidates[i];
  }
  return ',';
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

CsvReader::CsvReader(std::string_view text, bool spaces_delimit) : rest_(text) {
  if (rest_.starts_with("\xef\xbb\xbf")) rest_.remove_prefix(3);
  if (rest_.ends_with('\x1a')) rest_.remove_suffix(1);                  // DOS's end of file.
  if (rest_.starts_with("sep=") && rest_.find_first_of("\r\n") == 5) {  // Excel's hint.
    delimiter_ = rest_[4];
    rest_.remove_prefix(5);
    SkipLineBreak();
  } else {
    delimiter_ = FindDelimiter(rest_, spaces_delimit);
  }
}

void CsvReader::SkipPadding() {
  while (rest_.starts_with(' ')) rest_.remove_prefix(1);
}

void CsvReader::SkipLineBreak() {
  if (rest_.starts_with('\r')) rest_.remove_prefix(1);
  if (rest_.starts_with('\n')) rest_.remove_prefix(1);
  ++line_;
}

absl::StatusOr<std::string> CsvReader::ReadCell() {
  const char ends[] = {delimiter_, '\r', '\n'};
  const auto cell_end = [&] { return std::min(rest_.find_first_of(ends, 0, 3), rest_.size()); };
  SkipPadding();
  if (!rest_.starts_with('"')) {
    const size_t end = cell_end();
    std::string cell(WithoutSpaces(rest_.substr(0, end)));
    rest_.remove_prefix(end);
    return cell;
  }
  std::string cell;
  for (bool first = true; rest_.starts_with('"'); first = false) {
    const size_t close = rest_.find('"', 1);
    FL_REQUIRE(close != std::string_view::npos, "a quote on line ", line_, " is never closed");
    cell += first ? rest_.substr(1, close - 1) : rest_.substr(0, close);
    rest_.remove_prefix(close + 1);
  }
  line_ += std::count(cell.begin(), cell.end(), '\n');
  const size_t end = cell_end();
  FL_REQUIRE(WithoutSpaces(rest_.substr(0, end)).empty(), "line ", line_,
             " has text after a closing quote");
  rest_.remove_prefix(end);
  return cell;
}

absl::StatusOr<bool> CsvReader::Next(CsvRow& row) {
  row.cells.clear();
  while (row.cells.empty() && !rest_.empty()) {
    row.line = line_;
    for (bool more = true; more;) {
      FL_ASSIGN_OR_RETURN(std::string cell, ReadCell());
      row.cells.push_back(std::move(cell));
      more = rest_.starts_with(delimiter_);
      if (more) rest_.remove_prefix(1);
    }
    SkipLineBreak();
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
  }
  return !row.cells.empty();
}

std::optional<CsvNumber> ParseCsvNumber(std::string_view cell) {
  cell = WithoutSpaces(cell);
  std::string text = Lowercase(cell.starts_with('+') ? cell.substr(1) : cell);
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
  const char* end = text.data() + text.size();
  const auto real = std::from_chars(text.data(), end, number.value);
  if (real.ec != std::errc() || real.ptr != end) return std::nullopt;
  int64_t integer = 0;
  const auto whole = std::from_chars(text.data(), end, integer);
  if (whole.ec == std::errc() && whole.ptr == end) number.integer = integer;
  return number;
}

}  // namespace flatlite
