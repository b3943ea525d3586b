// Samples for calibration, comparison and runs, read one at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/model.h"
#include "graph/tensor.h"
#include "tflite/description.h"

namespace flatlite {

// One call's arguments: a tensor for each input, in the signature's order.
using Sample = std::vector<Tensor>;

// What a signature expects of one input.
struct SampleInput {
  std::string name;
  Type type;
  PixelPreparation pixels;  // As the model's metadata states it.
};

std::vector<SampleInput> InputsOf(const Model& model, const Signature& signature);

class SampleStream {
 public:
  virtual ~SampleStream() = default;

  // Replaces `sample` with the next one, or returns false after the last. The tensors have their
  // inputs' element types, fit their shapes, and keep their own bytes alive.
  virtual absl::StatusOr<bool> Next(Sample& sample) = 0;

  // Passes over the next sample, without decoding it where that can be saved. False after the last.
  virtual absl::StatusOr<bool> Skip();

  // Starts again from the first sample.
  virtual absl::Status Rewind() = 0;

  // Empty where it is not known before the end.
  virtual std::optional<int64_t> count() const { return std::nullopt; }

  // The size of the whole set. Empty where it is not known, as for a callback that did not end.
  virtual std::optional<int64_t> count_before_cap() const { return count(); }

  // The class of each row of the sample that Next last gave. Empty where there are no labels.
  virtual Ints labels() const { return {}; }

  // The file of each row of that sample. Empty unless each sample or row has its own.
  virtual std::vector<std::string> files() const { return {}; }

  // By class number, where folders give the classes.
  virtual std::vector<std::string> class_names() const { return {}; }

  // Why a set that seems to be labelled gives no labels, and what to do. Otherwise empty.
  virtual std::string label_problem() const { return {}; }

  // Names the sample at `index` in a message, as "sample 3 of 'data.npz'" or "'images/7.png'".
  virtual std::string Describe(int64_t index) const;

  // Whether the last sample was sliced from its source along the batch axis, so that results should
  // be concatenated along theirs. Otherwise the source had an extra first axis that counts samples.
  virtual bool cut_from_batch_axis() const { return false; }
};

// By the signature's name. Each stream is read several times.
using SamplesBySignature = std::map<std::string, SampleStream*>;

class MemorySamples final : public SampleStream {
 public:
  explicit MemorySamples(std::vector<Sample> samples) : samples_(std::move(samples)) {}

  absl::StatusOr<bool> Next(Sample& sample) override;
  absl::Status Rewind() override;
  std::optional<int64_t> count() const override { return samples_.size(); }

 private:
  std::vector<Sample> samples_;
  size_t next_ = 0;
};

class CallbackSamples final : public SampleStream {
 public:
  // Fills in the sample at `index`, or returns false past the last. Asked in order from zero, and
  // again on each pass, when it must give the same samples.
  using Callback = std::function<absl::StatusOr<bool>(int64_t index, Sample& sample)>;

  explicit CallbackSamples(Callback callback) : callback_(std::move(callback)) {}

  absl::StatusOr<bool> Next(Sample& sample) override;
  absl::Status Rewind() override;

 private:
  Callback callback_;
  int64_t next_ = 0;
};

}  // namespace flatlite
