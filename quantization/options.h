// What a user asks of the quantizer.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/dtype.h"

namespace flatlite {

// Even kNone turns what arrived quantized into integer kernels.
enum class QuantizeMode : uint8_t { kNone, kFloat16, kWeights, kDynamic, kInt8, kInt16x8 };
inline constexpr std::array<std::string_view, 6> kQuantizeModeNames{
    "none", "float16", "weights", "dynamic", "int8", "int16x8"};

constexpr bool IsCalibrated(QuantizeMode mode) {
  return mode == QuantizeMode::kInt8 || mode == QuantizeMode::kInt16x8;
}

enum class Effort : uint8_t { kNormal, kMax };

// The pattern matches a composite's name, a layer's name, or a run of whole parts of one between
// slashes: "block_1" matches "model/block_1/Conv2D". A * stands for any text.
struct LayerRule {
  enum Action : uint8_t {
    kKeepFloat,
    kPerTensor,  // One scale for all of the layer's weights.
    kDefault,    // Undoes an earlier rule.
  };

  std::string pattern;
  Action action = kKeepFloat;
};

struct QuantizeOptions {
  QuantizeMode mode = QuantizeMode::kNone;
  DType io_type = DType::kF32;      // Of the inputs and outputs that are float32 in the source.
  std::optional<DType> input_type;  // Each overrides io_type on its side.
  std::optional<DType> output_type;
  Effort effort = Effort::kNormal;
  std::optional<double> min_sqnr;  // In dB, for every output. Replaces the default bar.
  bool integer_only = false;       // Float arithmetic is an error.
  bool for_micro = false;          // Whether to keep to TFLite Micro's kernels.
  bool for_xnnpack = true;         // Whether to avoid the int8 operators that it lacks.
  std::vector<LayerRule> rules;    // The last that matches a layer wins.
  int threads = 0;                 // Zero is all that are available.
};

}  // namespace flatlite
