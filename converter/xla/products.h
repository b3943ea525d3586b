// XLA's general matrix product and convolution.
#pragma once

#include "graph/compose/constant_weights.h"
#include "graph/compose/sizes.h"

namespace flatlite::xla {

// The axes of the left operand, and those of the right one that go with them.
struct DotAxes {
  Ints batch[2];
  Ints summed[2];
};

// Gives the batch, then the left operand's other axes, then the right one's.
Expr DotGeneral(Builder& builder, Value* a, Value* b, const DotAxes& axes, DType result,
                IntegerSums sums);

struct Convolution {
  Ints input;   // Its axes: batch, spatial ones, features.
  Ints kernel;  // Spatial ones, input features, output features.
  Ints output;  // As for the input.
  // For each spatial axis.
  Ints strides;
  Ints input_dilations;
  Ints kernel_dilations;
  Sizes padding;  // Before and after.
  int64_t feature_groups = 1;
  int64_t batch_groups = 1;
};

Expr ConvolveGeneral(Builder& builder, Value* x, Value* kernel, const Convolution& how,
                     DType result, IntegerSums sums);

}  // namespace flatlite::xla
