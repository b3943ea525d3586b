// Conversions between real numbers and their quantized integers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "graph/ops/activation.h"
#include "graph/tensor.h"

namespace flatlite {

// Keeps the product of two scales a normal float32.
inline constexpr float kSmallestScale = 1e-18F;
inline constexpr float kLargestMagnitude = 1e18F;
// A score below this is taken for a mask, such as attention's, and not for a real score.
inline constexpr float kMaskedScore = -5000;

struct Range {
  float lo = kInfinity;
  float hi = -kInfinity;

  bool empty() const { return lo > hi; }
  float width() const { return hi - lo; }
  float magnitude() const { return std::max(-lo, hi); }
  Range Union(Range other) const { return {std::min(lo, other.lo), std::max(hi, other.hi)}; }
  Range WithZero() const { return Union({0, 0}); }
  // What is left after clamping every number to `bounds`.
  Range Within(Range bounds) const {
    if (empty() || bounds.empty()) return *this;
    return {std::clamp(lo, bounds.lo, bounds.hi), std::clamp(hi, bounds.lo, bounds.hi)};
  }
};

inline constexpr Range kAllNumbers{-kInfinity, kInfinity};

struct Levels {
  int64_t lowest = 0;
  int64_t highest = 0;
};

Levels LevelsOf(DType dtype);

// Leaves out NaNs.
Range RangeOf(std::span<const float> numbers);
// Of a float32 tensor, which stays deferred if it is.
Range RangeOf(const Tensor& tensor);
// All that a tensor with these parameters can hold.
Range RangeOf(const Quantization& parameters, DType dtype);

// Covers the range and zero. Int16 is always symmetric.
QuantizationPtr ParametersFor(Range range, DType dtype);
QuantizationPtr SymmetricParametersFor(Range range, DType dtype);

// Takes float32. Rounds half away from zero and saturates; NaN becomes the lowest level.
Tensor QuantizeTensor(const Tensor& real, DType dtype, const QuantizationPtr& parameters);
// Any tensor of numbers as float32.
Tensor RealTensor(const Tensor& tensor);

}  // namespace flatlite
