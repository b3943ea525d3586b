// What the kernels of LSTM and SVDF share: products of weights with one row, and activations.
#pragma once

#include <cstdint>
#include <span>

#include "graph/ops/carried.h"
#include "graph/tensor.h"

namespace flatlite::reference {

// Whether a float kernel takes it as weights: float32, or bytes with one scale.
bool IsRealWeights(const Tensor& weights);
float RealWeightAt(const Tensor& weights, int64_t index);

// sums += weights * x. For weights in bytes, x is quantized into `levels` first.
void AddRowProducts(const Tensor& weights, const float* x, bool asymmetric, int8_t* levels,
                    float* sums);

// One row of weights in bytes, times x less its zero point. Wraps around.
int32_t LevelDot(const Tensor& weights, int64_t row, const int8_t* x, int32_t zero_point);

float ActivateCell(const ops::CellActivation& activation, float x);

}  // namespace flatlite::reference
