// Measures candidates against the float model, on samples that are kept in memory.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "quantization/measure/calibration.h"
#include "reports/comparison/difference.h"
#include "reports/comparison/examiner.h"

namespace flatlite::quantization {

// Under this an output is poor, unless the user sets another figure.
inline constexpr double kPoorSqnr = 15;

// Whether its classes or choices differ from float's more often than chance and ties explain.
bool Disagrees(const OutputDifference& output);

struct Verdict {
  static Verdict On(std::span<const OutputDifference> outputs);

  // A bar below the usual one accepts disagreement too.
  bool Meets(double bar) const { return worst_sqnr >= bar && (bar < kPoorSqnr || !disagrees); }

  double noise = 0;  // Each output's noise over its signal, added up: for ranking candidates.
  double worst_sqnr = kMaxSqnr;
  bool disagrees = false;
};

class Judge {
 public:
  using Part = std::vector<Sample> KeptSamples::*;

  static absl::StatusOr<Judge> Create(const Model& real, const Calibration& calibration,
                                      int threads, Part part = &KeptSamples::checking);

  // Far more than the float model took. Rounding may keep a loop from ever meeting its tolerance.
  int64_t max_loop_iterations() const;

  // On up to `max_samples` of each signature, spread over them.
  absl::StatusOr<Verdict> Measure(const Model& model, int64_t max_samples = INT64_MAX) const;

 private:
  const Model* real_ = nullptr;
  const Calibration* calibration_ = nullptr;
  Part part_ = nullptr;
  int threads_ = 1;
  std::vector<std::vector<Answer>> expected_;  // By signature, and then by sample.
};

}  // namespace flatlite::quantization
