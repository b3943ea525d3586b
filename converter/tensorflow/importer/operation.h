// The table of TensorFlow operations. To add one, add a row to its family's file in ops/.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "converter/tensorflow/importer/node_importer.h"

namespace flatlite::importer {

// How many inputs a node may have.
struct Arity {
  constexpr Arity(int count) : min(count), max(count) {}  // NOLINT(google-explicit-constructor)
  constexpr Arity(int least, int most) : min(least), max(most) {}

  int min;
  int max;
};

constexpr Arity AtLeast(int count) { return {count, kAnyCount}; }

// May also return a Value*, an Expr, Values, a Complex or an Imported.
using Handler = std::function<Results(NodeImporter&)>;

struct Operation {
  std::string_view name;
  Arity inputs;
  Handler import;
  std::string_view note = {};  // For docs/operators.md: limits, and what a user would not expect.
};

using Operations = std::vector<Operation>;

struct Family {
  std::string_view title;
  Operations operations;
};

const std::vector<Family>& Families();

// Null for an operation that is not in the table.
const Operation* FindOperation(std::string_view name);

// What imports the operation instead where an input is complex. Null if nothing does.
const Handler* FindComplexForm(std::string_view name);

// Imports its node by its row of the table.
Results RunHandler(NodeImporter& in);

// One for each file in ops/.
Operations ActivationOperations();
Operations ArithmeticOperations();
Operations AudioOperations();
Operations BasicOperations();
Operations BitwiseOperations();
Operations CellOperations();
Operations ComplexOperations();
Operations ConvolutionOperations();
Operations FourierOperations();
Operations FusedOperations();
Operations GradientOperations();
Operations ImageOperations();
Operations IndexingOperations();
Operations LayoutOperations();
Operations LinearAlgebraOperations();
Operations MatrixOperations();
Operations NormalizationOperations();
Operations OptimizerOperations();
Operations PoolingOperations();
Operations ProductOperations();
Operations QuantizationOperations();
Operations RandomOperations();
Operations ReductionOperations();
Operations ResizeOperations();
Operations ScatterOperations();
Operations ShapeOperations();
Operations SparseOperations();
Operations SpecialFunctionOperations();
Operations SuppressionOperations();
Operations WindowGradientOperations();
Operations XlaModuleOperations();
Operations XlaOperations();

// And those in flow/.
Operations ControlOperations();
Operations ListOperations();
Operations StackOperations();
Operations StateOperations();

}  // namespace flatlite::importer
