// Every choice that quantizing a float model involves, made before the graph is touched.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/model.h"
#include "quantization/measure/statistics.h"
#include "quantization/modes.h"
#include "targets/target.h"

namespace flatlite::quantization {

// Float constants that were integers in the source model.
class CarriedConstants {
 public:
  // Returns the dequantized tensor, which is also the key for Find.
  Tensor Add(const Tensor& integers);
  // Null for any other value.
  const Tensor* Find(const Value& value) const;
  bool empty() const { return entries_.empty(); }

 private:
  struct Entry {
    Tensor real;
    Tensor integers;
  };
  std::map<const void*, Entry> entries_;
};

// How a node that could be quantized is computed. With kInt8Weights its inputs and results are
// float: in an integer model a product becomes hybrid, and in a hybrid model it stops quantizing
// its input.
enum class Precision : uint8_t { kRounded, kInt8Weights, kFloat };

struct Policy {
  DType activations = DType::kI8;
  DType inputs = DType::kF32;  // Of the signatures.
  DType outputs = DType::kF32;
  bool integer_only = false;
  const Target* target = nullptr;
  bool only_carried = false;   // Quantizes only the constants that arrived quantized.
  bool only_products = false;  // Leaves the arithmetic between composites in float.
  bool correct_biases = false;
  int64_t block_size = 0;  // Of int4 weights. Zero gives each row one scale.
  std::span<const LayerRule> rules;
  const CarriedConstants* carried = nullptr;
  std::function<Precision(const Node&)> precision_of;  // May be empty.
  int threads = 1;
  // For a model's sole uint8 input: the scale and zero point, as int8, at which it takes pixels.
  QuantizationPtr pixel_levels;

  Precision PrecisionOf(const Node& node) const {
    return precision_of ? precision_of(node) : Precision::kRounded;
  }
  bool TargetNeedsOneScale(const Node& node, DType beside) const {
    return target != nullptr && target->needs_one_scale && target->needs_one_scale(node, beside);
  }
};

// Both are empty for an operand that is not a real number.
struct OperandPlan {
  QuantizationPtr parameters;      // The quantization that a computed operand must have.
  std::optional<Tensor> constant;  // What replaces a constant one.
};

struct NodePlan {
  bool integer = false;
  std::string reason;  // Why it computes in float. Empty if it does no float arithmetic.
  std::vector<OperandPlan> operands;

  // For layers, by output channel.
  std::vector<double> bias;          // Real numbers, corrected for the rounding of the weights.
  std::vector<double> target_means;  // Of the float layer, before its activation. May be empty.
  // Lower limits on the weights' scales, so that the bias does not overflow.
  std::vector<float> least_scales;
};

struct ValuePlan {
  QuantizationPtr parameters;  // If it is a real number whose range is known.
  NodePlan producer;           // At a node's first result.
};

using FunctionPlan = std::vector<ValuePlan>;

struct Plan {
  ValueTable<ValuePlan> values;
  std::vector<std::string> warnings;
};

inline bool RunsOnIntegers(const FunctionPlan& plan, const Node& node) {
  return !node.outputs().empty() && plan[node.output()->id()].producer.integer;
}

// Whether it is float32 and not a constant.
bool IsActivation(const Value* value);

bool IsEntryPoint(const Function& function);

// The statistics must cover every function.
Plan MakePlan(const Model& model, const Statistics& statistics, const Policy& policy);

}  // namespace flatlite::quantization
