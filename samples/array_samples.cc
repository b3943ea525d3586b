#include "samples/array_samples.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "samples/array_file.h"
#include "samples/fitting.h"
#include "samples/labels.h"
#include "samples/npy.h"
#include "samples/sample_limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

using LayOut = absl::StatusOr<SampleLayout> (*)(const Ints& array, const SampleInput& input);

// Where one input's values come from: one array of all samples, or one array for each.
class ArrayColumn {
 public:
  static absl::StatusOr<ArrayColumn> Whole(const StoredBytes& array, const SampleInput& input,
                                           LayOut lay_out) {
    ArrayColumn column(input, {array});
    FL_RETURN_IF_ERROR(column.OpenArray(0, lay_out));
    column.count_ = column.layout_.count;
    column.whole_ = true;
    return column;
  }

  static ArrayColumn Numbered(std::vector<StoredBytes> arrays, const SampleInput& input) {
    return {input, std::move(arrays)};
  }

  const SampleInput& input() const { return input_; }
  int64_t count() const { return count_; }
  bool cut_from_batch_axis() const { return layout_.cut_from_batch_axis; }
  bool has_elements() const { return !whole_ || Product(layout_.dims) > 0; }

  // The rows of each sample. The first axis of an unsliced sample is a batch only if it has other
  // axes.
  int64_t rows() const {
    return whole_ && (cut_from_batch_axis() || layout_.dims.size() > 1) ? layout_.dims[0] : 1;
  }

  // Each sample is read or skipped, in order from zero, any number of times.
  absl::StatusOr<Tensor> Read(int64_t index) {
    FL_RETURN_IF_ERROR(whole_ ? OpenWhole(index) : OpenArray(index, LayOutOneSample));
    FL_ASSIGN_OR_RETURN(const Tensor stored, reader_->Read(layout_.dims));
    return ConvertElements(stored, input_);
  }

  absl::Status Skip(int64_t index) {
    if (!whole_) return absl::OkStatus();
    FL_RETURN_IF_ERROR(OpenWhole(index));
    return reader_->Skip(layout_.dims);
  }

  // After one whole pass has verified the checksum, later ones need not read what they skip.
  void MarkVerified() {
    if (whole_) arrays_[0].crc.reset();
  }

 private:
  ArrayColumn(SampleInput input, std::vector<StoredBytes> arrays)
      : input_(std::move(input)), arrays_(std::move(arrays)), count_(arrays_.size()) {}

  absl::Status OpenWhole(int64_t index) {
    if (index > 0) return absl::OkStatus();
    FL_ASSIGN_OR_RETURN(reader_, NpyReader::Open(arrays_[0]));
    return absl::OkStatus();
  }

  absl::Status OpenArray(int64_t index, LayOut lay_out) {
    FL_ASSIGN_OR_RETURN(reader_, NpyReader::Open(arrays_[index]));
    FL_ASSIGN_OR_RETURN(layout_, lay_out(reader_->dims(), input_));
    return absl::OkStatus();
  }

  SampleInput input_;
  std::vector<StoredBytes> arrays_;
  int64_t count_;
  bool whole_ = false;
  SampleLayout layout_;
  std::optional<NpyReader> reader_;
};

absl::Status NoArrayFor(const SampleInput& input, const ArrayFile& arrays) {
  FL_REQUIRE(!arrays.contains(""),
             "an .npy file feeds only one input. Use an .npz with an array named after each");
  constexpr size_t kShown = 8;
  std::vector<std::string> names;
  for (const auto& entry : arrays) {
    names.push_back(names.size() < kShown ? Quoted(entry.first) : "...");
    if (names.size() > kShown) break;
  }
  return Damaged("no array is named after ", input, ". It holds ",
                 names.empty() ? "none" : Join(names), ". Name it as in numpy.savez(file, ",
                 Printable(input.name), "=array)");
}

absl::StatusOr<ArrayColumn> FindColumn(const ArrayFile& arrays, const SampleInput& input,
                                       bool sole_input, LayOut lay_out) {
  if (const auto named = arrays.find(input.name); named != arrays.end()) {
    return ArrayColumn::Whole(named->second, input, lay_out);
  }
  std::vector<StoredBytes> numbered;
  for (auto next = arrays.find(input.name + "/0"); next != arrays.end();
       next = arrays.find(Cat(input.name, '/', numbered.size()))) {
    numbered.push_back(next->second);
  }
  if (!numbered.empty()) {
    const auto all = std::distance(arrays.lower_bound(input.name + "/0"),
                                   arrays.lower_bound(Cat(input.name, '/', char{'9' + 1})));
    FL_REQUIRE(all == std::ssize(numbered), "its numbered arrays lack ",
               Quoted(Cat(input.name, '/', numbered.size())));
    return ArrayColumn::Numbered(std::move(numbered), input);
  }
  // An array of the right shape is not necessarily the input: labels and targets may fit too.
  std::vector<std::string> others;
  for (const auto& [name, array] : arrays) {
    if (std::ranges::count(kLabelNames, name) == 0 && name != kFilesArrayName)
      others.push_back(name);
  }
  if (!sole_input || others.size() != 1) return NoArrayFor(input, arrays);
  auto column = ArrayColumn::Whole(arrays.at(others[0]), input, lay_out);
  if (column.ok() || arrays.size() == 1) return column;
  return InContext(column.status(), Quoted(others[0]));
}

class ArraySamples final : public SampleStream {
 public:
  ArraySamples(std::string path, std::vector<ArrayColumn> columns)
      : path_(std::move(path)), columns_(std::move(columns)) {}

  void FindLabels(const ArrayFile& arrays) {
    for (const std::string_view name : kLabelNames) {
      const auto array = arrays.find(std::string(name));
      const auto feeds = [&](const ArrayColumn& column) { return column.input().name == name; };
      if (array == arrays.end() || columns_.empty() ||
          std::any_of(columns_.begin(), columns_.end(), feeds)) {
        continue;
      }
      labels_ = ReadLabels(array->second, *count(), std::max<int64_t>(columns_[0].rows(), 1));
      if (!labels_.ok()) {
        labels_ = InContext(labels_.status(), Cat(Quoted(name), " in ", Quoted(path_)));
      }
      return;
    }
  }

  absl::StatusOr<bool> Next(Sample& sample) override {
    if (next_ == *count()) return false;
    sample.clear();
    for (ArrayColumn& column : columns_) {
      absl::StatusOr<Tensor> tensor = column.Read(next_);
      if (!tensor.ok()) return InContext(tensor.status(), Describe(next_));
      sample.push_back(*std::move(tensor));
    }
    ++next_;
    return true;
  }

  absl::StatusOr<bool> Skip() override {
    if (next_ == *count()) return false;
    for (ArrayColumn& column : columns_) {
      if (const absl::Status skipped = column.Skip(next_); !skipped.ok()) {
        return InContext(skipped, Describe(next_));
      }
    }
    ++next_;
    return true;
  }

  absl::Status Rewind() override {
    for (ArrayColumn& column : columns_) {
      if (next_ == *count()) column.MarkVerified();
    }
    next_ = 0;
    return absl::OkStatus();
  }

  // A signature without inputs is called once.
  std::optional<int64_t> count() const override {
    return columns_.empty() ? 1 : columns_[0].count();
  }

  Ints labels() const override {
    return labels_.ok() && !labels_->empty() && next_ > 0 ? (*labels_)[next_ - 1] : Ints();
  }

  std::string label_problem() const override { return MessageOf(labels_.status()); }

  std::string Describe(int64_t index) const override {
    return count() == 1 ? Quoted(path_) : Cat("sample ", index, " of ", Quoted(path_));
  }

  bool cut_from_batch_axis() const override {
    return !columns_.empty() && columns_[0].cut_from_batch_axis();
  }

 private:
  std::string path_;
  std::vector<ArrayColumn> columns_;
  absl::StatusOr<std::vector<Ints>> labels_ = std::vector<Ints>();
  int64_t next_ = 0;
};

absl::StatusOr<std::unique_ptr<SampleStream>> OpenColumns(
    const std::string& path, const std::shared_ptr<const MappedFile>& file,
    const std::vector<SampleInput>& inputs, LayOut lay_out) {
  FL_ASSIGN_OR_RETURN(const ArrayFile arrays, ListArrays(file));
  std::vector<ArrayColumn> columns;
  for (const SampleInput& input : inputs) {
    FL_ASSIGN_OR_RETURN(ArrayColumn column, FindColumn(arrays, input, inputs.size() == 1, lay_out));
    FL_REQUIRE(column.count() > 0, "it has no samples for ", input);
    FL_REQUIRE(columns.empty() || column.count() == columns[0].count(), "it has ",
               Counted(columns[0].count(), "sample"), " for ", columns[0].input(), " but ",
               column.count(), " for ", input);
    if (!column.has_elements() && column.count() > limits::kEmptySamples) {
      return Unsupported("it is past the limit of ", limits::kEmptySamples, " empty samples");
    }
    columns.push_back(std::move(column));
  }
  auto samples = std::make_unique<ArraySamples>(path, std::move(columns));
  samples->FindLabels(arrays);
  return samples;
}

}  // namespace

absl::StatusOr<std::unique_ptr<SampleStream>> OpenArraySamples(
    const std::string& path, const std::shared_ptr<const MappedFile>& file,
    const std::vector<SampleInput>& inputs) {
  return OpenColumns(path, file, inputs, LayOutSamples);
}

absl::StatusOr<std::unique_ptr<SampleStream>> OpenArraySample(
    const std::string& path, const std::shared_ptr<const MappedFile>& file,
    const std::vector<SampleInput>& inputs) {
  return OpenColumns(path, file, inputs, LayOutOneSample);
}

}  // namespace flatlite
