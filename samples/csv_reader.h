// Splits delimited text into cells, as spreadsheets and scripts save it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace flatlite {

struct CsvRow {
  int64_t line = 0;                // From 1.
  std::vector<std::string> cells;  // Without the empty ones at the end.
};

// A position in the text. A copy reads on from the same place.
class CsvReader {
 public:
  // Finds the delimiter: a comma, semicolon, tab or bar, or else, if `spaces_delimit`, spaces.
  static CsvReader Open(std::string_view text, bool spaces_delimit);

  // Skips empty rows. False at the end.
  absl::StatusOr<bool> Next(CsvRow& row);

  char delimiter() const { return delimiter_; }

 private:
  CsvReader(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  std::string_view TakeLine();

  std::string_view rest_;
  char delimiter_;
  int64_t lines_taken_ = 0;
};

// A cell's number, with the mark between its whole part and its fraction, if it has one.
struct CsvNumber {
  double value = 0;
  std::optional<int64_t> integer;  // Exact, where the cell is only digits.
  char decimal_mark = 0;
  bool could_be_thousands = false;  // As "1,234" could.
};

std::optional<CsvNumber> ParseCsvNumber(std::string_view cell);

}  // namespace flatlite
