// The constant operands of convolutions and matrix products. Those that arrive as int8 stay int8,
// behind a Dequantize.
#pragma once

#include <functional>
#include <optional>

#include "graph/compose/sizes.h"

namespace flatlite {

// Whether it is a constant, perhaps quantized, fake-quantized or rearranged.
bool IsWeights(const Value* x);

// These take any value. For int8 weights they rearrange the constant, so that the Dequantize stays
// last.
Expr TransposeWeights(Builder& builder, Value* x, const Ints& permutation);
Expr ReshapeWeights(Builder& builder, Value* x, const Sizes& sizes);

// A cast to float32 that leaves int8 weights int8, with a scale of 1.
Expr WeightsAsFloat(Builder& builder, Value* x);
// The int8 constant behind such a cast, or null.
const Tensor* UnscaledWeights(const Value* x);
// x * scale as int8 weights of that scale. Null unless x is UnscaledWeights and `scale` a positive
// constant that varies along one axis at most.
Value* ScaledWeights(Builder& builder, Value* x, Value* scale);

// A product of integers is computed in float32. kMayRound allows inexact sums, for results that are
// only converted to float afterwards.
enum class IntegerSums : uint8_t { kExact, kMayRound };

// Whether both are 8-bit integers, perhaps widened and less a zero point, whose product can be
// computed in float32. Each of its results sums `depth` terms.
bool IsExactInFloat(const Value* a, const Value* b, Dim depth, IntegerSums sums);

// Calls `multiply` with the operands as float32, and casts its result to `result`, by default the
// type of `a`. Refuses integers that are not IsExactInFloat.
Expr ProductInFloat(Builder& builder, Value* a, Value* b, Dim depth, IntegerSums sums,
                    const std::function<Expr(Value*, Value*)>& multiply,
                    std::optional<DType> result = std::nullopt);

}  // namespace flatlite
