#include "samples/csv_samples.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "samples/adapters.h"
#include "samples/csv_table.h"
#include "samples/fitting.h"
#include "samples/labels.h"
#include "support/status.h"

namespace flatlite {
namespace {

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
      if (table_.labels && labels().empty()) {
        label_problem_ = Cat("the label ", Quoted(Cell(*table_.labels)), " on line ", row_.line,
                             " of ", Quoted(path_), " is not a class number");
        table_.labels.reset();
      }
    }
    FL_REQUIRE(count_ > 0, "it has no samples");
    FL_REQUIRE(totals_line == 0, "line ", totals_line,
               " seems to hold totals, not a sample. Remove it");
    // Semicolons suggest a locale in which a point separates thousands.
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
  absl::StatusOr<bool> Skip() override { return reader_.Next(row_); }
  absl::Status Rewind() override {
    reader_ = table_.data;
    return absl::OkStatus();
  }
  std::optional<int64_t> count() const override { return count_; }
  Ints labels() const override {
    const auto number = table_.labels ? ParseCsvNumber(Cell(*table_.labels)) : std::nullopt;
    const auto label = number ? AsClassNumber(number->value) : std::nullopt;
    return label ? Ints{*label} : Ints();
  }
  std::string label_problem() const override { return label_problem_; }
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
    FL_REQUIRE(row_.cells.size() <= table_.width, "line ", row_.line, " has ",
               Counted(row_.cells.size(), "column"), ", but the header has ", table_.width);
    sample.clear();
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const absl::StatusOr<Tensor> tensor =
          ReadTensor(table_.columns.empty() ? AllColumns() : table_.columns[i], inputs_[i]);
      if (!tensor.ok()) return InContext(tensor.status(), Cat("line ", row_.line));
      sample.push_back(*tensor);
    }
    return true;
  }

  // By its label, in a first column that feeds no input.
  bool IsRowOfTotals() const {
    static const std::set<std::string> kLabels{"average", "grand total", "mean",  "sum",
                                               "total",   "total:",      "totals"};
    const auto feeds = [](const Columns& columns) { return std::ranges::count(columns, 0) > 0; };
    return kLabels.contains(absl::AsciiStrToLower(std::string(Cell(0)))) &&
           std::ranges::none_of(table_.columns, feeds);
  }

  Columns AllColumns() const {
    Columns columns(row_.cells.size());
    std::iota(columns.begin(), columns.end(), 0);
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
    FL_ASSIGN_OR_RETURN(const Ints dims, ShapeOfRow(input, columns.size()));
    if (input.type.dtype == DType::kString) {
      std::vector<std::string_view> strings;
      for (const size_t column : columns) strings.push_back(Cell(column));
      return Tensor::OfStrings(dims, strings);
    }
    std::vector<double> reals;
    Ints integers;
    for (const size_t column : columns) {
      FL_ASSIGN_OR_RETURN(const CsvNumber number, ReadNumber(column, input));
      reals.push_back(number.value);
      if (number.integer) integers.push_back(*number.integer);
    }
    const bool exact = integers.size() == reals.size() && !input.type.quantization;
    return ConvertElements(exact ? Tensor::Of(dims, integers) : Tensor::Of(dims, reals), input);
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
  std::string label_problem_;
};

absl::StatusOr<std::unique_ptr<SampleStream>> OpenCsvRows(const std::string& path,
                                                          const std::shared_ptr<const void>& owner,
                                                          std::string_view text,
                                                          const std::vector<SampleInput>& inputs) {
  FL_ASSIGN_OR_RETURN(CsvTable table, FindTable(text, inputs));
  auto samples = std::make_unique<CsvSamples>(path, owner, std::move(table), inputs);
  FL_RETURN_IF_ERROR(samples->Survey());
  return samples;
}

}  // namespace

absl::StatusOr<std::unique_ptr<SampleStream>> OpenCsvSamples(
    const std::string& path, const std::shared_ptr<const MappedFile>& file,
    const std::vector<SampleInput>& inputs, const SampleOptions& options) {
  const std::string_view text = file->text();
  FL_REQUIRE(text.substr(0, 4096).find('\0') == std::string_view::npos,
             "it is not an .npy, .npz, JPEG or PNG file, nor CSV in UTF-8: it holds zero bytes, as "
             "UTF-16 does. Save text as UTF-8");

  auto whole = OpenCsvRows(path, file, text, inputs);
  const int64_t batch = FixedBatchSize(inputs);
  if (batch > 1) {
    if (auto rows = OpenCsvRows(path, file, text, WithBatchOfOne(inputs)); rows.ok()) {
      FL_REQUIRE(!whole.ok(), "each row could be a whole batch of ", batch, " for ", Join(inputs),
                 ", or one row of it. Give arrays instead");
      return Capped(*std::move(rows), options, batch);
    }
  }
  if (!whole.ok()) return whole;
  return Capped(*std::move(whole), options);
}

}  // namespace flatlite
