// The one pass of the float model over the samples, some of which it holds out for checking.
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
  std::vector<Sample> checking;
  bool held_out = true;  // Whether those for checking set no range and fit nothing.
  double work = 0;       // Of one run, in multiplications or their like.
};

struct Calibration {
  Statistics statistics;
  std::vector<KeptSamples> kept;
  int64_t samples = 0;
  std::vector<FedRange> inputs;

  // Of one run of each signature.
  double work() const;
  // Also requires held-out samples, since a method always seems to help on those it was fitted to.
  bool HasSamplesToFit() const;
};

// Checking is on the validation samples where a signature has some. In a mode that needs no ranges,
// a signature may have no samples. A sample that sets ranges must be finite.
absl::StatusOr<Calibration> Calibrate(const Model& model, const QuantizeSamples& samples,
                                      const ConvertOptions& options, Monitor& monitor);

}  // namespace flatlite::quantization
