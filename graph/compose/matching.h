// Queries on the graph around a node, for rewrite rules.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "graph/rewriter.h"

namespace flatlite {

// A constant up to this size may be read to match a rule, and copied for each of its users.
inline constexpr size_t kSmallConstantBytes = size_t{32} << 10;

// Whether an input or a result has quantization parameters.
bool TouchesQuantized(const Node& node);

// A rule that leaves quantized nodes alone, made of `void(const Node&, const ops::Some&, Patch&)`
// or, to see every operator, of `void(const Node&, Patch&)`.
template <auto kFunction>
constexpr Rule PlainRule(std::string_view name) {
  if constexpr (std::is_invocable_v<decltype(kFunction), const Node&, Patch&>) {
    return {name, nullptr, [](const Node& node, Patch& patch) {
              if (!TouchesQuantized(node)) kFunction(node, patch);
            }};
  } else {
    return {name, MakeRule<kFunction>({}).op, [](const Node& node, Patch& patch) {
              if (!TouchesQuantized(node)) MakeRule<kFunction>({}).apply(node, patch);
            }};
  }
}

bool IsFloat32(const Value* value);
bool HasOneUse(const Value* value);
// Null unless exactly one node uses the value.
const Node* SoleUser(const Value* value);

// The value of a modest-sized constant whose elements are all equal.
std::optional<double> SplatOf(const Value* value);
// The same for a constant of one element.
std::optional<double> ScalarOf(const Value* value);

struct Magnitudes {
  double smallest = 0;  // Of those that are not zero.
  double largest = 0;
  bool has_zero = false;
};
// Empty unless the value is a constant whose elements are all finite.
std::optional<Magnitudes> MagnitudesOf(const Value* value);

// A constant, or a FakeQuant or Dequantize of one.
bool IsWeight(const Value* value);
// The quantized int8 constant that a Dequantize makes the value from, or null.
Value* Int8Behind(const Value* value);

// Whether broadcasting `small` against `large` provably gives `large`.
bool BroadcastsInto(const Shape& small, const Shape& large);

// The node that produces `value`, if it is of this kind and has no activation; else null.
const Node* UnaryOf(const Value* value, ops::Unary::Kind kind);
const Node* BinaryOf(const Value* value, ops::Binary::Kind kind);

// The operand of a binary node that is not `known`. Null if the node is, or lacks `known`.
Value* OtherOperand(const Node* node, const Value* known);

// A float32 sum or product with a constant on either side.
struct WithConstant {
  const Node* node = nullptr;
  Value* x = nullptr;
  Value* constant = nullptr;

  explicit operator bool() const { return node != nullptr; }
};
WithConstant ShiftOf(const Value* value);
WithConstant ScaleOf(const Value* value);

// Constant axes or a constant permutation, each in [0, rank).
std::optional<Ints> AxesOf(const Value* axes, int rank);

Values InputsWith(const Node& node, int index, Value* replacement);

// The origin for a node that replaces both layers and produces the result of `last`.
OriginPtr Covering(const Origin& earlier, const Origin& last);

}  // namespace flatlite
