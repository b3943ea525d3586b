// What the float and the quantized kernels of one-operand operators share.
#pragma once

#include <cstdint>
#include <functional>

#include "graph/ops/elementwise.h"
#include "runtime/kernels/kernel.h"

namespace flatlite::reference {

using RealFunction = float (*)(float);

// Null for a kind that does not take float32.
RealFunction FindRealFunction(ops::Unary::Kind kind);

// Each is empty where there is no kernel. The operand and the result must be AllPerTensor.
Kernel QuantizedUnaryKernel(ops::Unary::Kind kind, const Call& call);
Kernel QuantizedClampKernel(Bounds bounds, const Call& call);
Kernel QuantizedLeakyReluKernel(float alpha, const Call& call);

// Applies `function` to each level of a quantized operand: through a table, where it has 8 bits.
Kernel LevelMapKernel(std::function<int32_t(int32_t)> function, const Call& call);

}  // namespace flatlite::reference
