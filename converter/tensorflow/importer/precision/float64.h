// LiteRT can move and cast float64, but not compute with it, so a float32 value stands in for each
// float64 tensor. Beside it goes what is known exactly. Where the lost digits would change a result
// by more than rounding, that knowledge gives the result, or else the node is refused.
#pragma once

#include <optional>

#include "converter/tensorflow/importer/node_importer.h"
#include "converter/tensorflow/importer/precision/fraction.h"

namespace flatlite::importer {

// Its nodes die unless a result needs them.
struct Float64 {
  const Value* stand_in = nullptr;
  Value* exact = nullptr;            // The float64 tensor itself: a constant, or an input, moved.
  Value* exact_imaginary = nullptr;  // Of a complex128 constant.
  std::optional<Fraction> fraction;
  bool fits_float32 = false;  // Whether the stand-in lacks no digit.
  bool is_score = false;      // Whether it comes of a layer's sums, which rounding blurs anyway.
};

// Null where nothing is known, as after the value has entered a branch or a loop.
const Float64* Float64Of(const Imported& imported);

// For a float64 value.
Imported StandInFor(Expr exact);

bool InvolvesFloat64(const SourceNode& node);

// Imports such a node.
Results ImportFloat64(NodeImporter& in);

// In float64_constants.cc: the node's results, worked out in float64. Empty unless its inputs
// follow from constants alone.
std::optional<Results> FoldInFloat64(NodeImporter& in);

// A float64 constant with its stand-in.
Imported ImportFloat64Constant(Builder& builder, const Tensor& exact);

}  // namespace flatlite::importer
