#include "samples/adapters.h"

#include <algorithm>
#include <random>
#include <utility>

#include "samples/sample_limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

class Adapter : public SampleStream {
 public:
  explicit Adapter(std::unique_ptr<SampleStream> source) : source_(std::move(source)) {}

  absl::Status Rewind() override {
    passed_ = 0;
    return source_->Rewind();
  }
  Ints labels() const override { return labels_; }
  std::vector<std::string> files() const override { return files_; }
  std::vector<std::string> class_names() const override { return source_->class_names(); }
  std::string label_problem() const override { return source_->label_problem(); }

 protected:
  std::unique_ptr<SampleStream> source_;
  int64_t passed_ = 0;  // Of the source's samples.
  Ints labels_;
  std::vector<std::string> files_;
};

// Divides the first `reach` samples into `cap` equal stretches, and takes one from each.
class CappedSamples final : public Adapter {
 public:
  CappedSamples(std::unique_ptr<SampleStream> source, int64_t cap, int64_t reach,
                std::optional<int64_t> total)
      : Adapter(std::move(source)), cap_(cap), reach_(reach), total_(total) {}

  absl::StatusOr<bool> Next(Sample& sample) override {
    if (taken_ == cap_) return false;
    FL_RETURN_IF_ERROR(SkipTo(Picked(taken_++)));
    ++passed_;
    FL_ASSIGN_OR_RETURN(const bool more, source_->Next(sample));
    labels_ = source_->labels();
    files_ = source_->files();
    // An archive's checksum is at its end.
    if (taken_ == cap_) FL_RETURN_IF_ERROR(SkipTo(reach_));
    return more;
  }
  absl::Status Rewind() override {
    taken_ = 0;
    return Adapter::Rewind();
  }
  std::optional<int64_t> count() const override {
    return total_ || reach_ > cap_ ? std::optional(cap_) : std::nullopt;
  }
  std::optional<int64_t> count_before_cap() const override { return total_; }
  std::string Describe(int64_t index) const override { return source_->Describe(Picked(index)); }
  bool cut_from_batch_axis() const override { return source_->cut_from_batch_axis(); }

 private:
  // At a seeded random place in its stretch: with a fixed stride, a set whose classes alternate
  // could show only one of them.
  int64_t Picked(int64_t index) const {
    if (reach_ == cap_) return index;
    const auto start = [&](int64_t i) { return i * (reach_ / cap_) + i * (reach_ % cap_) / cap_; };
    return start(index) + std::mt19937_64(index)() % (start(index + 1) - start(index));
  }

  absl::Status SkipTo(int64_t position) {
    for (; passed_ < position; ++passed_) {
      FL_ASSIGN_OR_RETURN(const bool more, source_->Skip());
      FL_REQUIRE(more, "there are fewer samples than on the pass before");
    }
    return absl::OkStatus();
  }

  int64_t cap_;
  int64_t reach_;
  std::optional<int64_t> total_;
  int64_t taken_ = 0;
};

// Empty if there are more than `most`.
absl::StatusOr<std::optional<int64_t>> CountUpTo(SampleStream& samples, int64_t most) {
  std::optional<int64_t> total;
  for (int64_t count = 0; count <= most && !total; ++count) {
    FL_ASSIGN_OR_RETURN(const bool more, samples.Skip());
    if (!more) total = count;
  }
  FL_RETURN_IF_ERROR(samples.Rewind());
  return total;
}

Tensor JoinRows(const std::vector<Sample>& rows, size_t input) {
  const Tensor& first = rows[0][input];
  Ints dims = first.dims();
  dims[0] *= static_cast<int64_t>(rows.size());
  if (first.dtype() == DType::kString) {
    std::vector<std::string_view> strings;
    for (const Sample& row : rows) {
      for (int64_t i = 0; i < first.size(); ++i) strings.push_back(row[input].StringAt(i));
    }
    return Tensor::OfStrings(dims, strings);
  }
  Tensor joined = Tensor::Uninitialized(first.dtype(), dims);
  std::byte* out = joined.mutable_raw();
  for (const Sample& row : rows) out = std::copy_n(row[input].raw(), first.byte_size(), out);
  return joined.WithQuantization(first.quantization());
}

class BatchedSamples final : public Adapter {
 public:
  BatchedSamples(std::unique_ptr<SampleStream> rows, int64_t size)
      : Adapter(std::move(rows)), size_(size) {}

  absl::StatusOr<bool> Next(Sample& sample) override {
    std::vector<Sample> rows;
    labels_.clear();
    files_.clear();
    for (Sample row; std::cmp_less(rows.size(), size_); ++passed_) {
      FL_ASSIGN_OR_RETURN(const bool more, source_->Next(row));
      if (!more && rows.empty()) return false;
      FL_REQUIRE(more, "the model takes batches of ", size_,
                 ", and the samples end in a part of one, after ", source_->Describe(passed_ - 1));
      for (size_t i = 0; !rows.empty() && i < row.size(); ++i) {
        FL_REQUIRE(row[i].dims() == rows[0][i].dims(), source_->Describe(passed_),
                   " differs in shape from the others in its batch");
      }
      rows.push_back(row);
      for (const int64_t label : source_->labels()) labels_.push_back(label);
      for (std::string& file : source_->files()) files_.push_back(std::move(file));
    }
    if (labels_.size() != rows.size()) labels_.clear();
    sample.clear();
    for (size_t i = 0; i < rows[0].size(); ++i) sample.push_back(JoinRows(rows, i));
    return true;
  }
  std::optional<int64_t> count() const override { return Batches(source_->count()); }
  std::optional<int64_t> count_before_cap() const override {
    return Batches(source_->count_before_cap());
  }
  std::string Describe(int64_t index) const override {
    return Cat("the batch from ", source_->Describe(index * size_));
  }
  bool cut_from_batch_axis() const override { return true; }

 private:
  std::optional<int64_t> Batches(std::optional<int64_t> rows) const {
    return rows ? std::optional((*rows + size_ - 1) / size_) : std::nullopt;
  }

  int64_t size_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<SampleStream>> Capped(std::unique_ptr<SampleStream> rows,
                                                     const SampleOptions& options,
                                                     int64_t batch_size) {
  if (options.max_samples > 0) {
    int64_t cap = std::min<int64_t>(options.max_samples, INT64_MAX / batch_size) * batch_size;
    int64_t reach = std::max(cap, limits::kCountedSamples);
    std::optional<int64_t> total = rows->count();
    if (options.spread && !total) {
      FL_ASSIGN_OR_RETURN(total, CountUpTo(*rows, reach));
    }
    cap = std::min(cap, total.value_or(cap));
    reach = options.spread ? total.value_or(reach) : cap;
    rows = std::make_unique<CappedSamples>(std::move(rows), cap, reach, total);
  }
  if (batch_size == 1) return rows;
  return std::make_unique<BatchedSamples>(std::move(rows), batch_size);
}

int64_t FixedBatchSize(const std::vector<SampleInput>& inputs) {
  if (inputs.empty()) return 1;
  const Dim first = inputs[0].type.shape[0];
  const bool shared = std::all_of(inputs.begin(), inputs.end(), [&](const SampleInput& input) {
    return input.type.shape[0] == first;
  });
  return shared ? std::max<int64_t>(first.number_or(1), 1) : 1;
}

std::vector<SampleInput> WithBatchOfOne(std::vector<SampleInput> inputs) {
  for (SampleInput& input : inputs) {
    Dims dims = input.type.shape.dims();
    if (dims.empty()) continue;
    dims[0] = 1;
    input.type.shape = dims;
  }
  return inputs;
}

}  // namespace flatlite
