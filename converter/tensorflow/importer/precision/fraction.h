// TensorFlow divides integers in float64, as in `size / 2`. Such numbers are kept as fractions of
// integers, whose floor and order are exact.
#pragma once

#include <optional>

#include "converter/tensorflow/importer/node_importer.h"

namespace flatlite::importer {

struct Fraction {
  // An integer tensor whose magnitudes are at most 2 to the power of `bits`.
  struct Part {
    Value* value = nullptr;
    int bits = 0;
  };

  Part numerator;
  Part denominator;
  // Whether the denominator is a constant, positive power of two. Then float64 holds the number
  // exactly, and otherwise it has rounded it.
  bool is_binary = true;
};

// Empty unless `x` holds integers that int64 can.
std::optional<Fraction> FractionOfIntegers(NodeImporter& in, Value* x);

// Empty unless it is a small float64 constant with few binary digits, such as 3 or 0.875.
std::optional<Fraction> FractionOfConstant(NodeImporter& in, const Value* exact);

// The result of the node's operation on these operands. Empty where float64 would round it so that
// it shows, or where int64 might not hold it.
std::optional<Fraction> FractionOfResult(NodeImporter& in, const std::vector<Fraction>& operands);

// The same for a comparison, or a cast to integers. Null otherwise.
Value* DecideByFractions(NodeImporter& in, const std::vector<Fraction>& operands);

// As float32.
Expr ValueOfFraction(NodeImporter& in, const Fraction& x);

// The comparison that a TensorFlow operation is.
std::optional<ops::Binary::Kind> ComparisonNamed(std::string_view operation);

}  // namespace flatlite::importer
