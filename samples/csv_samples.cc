#include "samples/csv_samples.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

#include "samples/adapters.h"
#include "samples/csv_reader.h"
#include "samples/fitting.h"
#include "samples/unicode.h"
#include "support/status.h"

namespace flatlite {
namespace {

constexpr int kMostRowsAboveData = 20;

using Columns = std::vector<size_t>;

bool TakesText(const SampleInput& input) { return input.type.dtype == DType::kString; }

// Lowercase, with spaces and hyphens as underscores.
std::string HeadingKey(std::string_view heading) {
  std::string key = Lowercase(heading);
  std::replace_if(
      key.begin(), key.end(), [](char c) { return c == ' ' || c == '-'; }, '_');
  return key;
}

// The column headed "name", or else those headed "name_0", "name[1]", "name.2" and so on, in the
// order of their numbers.
Columns ColumnsHeaded(const CsvRow& header, const std::string& name) {
  const std::string key = HeadingKey(name);
  Columns exact;
  Columns numbered;
  for (size_t i = 0; i < header.cells.size(); ++i) {
    const std::string heading = HeadingKey(header.cells[i]);
    if (heading == key) {
      exact.push_back(i);
    } else if (heading.starts_with(key) &&
               heading.find_first_not_of("_.[]0123456789", key.size()) == std::string::npos) {
      numbered.push_back(i);
    }
  }
  std::stable_sort(numbered.begin(), numbered.end(), [&](size_t a, size_t b) {
    return NaturalLess(HeadingKey(header.cells[a]), HeadingKey(header.cells[b]));
  });
  return exact.empty() ? numbered : exact;
}

// The input's shape for this many elements. Unknown dimensions are 1, but for the last of them.
std::optional<Ints> ShapeOfRow(const Shape& shape, int64_t elements) {
  if (!shape.has_rank()) return Ints{1, elements};
  Ints dims;
  int last_unknown = 0;
  for (const Dim& dim : shape.dims()) {
    if (!dim.is_number()) last_unknown = static_cast<int>(dims.size());
    dims.push_back(dim.number_or(1));
  }
  const bool free = last_unknown > 0 || (shape.rank() == 1 && !shape[0].is_number());
  if (free && Product(dims) > 0) dims[last_unknown] = elements / Product(dims);
  return Product(dims) == elements ? std::optional(dims) : std::nullopt;
}

// As a spreadsheet shows a number, or a failed formula: "1,200.5", "(12%)", "#DIV/0!".
bool IsFormattedNumber(const std::string& cell) {
  if (cell.starts_with('#')) return cell.ends_with('!') || cell.ends_with('?');
  const size_t start = cell.starts_with('-');
  return cell.find_first_of("0123456789") != std::string::npos &&
         cell.find_first_not_of("0123456789.,' ()%$\u00a0\u202f\u20ac\u00a3", start) ==
             std::string::npos;
}

// Whether it has neither a number nor what stands for one, and so may be a title or a header.
bool HasNoNumber(const CsvRow& row) {
  if (std::all_of(row.cells.begin(), row.cells.end(), IsFormattedNumber)) return false;
  return std::none_of(row.cells.begin(), row.cells.end(), [](const std::string& cell) {
    const std::string word = Lowercase(cell);
    return ParseCsvNumber(cell) || word == "n/a" || word == "#n/a" || word == "null";
  });
}

// pandas heads unnamed columns 0, 1, 2 and so on, after an empty cell if it writes its index.
bool IsPandasHeader(const CsvRow& row, CsvReader below) {
  const size_t first = row.cells[0].empty();
  for (size_t i = first; i < row.cells.size(); ++i) {
    if (row.cells[i] != std::to_string(i - first)) return false;
  }
  if (first == 1) return true;
  CsvRow next;
  return row.cells.size() > 1 && below.Next(next).value_or(false) &&
         std::all_of(next.cells.begin(), next.cells.end(), [](const std::string& cell) {
           return cell.find_first_of(".,") != std::string::npos;
         });
}

// Where the samples start, and which columns feed each input.
struct CsvTable {
  CsvReader data;
  std::vector<Columns> named;  // Empty where a sole input takes all columns from the first on.
  size_t first_column = 0;
  size_t width = 0;  // Of the header, where it names the inputs.
};

absl::StatusOr<std::optional<CsvTable>> FindNamedColumns(CsvReader reader,
                                                         const std::vector<SampleInput>& inputs) {
  CsvRow row;
  for (int i = 0; i < kMostRowsAboveData; ++i) {
    FL_ASSIGN_OR_RETURN(const bool more, reader.Next(row));
    if (!more) break;
    if (!HasNoNumber(row)) continue;
    CsvTable table{.data = reader, .width = row.cells.size()};
    for (const SampleInput& input : inputs) {
      Columns columns = ColumnsHeaded(row, input.name);
      if (columns.empty() || !ShapeOfRow(input.type.shape, columns.size())) break;
      table.named.push_back(std::move(columns));
    }
    if (table.named.size() == inputs.size()) return table;
  }
  return std::nullopt;
}

absl::StatusOr<CsvTable> FindTable(const CsvReader& start, const std::vector<SampleInput>& inputs) {
  FL_ASSIGN_OR_RETURN(const std::optional<CsvTable> named, FindNamedColumns(start, inputs));
  if (named) return *named;
  FL_REQUIRE(inputs.size() == 1, "it needs a header row that names the columns of ", Join(inputs));
  CsvTable table{.data = start};
  CsvRow row;
  for (int i = 0; i < kMostRowsAboveData && !TakesText(inputs[0]); ++i) {
    CsvReader below = table.data;
    FL_ASSIGN_OR_RETURN(const bool more, below.Next(row));
    if (!more || !(HasNoNumber(row) || IsPandasHeader(row, below))) break;
    table.data = below;
    table.first_column = row.cells[0].empty();  // An index, or a margin.
  }
  return table;
}

class CsvSamples final : public SampleStream {
 public:
  CsvSamples(std::string path, std::shared_ptr<const void> text_owner, CsvTable table,
             std::vector<SampleInput> inputs)
      : path_(std::move(path)),
        text_owner_(std::move(text_owner)),
        table_(std::move(table)),
        inputs_(std::move(inputs)),
        reader_(table_.data) {}

  // Reads it all once, so that a fault in any row is found before the work starts, and settles what
  // the marks in its numbers mean.
  absl::Status Survey() {
    int64_t totals_line = 0;
    for (Sample sample;; ++count_) {
      FL_ASSIGN_OR_RETURN(const bool more, ReadSample(sample));
      if (!more) break;
      totals_line = IsRowOfTotals() ? row_.line : 0;
    }
    FL_REQUIRE(count_ > 0, "it has no samples");
    FL_REQUIRE(totals_line == 0, "line ", totals_line,
               " seems to hold totals, not a sample. Remove it");
    // Semicolons come from where a point separates thousands.
    const bool doubtful =
        decimal_mark_ == ',' || (decimal_mark_ == '.' && reader_.delimiter() == ';');
    FL_REQUIRE(!doubtful || mark_is_certain_, "the marks in numbers such as ", first_marked_,
               " could separate decimals or thousands. Save it with commas between cells, decimal "
               "points and no thousands separators");
    return Rewind();
  }

  absl::StatusOr<bool> Next(Sample& sample) override {
    absl::StatusOr<bool> more = ReadSample(sample);
    return more.ok() ? more : InContext(more.status(), Quoted(path_));
  }
  absl::Status Rewind() override {
    reader_ = table_.data;
    return absl::OkStatus();
  }
  std::optional<int64_t> count() const override { return count_; }
  std::string Describe(int64_t index) const override {
    CsvReader reader = table_.data;
    CsvRow row;
    for (int64_t i = 0; i <= index && reader.Next(row).value_or(false);) ++i;
    return Cat("line ", row.line, " of ", Quoted(path_));
  }
  bool cut_from_batch_axis() const override {
    return !inputs_.empty() && inputs_[0].type.shape.rank() != 0 &&
           MayEqual(inputs_[0].type.shape[0], 1);
  }

 private:
  absl::StatusOr<bool> ReadSample(Sample& sample) {
    FL_ASSIGN_OR_RETURN(const bool more, reader_.Next(row_));
    if (!more) return false;
    FL_REQUIRE(table_.named.empty() || row_.cells.size() <= table_.width, "line ", row_.line,
               " has ", Counted(row_.cells.size(), "column"), ", but the header has ",
               table_.width);
    sample.clear();
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const absl::StatusOr<Tensor> tensor =
          ReadTensor(table_.named.empty() ? AllColumns() : table_.named[i], inputs_[i]);
      if (!tensor.ok()) return InContext(tensor.status(), Cat("line ", row_.line));
      sample.push_back(*tensor);
    }
    return true;
  }

  // By its label, in a first column that feeds no input.
  bool IsRowOfTotals() const {
    static const std::set<std::string> kLabels{"average", "grand total", "mean",  "sum",
                                               "total",   "total:",      "totals"};
    const auto feeds = [](const Columns& columns) {
      return std::count(columns.begin(), columns.end(), 0) > 0;
    };
    const bool unused = table_.named.empty()
                            ? table_.first_column > 0
                            : std::none_of(table_.named.begin(), table_.named.end(), feeds);
    return unused && kLabels.contains(Lowercase(Cell(0)));
  }

  Columns AllColumns() const {
    Columns columns(row_.cells.size() - table_.first_column);
    std::iota(columns.begin(), columns.end(), table_.first_column);
    return columns;
  }

  std::string_view Cell(size_t column) const {
    return column < row_.cells.size() ? row_.cells[column] : std::string_view();
  }

  absl::StatusOr<CsvNumber> ReadNumber(size_t column, const SampleInput& input) {
    const std::string_view cell = Cell(column);
    const std::optional<CsvNumber> number = ParseCsvNumber(cell);
    FL_REQUIRE(number, "column ", column + 1, cell.empty() ? " is empty" : " holds " + Quoted(cell),
               ", but ", input, " needs a plain number");
    if (number->decimal_mark == 0) return *number;
    if (decimal_mark_ == 0) {
      decimal_mark_ = number->decimal_mark;
      first_marked_ = Cat(Quoted(cell), " on line ", row_.line);
    }
    FL_REQUIRE(number->decimal_mark == decimal_mark_, Quoted(cell),
               " has another decimal mark than ", first_marked_,
               ". Save the numbers without thousands separators");
    mark_is_certain_ |= !number->could_be_thousands;
    return *number;
  }

  absl::StatusOr<Tensor> ReadTensor(const Columns& columns, const SampleInput& input) {
    const std::optional<Ints> dims = ShapeOfRow(input.type.shape, columns.size());
    FL_REQUIRE(dims, "a row of ", Counted(columns.size(), "column"), " does not fit ", input,
               ". Keep only the input's columns, or head them ", Printable(input.name), "_0, ",
               Printable(input.name), "_1 and so on");
    if (TakesText(input)) {
      std::vector<std::string_view> strings;
      for (const size_t column : columns) strings.push_back(Cell(column));
      return Tensor::OfStrings(*dims, strings);
    }
    std::vector<double> reals;
    Ints integers;
    for (const size_t column : columns) {
      FL_ASSIGN_OR_RETURN(const CsvNumber number, ReadNumber(column, input));
      reals.push_back(number.value);
      if (number.integer) integers.push_back(*number.integer);
    }
    const bool exact = integers.size() == reals.size() && !input.type.quantization;
    return ConvertElements(exact ? Tensor::Of(*dims, integers) : Tensor::Of(*dims, reals), input);
  }

  std::string path_;
  std::shared_ptr<const void> text_owner_;
  CsvTable table_;
  std::vector<SampleInput> inputs_;
  CsvReader reader_;
  CsvRow row_;
  int64_t count_ = 0;
  char decimal_mark_ = 0;
  bool mark_is_certain_ = false;
  std::string first_marked_;
};

absl::StatusOr<std::unique_ptr<SampleStream>> OpenCsvRows(const std::string& path,
                                                          const std::shared_ptr<const void>& owner,
                                                          std::string_view text,
                                                          const std::vector<SampleInput>& inputs) {
  const CsvReader start(text, std::none_of(inputs.begin(), inputs.end(), TakesText));
  FL_ASSIGN_OR_RETURN(CsvTable table, FindTable(start, inputs));
  auto samples = std::make_unique<CsvSamples>(path, owner, std::move(table), inputs);
  FL_RETURN_IF_ERROR(samples->Survey());
  return samples;
}

}  // namespace

absl::StatusOr<std::unique_ptr<SampleStream>> OpenCsvSamples(
    const std::string& path, const std::shared_ptr<const MappedFile>& file,
    const std::vector<SampleInput>& inputs, const SampleOptions& options) {
  std::string_view text = file->text();
  std::shared_ptr<const void> owner = file;
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    auto utf8 = std::make_shared<const std::string>(Utf16ToUtf8(text, text[0] == '\xfe'));
    text = *utf8;
    owner = utf8;
  }
  FL_REQUIRE(text.substr(0, 4096).find('\0') == std::string_view::npos,
             "it is not an .npy, .npz, CSV, JPEG or PNG file");

  auto whole = OpenCsvRows(path, owner, text, inputs);
  const int64_t batch = FixedBatchSize(inputs);
  if (whole.ok()) return Capped(*std::move(whole), options);
  if (batch == 1) return whole;
  auto rows = OpenCsvRows(path, owner, text, WithBatchOfOne(inputs));
  if (!rows.ok()) return whole;
  return Capped(*std::move(rows), options, batch);
}

}  // namespace flatlite
