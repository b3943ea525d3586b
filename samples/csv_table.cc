#include "samples/csv_table.h"

#include <algorithm>
#include <numeric>
#include <string>

#include "absl/strings/ascii.h"
#include "samples/fitting.h"
#include "samples/labels.h"
#include "support/status.h"

namespace flatlite {
namespace {

constexpr std::string_view kDigits = "0123456789";

// The axis that takes up a row of any length, if there is one.
std::optional<int> OpenAxis(const Shape& shape) {
  if (!shape.has_rank()) return 1;
  for (int axis = shape.rank() - 1; axis >= (shape.rank() > 1 ? 1 : 0); --axis) {
    if (!shape[axis].is_number()) return axis;
  }
  return std::nullopt;
}

// Lowercase, with spaces and hyphens as underscores, and without the mark that numpy.savetxt adds.
std::string HeadingKey(std::string_view heading) {
  std::string key =
      absl::AsciiStrToLower(std::string(heading.substr(heading.starts_with("# ") ? 2 : 0)));
  std::ranges::replace(key, ' ', '_');
  std::ranges::replace(key, '-', '_');
  return key;
}

// The column headed "name", or else those headed "name_0", "name[1]", "name.2" and so on, in the
// order of their numbers. None where they repeat a heading or do not fit.
Columns ColumnsHeaded(const CsvRow& header, const SampleInput& input) {
  const std::string key = HeadingKey(input.name);
  std::vector<std::pair<std::string, size_t>> found;
  for (size_t i = 0; i < header.cells.size(); ++i) {
    const std::string heading = HeadingKey(header.cells[i]);
    if (heading.starts_with(key) &&
        heading.find_first_not_of("_.[]0123456789", key.size()) == std::string::npos) {
      found.emplace_back(heading, i);
    }
  }
  std::ranges::stable_sort(found, NaturalLess, [](const auto& each) { return each.first; });
  const auto is_numbered = [&](const auto& each) { return each.first != key; };
  if (!std::ranges::all_of(found, is_numbered)) std::erase_if(found, is_numbered);
  Columns columns;
  for (size_t i = 0; i < found.size(); ++i) {
    if (i > 0 && found[i].first == found[i - 1].first) return {};
    columns.push_back(found[i].second);
  }
  return ShapeOfRow(input, columns.size()).ok() ? columns : Columns();
}

// A number, or what a spreadsheet shows in its place: "1,200.5", "(12%)", "n/a", "#DIV/0!".
bool StandsForNumber(const std::string& cell) {
  const std::string word = absl::AsciiStrToLower(cell);
  return ParseCsvNumber(cell) || word == "n/a" || word == "#n/a" || word == "null" ||
         (cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?'))) ||
         (cell.find_first_of(kDigits) != std::string::npos &&
          cell.find_first_not_of("0123456789.,' ()%$\u00a0\u202f\u20ac\u00a3",
                                 cell.starts_with('-')) == std::string::npos);
}

// pandas heads unnamed columns 0, 1, 2 and so on. Returns how many, or 0 for other numbers.
size_t CountedHeadings(const CsvRow& row) {
  size_t count = 0;
  for (size_t i = 0; i < row.cells.size(); ++i) {
    const std::string& cell = row.cells[i];
    if ((i == 0 && cell.empty()) || NamesLabels(absl::AsciiStrToLower(cell))) continue;
    if (cell != Cat(count++)) return 0;
  }
  return count;
}

// Leaves `reader` below the header, or at the start if there is none. A header has no numbers.
// Above it may stand titles, which start with a word and are narrower, or have a gap below them.
absl::StatusOr<CsvRow> ReadHeader(CsvReader& reader, const std::vector<SampleInput>& inputs) {
  constexpr int kMostRowsAboveData = 20;
  CsvRow header;
  CsvRow row;
  CsvReader below = reader;
  size_t widest = 0;
  for (int i = 0; i < kMostRowsAboveData; ++i, widest = std::max(widest, row.cells.size())) {
    const int64_t above = row.line;
    FL_ASSIGN_OR_RETURN(const bool more, below.Next(row));
    if (!more) break;
    if (below.delimiter() == ' ' && row.cells[0] == "#" && row.cells.size() > 1) {
      row.cells.erase(row.cells.begin());
    }
    const size_t counted = CountedHeadings(row);
    FL_REQUIRE(counted < row.cells.size() || counted <= widest, "line ", row.line,
               " counts up from 0, so it could be a header or a sample. Put a header of names in ",
               "its place, or above it");
    const bool numbered = counted > 0 && counted < row.cells.size();
    const bool set_apart = row.line > above + 1 || (widest == 1 && row.cells[0].starts_with('#'));
    if ((row.cells.size() > widest || (above == header.line && set_apart)) &&
        (numbered || std::ranges::none_of(row.cells, StandsForNumber))) {
      header = row;
      reader = below;
      const auto lacks = [&](const SampleInput& input) {
        return ColumnsHeaded(row, input).empty();
      };
      if (numbered || std::ranges::none_of(inputs, lacks)) break;
    } else if (StandsForNumber(row.cells[0])) {
      break;
    }
  }
  return header;
}

// For a sole numeric input: all columns but the labels, and an index without a heading.
absl::StatusOr<Columns> SoleInputColumns(const CsvRow& header, const CsvTable& table,
                                         const SampleInput& input) {
  const size_t first = header.cells[0].empty() ? 1 : 0;
  Columns all(header.cells.size() - first);
  std::iota(all.begin(), all.end(), first);
  std::erase(all, table.labels);
  FL_REQUIRE(!all.empty(), "it has only labels, and no column for ", input);
  const Columns& named = table.columns[0];
  if (!named.empty() && (named.size() >= all.size() || !ShapeOfRow(input, all.size()).ok())) {
    return named;
  }
  if (all.size() == 1 || !OpenAxis(input.type.shape)) return all;
  // If the input takes any number of columns, their count cannot reveal an id or a target among
  // them.
  for (const size_t column : all) {
    const std::string& heading = header.cells[column];
    FL_REQUIRE(named.empty() ? !heading.empty() && kDigits.find(heading.back()) != std::string::npos
                             : std::ranges::count(named, column) > 0,
               "the column ", Quoted(heading), " may or may not be part of ", input,
               ". Keep only the input's columns, and head them ", Printable(input.name), "_0, ",
               Printable(input.name), "_1 and so on");
  }
  return all;
}

}  // namespace

absl::StatusOr<Ints> ShapeOfRow(const SampleInput& input, int64_t elements) {
  const Shape& shape = input.type.shape;
  Ints dims(shape.has_rank() ? shape.rank() : 2, 1);
  for (int axis = 0; axis < shape.rank(); ++axis) dims[axis] = shape[axis].number_or(1);
  const std::optional<int> open = OpenAxis(shape);
  if (open && Product(dims) > 0) dims[*open] = elements / Product(dims);
  FL_REQUIRE(Product(dims) == elements, "a row of ", Counted(elements, "column"), " does not fit ",
             input, ". Keep only the input's columns, or head them ", Printable(input.name), "_0, ",
             Printable(input.name), "_1 and so on");
  return dims;
}

absl::StatusOr<CsvTable> FindTable(std::string_view text, const std::vector<SampleInput>& inputs) {
  const bool takes_text = std::ranges::any_of(
      inputs, [](const SampleInput& input) { return input.type.dtype == DType::kString; });
  CsvTable table{.data = CsvReader::Open(text, !takes_text)};
  FL_ASSIGN_OR_RETURN(const CsvRow header, ReadHeader(table.data, inputs));
  for (size_t i = 0; i < header.cells.size() && !table.labels; ++i) {
    const std::string key = HeadingKey(header.cells[i]);
    const auto feeds = [&](const SampleInput& input) { return HeadingKey(input.name) == key; };
    if (NamesLabels(key) && std::ranges::none_of(inputs, feeds)) table.labels = i;
  }
  for (const SampleInput& input : inputs) table.columns.push_back(ColumnsHeaded(header, input));
  if (inputs.size() != 1 || takes_text) {
    FL_REQUIRE(std::ranges::none_of(table.columns, &Columns::empty),
               "it needs a header row that names the columns of ", Join(inputs));
  } else {
    CsvRow first;
    FL_RETURN_IF_ERROR(CsvReader(table.data).Next(first).status());
    // One that names nothing, and is not as wide as the samples, is a title.
    const bool title = table.columns[0].empty() && !table.labels &&
                       header.cells.size() != first.cells.size() &&
                       (header.cells.size() == 1 || !OpenAxis(inputs[0].type.shape));
    if (header.cells.empty() || title) return CsvTable{.data = table.data};
    FL_ASSIGN_OR_RETURN(table.columns[0], SoleInputColumns(header, table, inputs[0]));
  }
  table.width = header.cells.size();
  return table;
}

}  // namespace flatlite
