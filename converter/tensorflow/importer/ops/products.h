#pragma once

#include "converter/tensorflow/importer/site.h"

namespace flatlite::importer {

// A tensor with a label for each axis, as in Einstein's notation.
struct Labelled {
  Value* value = nullptr;
  Ints labels;
};

// Multiplies the two, sums over the labels that `result` lacks, and orders the axes as it does.
// Neither operand may repeat a label.
Expr Contract(Site& in, Labelled a, Labelled b, const Ints& result);

// a times b over their last two axes, with the others broadcast.
Expr MultiplyMatrices(Site& in, Value* a, Value* b, bool transpose_a = false,
                      bool transpose_b = false);

}  // namespace flatlite::importer
