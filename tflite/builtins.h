// The table that ties operators to builtins, for both the writer and the reader.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/model.h"
#include "schema/tflite/operators_generated.h"
#include "tflite/releases.h"

namespace flatlite {

// What a use of a builtin may need that its first version lacks. Element types and ranks are those
// of its main operand.
enum Need : uint64_t {
  kNothing = 0,
  kInt8 = 1 << 0,
  kInt16 = 1 << 1,
  kInt32 = 1 << 2,
  kInt64 = 1 << 3,
  kUint8 = 1 << 4,
  kUint16 = 1 << 5,
  kUint32 = 1 << 6,
  kBoolean = 1 << 7,
  kStrings = 1 << 8,
  kFloat32 = 1 << 9,
  kOtherFloat = 1 << 10,  // float16 or float64.
  kComplex = 1 << 11,
  kUnscaled = 1 << 12,  // Integers that are not quantized.
  kRank3 = 1 << 13,
  kRank5 = 1 << 14,  // Or more.
  kRank6 = 1 << 15,
  kHybrid = 1 << 16,      // Float activations and int8 weights.
  kPerChannel = 1 << 17,  // Of the weights, or of what is quantized or dequantized.
  // The features, which an operator's Link in options.h reports.
  kWithActivation = 1ULL << 18,
  kWithAlignedCorners = 1ULL << 19,
  kWithAsymmetricInputs = 1ULL << 20,
  kWithBatchAxes = 1ULL << 21,
  kWithBias = 1ULL << 22,
  kWithDilation = 1ULL << 23,
  kWithEllipsisOrNewAxis = 1ULL << 24,
  kWithEndAsOffset = 1ULL << 25,
  kWithGroups = 1ULL << 26,
  kWithHalfPixelCenters = 1ULL << 27,
  kWithInt16Indices = 1ULL << 28,
  kWithInt32Bias = 1ULL << 29,  // Beside 16-bit activations.
  kWithInt64Indices = 1ULL << 30,
  kWithKeptDims = 1ULL << 31,
  kWithLargeScales = 1ULL << 32,  // The operands' scales multiply to the result's, or more.
  kWithNarrowRange = 1ULL << 33,
  kBroadcast = 1ULL << 34,  // Its first two operands may differ in shape.
  kInt4Weights = 1ULL << 35,
  kBlocks = 1ULL << 36,
};

// Some rules raise only the release: the kernel was fixed or extended without a new version.
struct VersionRule {
  uint64_t needs = kNothing;  // All of them.
  int version = 1;
  Release release = 1'05;
};

struct BuiltinVersion {
  int version = 1;
  Release release = 1'05;
};

// What copying an operator's attributes to or from its options may have to know besides.
struct OptionsContext {
  const Node* node = nullptr;                           // Set when writing, and null when reading.
  const std::vector<std::string>* subgraphs = nullptr;  // Each one's function.
  std::vector<Type> results;                            // Reading: as the file declares them.
  std::vector<Type> operands;                           // Reading.
  std::vector<Tensor> added_operands;  // Reading: follow the first, in place of any others.
  uint64_t features = kNothing;        // Writing: those of Need that the node uses.
  absl::Status status;
};

struct Builtin {
  schema::BuiltinOperator code;
  Op op;  // Before its options are read.
  std::vector<VersionRule> versions;
  // Copies attributes in the context's direction. Null if there are none.
  void (*link)(Op& op, schema::BuiltinOptionsUnion& options, OptionsContext& context) = nullptr;
  // Null where every node of the operator's name is this builtin.
  bool (*accepts)(const Node& node, const Op& op) = nullptr;
};

const std::vector<Builtin>& AllBuiltins();

// Both give null if there is none.
const Builtin* BuiltinFor(const Node& node);
const Builtin* BuiltinFor(schema::BuiltinOperator code);

// The lowest version that serves. `features` are those that writing the options found.
BuiltinVersion VersionOf(const Builtin& builtin, const Node& node, uint64_t features);

}  // namespace flatlite
