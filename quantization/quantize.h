// The quantizer's entry point.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/model.h"
#include "quantization/modes.h"
#include "reports/comparison/compare.h"
#include "samples/sample_stream.h"
#include "support/monitor.h"
#include "targets/target.h"

namespace flatlite {

struct QuantizeSamples {
  SamplesBySignature calibration;
  SamplesBySignature validation;  // Only for measuring, never for calibration.
};

// The range of a float input over the samples.
struct FedRange {
  std::string signature;
  std::string name;
  float lo = 0;
  float hi = 0;
};

// An operator that still computes in float32 among integer kernels.
struct FloatOperator {
  std::string layer;
  std::string op;
  std::string reason;
  bool is_product = false;
};

// What was changed to repair poor accuracy.
struct RepairReport {
  double sqnr_before = 0;
  std::vector<std::string> culprits;  // Quoted, the worst first.
  int64_t float_operators = 0;
  int64_t hybrid_products = 0;
  int64_t added_bytes = 0;
};

// A poor result that could not be mended. It must not reach the user as a good one.
struct Shortfall {
  double bar = 0;
  double sqnr = 0;
  std::string message;
};

struct QuantizationReport {
  int64_t composites = 0;
  int64_t quantized_composites = 0;  // With integer or float16 weights.
  int64_t calibration_samples = 0;   // Of all signatures.
  std::vector<FloatOperator> in_float;
  std::vector<FloatOperator> in_int8;  // In the mode int4.
  std::vector<std::string> methods;    // What was used beyond plain ranges, as "bias correction".
  std::vector<FedRange> inputs;
  Comparison accuracy;  // Against float. Empty without samples.
  // Some of the samples that it was measured on.
  std::map<std::string, std::vector<Sample>> checking;
  std::optional<RepairReport> repair;
  std::optional<Shortfall> shortfall;
};

// Checks what needs no model, so that a wrong option is reported before any work.
absl::Status CheckQuantizeOptions(const ConvertOptions& options, const Target& target);

// Takes a legal, lifted model, in any mode, and leaves a legal one without FakeQuant nodes. A
// calibrated mode needs samples for each signature, unless the model carries its own parameters.
// Given samples, it measures the result, and mends a poor one or reports the shortfall.
absl::StatusOr<QuantizationReport> Quantize(Model& model, const ConvertOptions& options,
                                            const Target& target, const QuantizeSamples& samples,
                                            Monitor& monitor);

}  // namespace flatlite
