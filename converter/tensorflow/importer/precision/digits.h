// What TensorFlow's operations do to the last digits of their float operands.
#pragma once

#include "converter/tensorflow/source_graph.h"

namespace flatlite::importer {

enum class Digits : uint8_t {
  kMoved,    // Each element of the result is one of the operands'.
  kPicked,   // The result needs no digits that the operands lack.
  kRounded,  // The result is the exact one, rounded once.
  kStepped,  // The last digit can change the result by a whole step, as in a floor or a comparison.
  kRanked,   // It can change which element is taken.
  kMixed,    // The result is a sum of many products.
  kOther,
};

Digits DigitsOf(const SourceNode& node);

}  // namespace flatlite::importer
