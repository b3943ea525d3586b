#pragma once

#include "converter/tensorflow/importer/node_importer.h"

namespace flatlite::importer {

// Slices x by the node's masks and its inputs 1 to 3: begin, end and strides.
Expr SliceAsGiven(NodeImporter& in, Value* x);

// Whether the node's `bad_indices_policy` has it skip indices out of range, rather than fail.
bool IgnoresBadIndices(NodeImporter& in);

// For each row of `indices`, whether it lies within the first axes of that shape.
Expr AreWithin(NodeImporter& in, Expr indices, Value* shape);

// Zeroes the parts of `x` for which a mask of its first axes is false.
Expr ZeroUnless(NodeImporter& in, Expr mask, Value* x);

}  // namespace flatlite::importer
