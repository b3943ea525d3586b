// The quantizer's entry point.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/model.h"
#include "quantization/compare.h"
#include "quantization/options.h"
#include "samples/sample_stream.h"
#include "support/monitor.h"

namespace flatlite {

// By the signature's name. Each stream is read several times.
using SamplesBySignature = std::map<std::string, SampleStream*>;

// An operator that still computes in float32 among integer kernels.
struct FloatOperator {
  std::string layer;
  std::string op;
  std::string reason;
};

struct QuantizationReport {
  int64_t composites = 0;
  int64_t quantized_composites = 0;  // With integer or float16 weights.
  int64_t calibration_samples = 0;   // Of all signatures.
  std::vector<FloatOperator> in_float;
  std::vector<std::string> methods;  // What was used beyond plain ranges, as "bias correction".
  Comparison accuracy;               // Against float, on some of the samples. Empty without any.
};

// Checks what needs no model, so that a wrong option is reported before any work.
absl::Status CheckQuantizeOptions(const QuantizeOptions& options);

// Takes a legal, lifted model, in any mode, and leaves a legal one without FakeQuant nodes. A
// calibrated mode needs samples for each signature, unless the model carries its own parameters.
// A poor result is a warning to the monitor.
absl::StatusOr<QuantizationReport> Quantize(Model& model, const QuantizeOptions& options,
                                            const SamplesBySignature& samples, Monitor& monitor);

}  // namespace flatlite
