// The modes of quantization, one row each.
#pragma once

#include <algorithm>
#include <string_view>

#include "flatlite/converter.h"
#include "graph/dtype.h"

namespace flatlite {

using QuantizeMode = ConvertOptions::Quantize;
using Effort = ConvertOptions::Effort;
using LayerRule = ConvertOptions::Rule;

struct Mode {
  QuantizeMode id;
  std::string_view name;
  DType activations = DType::kF32;
  DType weights = DType::kF32;  // With int4, weights that it does not suit are int8.
  bool hybrid = false;          // Whether products round their float inputs as they run.

  bool needs_samples() const { return activations != DType::kF32; }
};

// Even "none" turns what arrived quantized into integer kernels.
inline constexpr Mode kModes[] = {
    {QuantizeMode::kNone, "none"},
    {QuantizeMode::kFloat16, "float16", DType::kF32, DType::kF16},
    {QuantizeMode::kWeights, "weights", DType::kF32, DType::kI8},
    {QuantizeMode::kDynamic, "dynamic", DType::kF32, DType::kI8, true},
    {QuantizeMode::kInt8, "int8", DType::kI8, DType::kI8},
    {QuantizeMode::kInt16x8, "int16x8", DType::kI16, DType::kI8},
    {QuantizeMode::kInt4, "int4", DType::kF32, DType::kI4, true},
};

static_assert(
    std::ranges::all_of(kModes,
                        [](const Mode& mode) {
                          const DType x = mode.activations;
                          const DType w = mode.weights;
                          return (x == DType::kF32 || x == DType::kI8 || x == DType::kI16) &&
                                 (w == DType::kF32 || w == DType::kF16 || w == DType::kI8 ||
                                  w == DType::kI4);
                        }),
    "A new type needs its arithmetic, or it would be written as int8: see CONTRIBUTING.md");

inline const Mode& ModeOf(QuantizeMode id) { return *std::ranges::find(kModes, id, &Mode::id); }

inline bool IsCalibrated(QuantizeMode id) { return ModeOf(id).needs_samples(); }

}  // namespace flatlite
