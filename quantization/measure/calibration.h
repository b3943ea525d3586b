// The one pass of the float model over all samples.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "quantization/measure/statistics.h"
#include "quantization/quantize.h"

namespace flatlite::quantization {

// The part of a signature's samples that stays in memory, spread evenly over them.
struct KeptSamples {
  Signature signature;
  std::vector<Sample> fitting;
  std::vector<Sample> checking;  // Others than those for fitting, if there are enough.
  double work = 0;               // Of one run, in multiplications or their like.
};

struct Calibration {
  Statistics statistics;
  std::vector<KeptSamples> kept;
  int64_t samples = 0;
};

// Fails on a signature without samples, and on a sample that is not finite.
absl::StatusOr<Calibration> Calibrate(const Model& model, const SamplesBySignature& samples,
                                      const QuantizeOptions& options, Monitor& monitor);

}  // namespace flatlite::quantization
