// Matrix products and Einstein sums.
#pragma once

#include "graph/compose/constant_weights.h"

namespace flatlite {

// a times b over their last two axes, with the others broadcast.
Expr MultiplyMatrices(Builder& builder, Value* a, Value* b, bool transpose_a = false,
                      bool transpose_b = false, IntegerSums sums = IntegerSums::kExact);

Expr SwapLastAxes(Builder& builder, Value* x);

// A tensor with a label for each axis, as in Einstein's notation.
struct Labelled {
  Value* value = nullptr;
  Ints labels;
};

bool HasLabel(const Ints& labels, int64_t label);
// Takes the diagonal wherever a label stands twice.
Labelled TakeDiagonals(Builder& builder, Labelled x);

// Multiplies the two, sums over the labels that `result` lacks, and orders the axes as it does.
// Neither operand may repeat a label.
Expr Contract(Builder& builder, Labelled a, Labelled b, const Ints& result,
              IntegerSums sums = IntegerSums::kExact);
// The same for one operand.
Expr Contract(Builder& builder, const Labelled& x, const Ints& result);

}  // namespace flatlite
