// What convolutions and products with one matrix of weights have in common.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/kernels/fast/sliding_product.h"
#include "runtime/kernels/fast/sparsity.h"
#include "runtime/kernels/fast/work.h"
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

// One for each channel of a quantized result.
std::vector<Multiplier> MultipliersOf(const WeightedOperator& op, const Call& call);

// Empty for the element types that have no SIMD kernel.
std::optional<ProductArithmetic> ArithmeticOf(const WeightedOperator& op, const Call& call);

// A product with the packed weights and the scratch memory of one node.
class PreparedProduct {
 public:
  PreparedProduct(const Routines& routines, const ProductShape& shape, ProductArithmetic arithmetic,
                  Setup& setup);

  // Fills in the packed weights.
  void Run(const Call& call, ProductOperands operands) const;

 private:
  bool shared_;
  std::shared_ptr<const SlidingProduct> product_;
  Skipping skipping_;
  int64_t input_size_;
  PackedInput weights_;
  ThreadScratch scratch_;
};

// For int16 inputs and results, with int8 weights.
Kernel PrepareWideWeighted(const Routines& routines, const WeightedOperator& op,
                           const ProductShape& shape, Setup& setup);

Kernel PrepareWeighted(const Routines& routines, const WeightedOperator& op,
                       const ProductShape& shape, Setup& setup);

}  // namespace flatlite::fast
