#include "samples/sample_stream.h"

#include "support/status.h"

namespace flatlite {

std::vector<SampleInput> InputsOf(const Model& model, const Signature& signature) {
  const Values& values = model.FunctionOf(signature).inputs();
  const std::optional<ModelDescription> description = DescriptionOf(model);
  const PixelPreparation pixels = description && Describes(*description, model, signature)
                                      ? description->pixels
                                      : PixelPreparation();
  std::vector<SampleInput> inputs;
  for (size_t i = 0; i < values.size(); ++i) {
    inputs.push_back({signature.inputs[i], values[i]->type(), pixels});
  }
  return inputs;
}

absl::StatusOr<bool> SampleStream::Skip() {
  Sample unused;
  return Next(unused);
}

std::string SampleStream::Describe(int64_t index) const { return Cat("sample ", index); }

absl::StatusOr<bool> MemorySamples::Next(Sample& sample) {
  if (next_ == samples_.size()) return false;
  sample = samples_[next_++];
  return true;
}

absl::Status MemorySamples::Rewind() {
  next_ = 0;
  return absl::OkStatus();
}

absl::StatusOr<bool> CallbackSamples::Next(Sample& sample) { return callback_(next_++, sample); }

absl::Status CallbackSamples::Rewind() {
  next_ = 0;
  return absl::OkStatus();
}

}  // namespace flatlite
