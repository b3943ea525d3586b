// TensorFlow's nodes after reading and inlining: what the importer starts from. It holds no
// protobuf types.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/origin.h"
#include "graph/tensor.h"

namespace flatlite {

// A TensorFlow element type. A reference type is its base type, and qint8 is int8.
struct SourceType {
  std::optional<DType> dtype;  // Empty for variants and for what the typed graph lacks.
  std::string name;            // TensorFlow's: "float", "variant", "complex128".
};

// A single value is a list of one. Booleans are in `ints`.
struct SourceAttribute {
  Ints ints;
  std::vector<float> floats;
  std::vector<std::string> strings;
  std::vector<SourceType> types;
  std::vector<Shape> shapes;
  std::vector<Tensor> tensors;
};

// With the defaults filled in.
using SourceAttributes = std::map<std::string, SourceAttribute, std::less<>>;

// One output of an earlier node in the same function.
struct SourceEdge {
  int node = 0;
  int output = 0;
};

// Besides TensorFlow's own operations:
//   _Argument   The function's parameter at `index`.
//   _Variable   The handle of SourceGraph::variables[`index`].
//   _Table      The handle of SourceGraph::tables[`index`].
// Calls are gone. Reading a variable that nothing writes is a Const, with its `value`. Control flow
// of either generation is If (condition, arguments...), Case (index, arguments...) or
// While (state...). Every use of a variable that is written is spelled with ReadVariableOp and
// AssignVariableOp. Operations that only pass a value on, or only check or print it, are gone.
struct SourceNode {
  std::string op;
  std::vector<SourceEdge> inputs;
  int output_count = 1;
  std::shared_ptr<const SourceAttributes> attributes;  // Never null.
  // In SourceGraph::functions: then and else; condition and body; or the cases.
  std::vector<int> functions;
  OriginPtr origin;          // Never null.
  bool has_effects = false;  // Whether it must run even if nothing uses its outputs.
  // Also in SourceGraph::functions: those that an XLA operation calls with values of its own.
  std::vector<int> computations;
};

struct SourceFunction {
  std::string name;
  int parameter_count = 0;
  // In an order that respects data, control edges and the order of side effects.
  std::vector<SourceNode> nodes;
  std::vector<SourceEdge> results;
};

struct SourcePort {
  std::string name;
  SourceType type;
  Shape shape;  // As declared.
};

// Inputs and outputs stand in the natural order of their names, as do its function's parameters
// and results.
struct SourceSignature {
  std::string name;
  int function = 0;
  std::vector<SourcePort> inputs;
  std::vector<SourcePort> outputs;
};

// A variable that a signature writes.
struct SourceVariable {
  std::string name;  // Unique.
  Tensor initial;
  Shape shape;  // That of every value which it may take.
};

// A lookup table that is filled once, before any signature runs.
struct SourceTable {
  std::string name;
  Tensor keys;
  Tensor values;
};

struct SourceGraph {
  std::vector<SourceSignature> signatures;  // The default first.
  std::vector<SourceFunction> functions;
  std::vector<SourceVariable> variables;
  std::vector<SourceTable> tables;
};

}  // namespace flatlite
