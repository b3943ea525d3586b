#include "runtime/kernels/reference/recurrent_steps.h"

#include <algorithm>
#include <cmath>

#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/quantized_params.h"

namespace flatlite::reference {

// Old converters called such weights uint8, and stored signed bytes all the same.
bool IsRealWeights(const Tensor& weights) {
  return weights.dtype() == DType::kF32 || (IsPerTensor(weights) && weights.dtype() != DType::kI16);
}

float RealWeightAt(const Tensor& weights, int64_t index) {
  if (weights.dtype() == DType::kF32) return weights.data<float>()[index];
  return static_cast<float>(weights.data<int8_t>()[index]) * weights.quantization()->scale();
}

void AddRowProducts(const Tensor& weights, const float* x, bool asymmetric, int8_t* levels,
                    float* sums) {
  const int64_t width = weights.dim(1);
  if (weights.dtype() == DType::kF32) {
    for (int64_t row = 0; row < weights.dim(0); ++row) {
      const float* factors = weights.data<float>() + row * width;
      float sum = 0;
      for (int64_t i = 0; i < width; ++i) sum += factors[i] * x[i];
      sums[row] += sum;
    }
    return;
  }
  float lo = 0;
  float hi = 0;
  for (const float real : std::span(x, width)) {
    lo = std::min(lo, real);
    hi = std::max(hi, real);
  }
  const BlockQuantizer quantizer(lo, hi, asymmetric);
  std::transform(x, x + width, levels, quantizer);
  const float scale = quantizer.scale() * weights.quantization()->scale();
  for (int64_t row = 0; row < weights.dim(0); ++row) {
    sums[row] += static_cast<float>(LevelDot(weights, row, levels, quantizer.zero_point())) * scale;
  }
}

int32_t LevelDot(const Tensor& weights, int64_t row, const int8_t* x, int32_t zero_point) {
  const int64_t width = weights.dim(1);
  const int8_t* factors = weights.data<int8_t>() + row * width;
  uint32_t sum = 0;
  for (int64_t i = 0; i < width; ++i) sum += factors[i] * (x[i] - zero_point);
  return static_cast<int32_t>(sum);
}

float ActivateCell(const ops::CellActivation& activation, float x) {
  const Bounds bounds = BoundsOf(activation.clamp);
  return activation.is_tanh ? std::tanh(x) : std::clamp(x, bounds.lo, bounds.hi);
}

}  // namespace flatlite::reference
