// A dense layer with int4 weights, whose float32 input is quantized a row at a time.
#pragma once

#include <cstdint>

#include "graph/ops/neural.h"
#include "runtime/kernels/reference/operators.h"

namespace flatlite::reference {

Prepared PrepareInt4Product(const ops::FullyConnected& op, Setup& setup);

// For weights in blocks: the real sum of one row, which the input's zero point multiplies.
float RealRowSum(const Tensor& weights, int64_t row);

}  // namespace flatlite::reference
