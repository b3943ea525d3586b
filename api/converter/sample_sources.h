// Opens what the API calls a SampleSource.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "flatlite/tools.h"
#include "quantization/quantize.h"
#include "samples/open_samples.h"
#include "support/monitor.h"

namespace flatlite {

SampleOptions ToSampleOptions(const ImageSettings& images, int64_t max_samples);

bool IsGiven(const SampleSource& source);

void WarnOfUnusedImageSettings(const ImageSettings& images, const std::vector<std::string>& files,
                               Monitor& monitor);

// The samples that the options name, or else `fallback_count` seeded random ones. Past the
// cap they are the first ones, unless they are `spread` over the whole set.
absl::StatusOr<std::unique_ptr<SampleStream>> OpenFeed(const FeedOptions& options,
                                                       const std::vector<SampleInput>& inputs,
                                                       int64_t fallback_count, bool spread = false);

// Assigns a conversion's sources to its signatures, and owns their streams. Past the cap, samples
// are spread over the whole set. Messages name `flag`.
class CalibrationStreams {
 public:
  CalibrationStreams(std::vector<SampleSource> sources, SampleOptions options,
                     std::string flag = "--calibration")
      : sources_(std::move(sources)), options_(std::move(options)), flag_(std::move(flag)) {
    options_.spread = true;
  }

  absl::StatusOr<SamplesBySignature> Open(const Model& model);

  std::vector<std::string> FilesRead() const;

 private:
  std::vector<SampleSource> sources_;
  SampleOptions options_;
  std::string flag_;
  std::vector<std::unique_ptr<SampleStream>> streams_;
};

}  // namespace flatlite
