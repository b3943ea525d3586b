// Quantizes small graphs in the text form, and measures the results without the quantizer's help.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/element_type.h"
#include "graph/model.h"
#include "quantization/measure/calibration.h"
#include "quantization/quantize.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {

using Samples = std::vector<Sample>;

inline const ConvertOptions kInt8{.quantize = QuantizeMode::kInt8};
// With no repair, however poor the result.
inline const ConvertOptions kUnmendedInt8{.quantize = QuantizeMode::kInt8, .min_sqnr = -kMaxSqnr};
inline const ConvertOptions kInt16x8{.quantize = QuantizeMode::kInt16x8};

struct Quantized {
  Model real;
  Model model;
  QuantizationReport report;
  std::vector<std::string> warnings;
};

// For the default signature. Different seeds share no sample.
Samples RandomSamples(const Model& model, int count, uint32_t seed = 0);

// Lifts the model first. A calibrated mode gets 64 random samples, unless others are given.
absl::StatusOr<Quantized> TryQuantize(std::string_view text, const ConvertOptions& options,
                                      const Samples* samples = nullptr);
Quantized QuantizeText(std::string_view text, const ConvertOptions& options = kInt8,
                       const Samples* samples = nullptr);

// Measures on `samples` in any mode, and on `validation` if that is given.
Quantized QuantizeAndMeasure(std::string_view text, const ConvertOptions& options,
                             const Samples& samples, SampleStream* validation = nullptr);

// On 64 random samples, with the ranges bounded by their consumers.
quantization::Calibration CalibrateModel(const Model& model);

// Of the worst output, in dB, on the reference kernels.
double WorstSqnr(const Model& expected, const Model& actual, const Samples& samples);
// On random samples that calibration did not see.
double WorstSqnr(const Quantized& quantized);

// The last node of that layer, in any function.
const Node& NodeOf(const Model& model, std::string_view layer);

}  // namespace flatlite::testing
