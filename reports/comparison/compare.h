// Measures how far one model's results are from another's.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/model.h"
#include "reports/comparison/difference.h"
#include "reports/comparison/sample_runner.h"
#include "runtime/interpreter.h"
#include "samples/sample_stream.h"
#include "support/monitor.h"

namespace flatlite {

struct LayerDifference {
  std::string layer;
  std::string composite;  // Empty outside composites.
  std::string op;
  Difference difference;  // Of its result, with all the error of the layers before it.
};

struct Comparison {
  int64_t samples = 0;
  bool held_out = true;  // False if the samples also set ranges.
  std::vector<OutputDifference> outputs;
  std::vector<LayerDifference> layers;   // Those found in both models, in running order.
  std::vector<std::string> class_names;  // By label, where the samples give them.

  // Merges in another signature's comparison.
  void Add(const Comparison& other);
};

struct CompareOptions {
  std::string signature;    // Empty is each model's default.
  int64_t max_samples = 0;  // Zero is all of them.
  // Compares at most this many elements of a layer, in rows spread over it. Zero means all.
  int64_t max_layer_elements = 0;
  int threads = 0;
  KernelSet kernels = KernelSet::kFast;
  int64_t max_loop_iterations = kLoopIterationsPerSample;
};

// The samples are for `expected`, and are converted where `actual` has other input types. Inputs
// and outputs are matched by name, or else by position; layers by their origins or tensor names.
absl::StatusOr<Comparison> Compare(const Model& expected, const Model& actual,
                                   SampleStream& samples, const CompareOptions& options,
                                   Monitor& monitor);

// The first layer whose largest error passes `tolerance` times its largest magnitude, or null.
const LayerDifference* FirstDifferentLayer(const Comparison& comparison, double tolerance);

}  // namespace flatlite
