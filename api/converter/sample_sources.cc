#include "api/converter/sample_sources.h"

#include <map>
#include <utility>

#include "api/converter/callback_monitor.h"
#include "api/runtime/public_types.h"
#include "samples/adapters.h"
#include "samples/fitting.h"
#include "samples/folder_samples.h"
#include "samples/image_decoder.h"
#include "samples/random_samples.h"
#include "support/mapped_file.h"
#include "support/paths.h"
#include "support/status.h"

namespace flatlite {
namespace {

absl::Status CopyToSample(const NamedArrays& arrays, const std::vector<SampleInput>& inputs,
                          Sample& sample) {
  std::vector<std::string> names;
  for (const SampleInput& input : inputs) names.push_back(input.name);
  FL_ASSIGN_OR_RETURN(sample, ViewInputs(arrays, names));
  for (size_t i = 0; i < inputs.size(); ++i) {
    FL_ASSIGN_OR_RETURN(const SampleLayout layout, LayOutOneSample(sample[i].dims(), inputs[i]));
    FL_ASSIGN_OR_RETURN(sample[i],
                        ConvertElements(sample[i].Clone().Reshaped(layout.dims), inputs[i]));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<SampleStream>> OpenSource(const SampleSource& source,
                                                         const std::vector<SampleInput>& inputs,
                                                         const SampleOptions& options) {
  if (!source.callback) return OpenSamples(source.path, inputs, options);
  if (!source.path.empty()) return WrongUsage("samples come from a path or a callback, not both");
  auto samples = std::make_unique<CallbackSamples>(
      [callback = source.callback, inputs](int64_t index, Sample& sample) -> absl::StatusOr<bool> {
        const std::optional<NamedArrays> arrays = callback(index);
        if (!arrays) return false;
        FL_RETURN_IF_ERROR(InContext(CopyToSample(*arrays, inputs, sample), Cat("sample ", index)));
        return true;
      });
  return Capped(std::move(samples), options);
}

// Splits "SIGNATURE=PATH", but only where it names a signature, since a path may hold an "=" too.
absl::Status SplitOffSignature(const Model& model, SampleSource& source) {
  const size_t equals = source.path.find('=');
  if (!source.signature.empty() || equals == std::string::npos) return absl::OkStatus();
  for (const Signature& signature : model.signatures()) {
    if (!source.path.starts_with(signature.name + '=')) continue;
    source.signature = signature.name;
    source.path.erase(0, signature.name.size() + 1);
    return absl::OkStatus();
  }
  if (!Exists(source.path) && Exists(source.path.substr(equals + 1))) {
    return model.FindSignature(source.path.substr(0, equals)).status();
  }
  return absl::OkStatus();
}

}  // namespace

SampleOptions ToSampleOptions(const ImageSettings& images, int64_t max_samples) {
  return {.max_samples = max_samples,
          .image = {.fit = images.crop ? ImageFit::kCrop : ImageFit::kResize,
                    .channel_order = images.bgr ? ChannelOrder::kBgr : ChannelOrder::kRgb,
                    .mean = images.mean,
                    .deviation = images.deviation}};
}

bool IsGiven(const SampleSource& source) { return !source.path.empty() || source.callback; }

void WarnOfUnusedImageSettings(const ImageSettings& images, const std::vector<std::string>& files,
                               Monitor& monitor) {
  if (images.mean.empty() && images.deviation.empty() && !images.crop && !images.bgr) return;
  for (const std::string& path : files) {
    const auto file = MappedFile::Open(path);
    if (file.ok() && LooksLikeImage((*file)->text())) return;
  }
  monitor.Warn(
      "the --image options have no effect on the samples: they are for JPEG and PNG files, and "
      "others are fed as they are");
}

absl::StatusOr<std::unique_ptr<SampleStream>> OpenFeed(const FeedOptions& options,
                                                       const std::vector<SampleInput>& inputs,
                                                       int64_t fallback_count, bool spread) {
  CallbackMonitor monitor(options.callbacks);
  WarnOfUnusedImageSettings(options.images, SampleFilesAt(options.samples.path), monitor);
  if (!IsGiven(options.samples)) return RandomSamples(inputs, fallback_count);
  SampleOptions opening = ToSampleOptions(options.images, options.max_samples);
  opening.spread = spread;
  return OpenSource(options.samples, inputs, opening);
}

absl::StatusOr<SamplesBySignature> CalibrationStreams::Open(const Model& model) {
  std::map<std::string, const SampleSource*> by_signature;
  for (SampleSource& source : sources_) {
    FL_RETURN_IF_ERROR(InContext(SplitOffSignature(model, source), flag_));
    FL_RETURN_IF_ERROR(InContext(model.FindSignature(source.signature).status(), flag_));
    if (!by_signature.emplace(source.signature, &source).second) {
      return WrongUsage(flag_,
                        " is given twice for one signature. Join the samples, or "
                        "write SIGNATURE=SAMPLES for each signature");
    }
  }
  SamplesBySignature samples;
  for (const Signature& signature : model.signatures()) {
    auto source = by_signature.find(signature.name);
    const bool shared = source == by_signature.end();
    if (shared) source = by_signature.find("");
    if (source == by_signature.end()) continue;
    const std::vector<SampleInput> inputs = InputsOf(model, signature);
    auto stream =
        inputs.empty() ? RandomSamples(inputs, 1) : OpenSource(*source->second, inputs, options_);
    if (!stream.ok() && shared && model.signatures().size() > 1) {
      return InContext(stream.status(), Cat("the signature ", Quoted(signature.name),
                                            " needs its own ", flag_, " SIGNATURE=SAMPLES"));
    }
    FL_RETURN_IF_ERROR(stream.status());
    samples[signature.name] = streams_.emplace_back(*std::move(stream)).get();
  }
  return samples;
}

std::vector<std::string> CalibrationStreams::FilesRead() const {
  std::vector<std::string> files;
  for (const SampleSource& source : sources_) {
    for (std::string& file : SampleFilesAt(source.path)) files.push_back(std::move(file));
  }
  return files;
}

}  // namespace flatlite
