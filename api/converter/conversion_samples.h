// The two sets of samples that a conversion may be given.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/converter/sample_sources.h"
#include "flatlite/converter.h"
#include "support/status.h"

namespace flatlite {

inline constexpr int64_t kDefaultMaxSamples = 512;

class ConversionSamples {
 public:
  explicit ConversionSamples(const ConvertOptions& options)
      : calibration_(
            options.calibration,
            ToSampleOptions(options.images, options.max_samples.value_or(kDefaultMaxSamples))),
        validation_(options.validation, ToSampleOptions(options.images, 0), "--validation") {}

  absl::StatusOr<QuantizeSamples> Open(const Model& model) {
    FL_ASSIGN_OR_RETURN(opened_.calibration, calibration_.Open(model));
    FL_ASSIGN_OR_RETURN(opened_.validation, validation_.Open(model));
    return opened_;
  }

  std::vector<std::string> FilesRead() const {
    std::vector<std::string> files = calibration_.FilesRead();
    for (std::string& file : validation_.FilesRead()) files.push_back(std::move(file));
    return files;
  }

  // The number of calibration samples before the cap. Empty if that of any set is unknown.
  std::optional<int64_t> CountBeforeCap() const {
    int64_t sum = 0;
    for (const auto& [signature, stream] : opened_.calibration) {
      if (!stream->count_before_cap()) return std::nullopt;
      sum += *stream->count_before_cap();
    }
    return sum;
  }

  void WarnOfUnusableLabels(Monitor& monitor) const {
    for (const auto& [signature, stream] : opened_.validation) {
      const std::string problem = stream->label_problem();
      if (!problem.empty()) monitor.Warn("--validation: " + problem);
    }
  }

 private:
  CalibrationStreams calibration_;
  CalibrationStreams validation_;
  QuantizeSamples opened_;
};

}  // namespace flatlite
