// Measures candidates against the float model, on the samples that are kept for checking.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "quantization/measure/calibration.h"

namespace flatlite::quantization {

class Judge {
 public:
  static absl::StatusOr<Judge> Create(const Model& real, const Calibration& calibration,
                                      int threads, int64_t max_samples = INT64_MAX);

  struct Verdict {
    double noise = 0;  // Each output's noise over its signal, added up: for ranking candidates.
    double worst_sqnr = kMaxSqnr;
  };
  absl::StatusOr<Verdict> Measure(const Model& model) const;

 private:
  struct Result {
    Tensor output;
    Tensor evidence;  // The output, or numbers that tell more steadily how good it is.
  };
  using Results = std::vector<std::vector<Result>>;  // By sample, and then by output.

  absl::StatusOr<Results> Run(const Model& model, const KeptSamples& samples) const;

  const Model* real_ = nullptr;
  const Calibration* calibration_ = nullptr;
  int64_t max_samples_ = 0;
  int threads_ = 1;
  std::vector<Results> expected_;  // By signature.
};

}  // namespace flatlite::quantization
