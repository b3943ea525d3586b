// Measures how far one model's results are from another's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/model.h"
#include "runtime/interpreter.h"
#include "samples/sample_stream.h"
#include "support/monitor.h"

namespace flatlite {

// Stands for no error at all, and its negative for a result that is not finite.
inline constexpr double kMaxSqnr = 200;

// Over all samples, in real numbers. Equal infinities and two NaNs count as the same.
struct Difference {
  double sqnr = kMaxSqnr;  // Signal to noise, in dB.
  double max_error = 0;
  double max_magnitude = 0;  // Of the expected finite elements.
  int64_t elements = 0;
  int64_t unequal = 0;
};

struct OutputDifference {
  std::string signature;
  std::string name;
  bool real = true;  // If not, as for indices and strings, only `unequal` means much.
  Difference difference;
  // For an output with one row of scores a sample: the share of rows with the same largest.
  std::optional<double> top1_agreement;
};

struct LayerDifference {
  std::string layer;
  std::string composite;  // Empty outside composites.
  std::string op;
  Difference difference;  // Of its result, with all the error of the layers before it.
};

struct Comparison {
  int64_t samples = 0;
  std::vector<OutputDifference> outputs;
  std::vector<LayerDifference> layers;  // Those found in both models, in running order.
};

struct CompareOptions {
  std::string signature;  // Empty is each model's default.
  bool layers = true;
  int64_t max_samples = 0;  // Zero is all of them.
  // Of a larger result, only so many are compared, in rows spread over it. Zero is all of them.
  int64_t max_layer_elements = 0;
  int threads = 0;
  KernelSet expected_kernels = KernelSet::kFast;
  KernelSet actual_kernels = KernelSet::kFast;
};

// The samples are for `expected`, and are converted where `actual` has other input types. Inputs
// and outputs are matched by name, or else by position; layers by their origins or tensor names.
absl::StatusOr<Comparison> Compare(const Model& expected, const Model& actual,
                                   SampleStream& samples, const CompareOptions& options,
                                   Monitor& monitor);

// The first layer whose largest error passes `tolerance` times its largest magnitude, or null.
const LayerDifference* FirstDifferentLayer(const Comparison& comparison, double tolerance);

}  // namespace flatlite
