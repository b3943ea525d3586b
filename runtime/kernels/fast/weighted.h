// What convolutions and products with one matrix of weights have in common.
#pragma once

#include <optional>

#include "runtime/kernels/fast/sliding_product.h"
#include "runtime/kernels/kernel.h"

namespace flatlite::fast {

// The weights are the second operand of all these operators.
struct WeightedOperator {
  int input = 0;
  int bias = 2;
  Bounds bounds;
  bool is_matrix = false;
  bool asymmetric_inputs = false;  // If it is hybrid.
};

// Empty for the element types that have no SIMD kernel.
std::optional<ProductArithmetic> ArithmeticOf(const WeightedOperator& op, const Call& call);

Kernel PrepareWeighted(const Routines& routines, const WeightedOperator& op, ProductShape shape,
                       Setup& setup);

}  // namespace flatlite::fast
