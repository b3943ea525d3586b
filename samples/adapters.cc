#include "samples/adapters.h"

#include <algorithm>
#include <utility>

#include "support/status.h"

namespace flatlite {
namespace {

class CappedSamples final : public SampleStream {
 public:
  CappedSamples(std::unique_ptr<SampleStream> all, int64_t cap) : all_(std::move(all)), cap_(cap) {}

  absl::StatusOr<bool> Next(Sample& sample) override {
    if (taken_ == cap_) return false;
    ++taken_;
    return all_->Next(sample);
  }
  absl::Status Rewind() override {
    taken_ = 0;
    return all_->Rewind();
  }
  std::optional<int64_t> count() const override {
    const std::optional<int64_t> all = all_->count();
    return all ? std::optional(std::min(*all, cap_)) : std::nullopt;
  }
  std::string Describe(int64_t index) const override { return all_->Describe(index); }
  bool cut_from_batch_axis() const override { return all_->cut_from_batch_axis(); }

 private:
  std::unique_ptr<SampleStream> all_;
  int64_t cap_;
  int64_t taken_ = 0;
};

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

class BatchedSamples final : public SampleStream {
 public:
  BatchedSamples(std::unique_ptr<SampleStream> rows, int64_t size)
      : rows_(std::move(rows)), size_(size) {}

  absl::StatusOr<bool> Next(Sample& sample) override {
    std::vector<Sample> rows;
    for (Sample row; std::cmp_less(rows.size(), size_); ++taken_) {
      FL_ASSIGN_OR_RETURN(const bool more, rows_->Next(row));
      if (!more && rows.empty()) return false;
      FL_REQUIRE(more, "the model takes batches of ", size_,
                 ", and the samples end in a part of one, after ", rows_->Describe(taken_ - 1));
      for (size_t i = 0; !rows.empty() && i < row.size(); ++i) {
        FL_REQUIRE(row[i].dims() == rows[0][i].dims(), rows_->Describe(taken_),
                   " differs in shape from the others in its batch");
      }
      rows.push_back(row);
    }
    sample.clear();
    for (size_t i = 0; i < rows[0].size(); ++i) sample.push_back(JoinRows(rows, i));
    return true;
  }
  absl::Status Rewind() override {
    taken_ = 0;
    return rows_->Rewind();
  }
  std::optional<int64_t> count() const override {
    const std::optional<int64_t> rows = rows_->count();
    return rows ? std::optional((*rows + size_ - 1) / size_) : std::nullopt;
  }
  std::string Describe(int64_t index) const override {
    return Cat("the batch from ", rows_->Describe(index * size_));
  }
  bool cut_from_batch_axis() const override { return true; }

 private:
  std::unique_ptr<SampleStream> rows_;
  int64_t size_;
  int64_t taken_ = 0;
};

}  // namespace

std::unique_ptr<SampleStream> FirstSamples(std::unique_ptr<SampleStream> samples, int64_t count) {
  return std::make_unique<CappedSamples>(std::move(samples), count);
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

std::unique_ptr<SampleStream> InBatches(std::unique_ptr<SampleStream> samples, int64_t batch_size) {
  return std::make_unique<BatchedSamples>(std::move(samples), batch_size);
}

}  // namespace flatlite
