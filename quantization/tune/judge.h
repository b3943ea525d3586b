// Measures candidates against the float model, on samples that are kept in memory.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "quantization/measure/calibration.h"
#include "reports/comparison/compare.h"
#include "reports/comparison/difference.h"
#include "reports/comparison/examiner.h"

namespace flatlite::quantization {

// Under this an output is poor, unless the user sets another figure.
inline constexpr double kPoorSqnr = 15;

// Whether its classes or choices differ from float's more often than chance and ties explain.
bool Disagrees(const OutputDifference& output);

struct Verdict {
  static Verdict On(std::span<const OutputDifference> outputs);

  // `bar` is the least SQNR. If it is below kPoorSqnr, disagreement with float is accepted too.
  bool Meets(double bar) const { return worst_sqnr >= bar && (bar < kPoorSqnr || !disagrees); }

  // Whether a model's first samples already show more noise than this, beyond chance.
  bool ClearlyBeats(std::span<const double> their_noise_by_sample) const;

  double noise = 0;  // Each output's noise over its signal, added up: for ranking candidates.
  double worst_sqnr = kMaxSqnr;
  bool disagrees = false;
  std::vector<OutputDifference> outputs;
  // What each sample added to the root of `noise`, in the order in which they ran. It is kept only
  // for a model with one signature and no state, whose first samples can stand for the rest.
  std::vector<double> noise_by_sample;
};

class Judge {
 public:
  using Part = std::vector<Sample> KeptSamples::*;

  static absl::StatusOr<Judge> Create(const Model& real, const Calibration& calibration,
                                      int threads, Part part = &KeptSamples::checking);

  // A limit far above what the float model needed, since rounding may keep a loop from converging.
  int64_t max_loop_iterations() const;

  // On up to `max_samples` of each signature, spread over them.
  absl::StatusOr<Verdict> Measure(const Model& model, int64_t max_samples = INT64_MAX) const;
  // Gives up on a model that the rival clearly beats. Its noise is then infinite.
  absl::StatusOr<Verdict> MeasureAgainst(const Model& model, const Verdict& rival) const;

  // The final measure without its layers, from a verdict on all the samples. Empty where a verdict
  // cannot tell, because the model was made to follow the float model's choices.
  std::optional<Comparison> AsComparison(const Verdict& verdict) const;

 private:
  absl::StatusOr<Verdict> MeasureUpTo(const Model& model, int64_t max_samples,
                                      const Verdict* rival) const;

  const Model* real_ = nullptr;
  const Calibration* calibration_ = nullptr;
  Part part_ = nullptr;
  int threads_ = 1;
  bool has_choices_ = false;
  std::vector<std::vector<Answer>> expected_;  // By signature, and then by sample.
};

}  // namespace flatlite::quantization
