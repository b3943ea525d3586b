// The rows of AllBuiltins, by family, and what they are written with. Of the rows for one operator,
// the writer takes the first that accepts the node.
#pragma once

#include <type_traits>
#include <utility>
#include <vector>

#include "tflite/builtins.h"
#include "tflite/options.h"

namespace flatlite::builtin_table {

using Code = schema::BuiltinOperator;

template <class T, class Options>
void LinkOptions(Op& op, schema::BuiltinOptionsUnion& stored, OptionsContext& context) {
  T attributes = *op.As<T>();
  options::Linker linker(context);
  Options table;
  if constexpr (std::is_same_v<Options, options::NoTable>) {
    options::Link(attributes, table, linker);
  } else {
    const auto type = schema::BuiltinOptionsUnionTraits<Options>::enum_value;
    if (stored.type == type && stored.value) table = *static_cast<const Options*>(stored.value);
    options::Link(attributes, table, linker);
    // A reshape's shape is written as its operand alone.
    if (linker.writing() && !op.Is<ops::Reshape>()) stored.Set(std::move(table));
  }
  op = attributes;
}

template <int kCount>
bool HasOperands(const Node& node, const Op& /*op*/) {
  return node.input_count() == kCount;
}

constexpr VersionRule Since(Release release) { return {kNothing, 1, release}; }

[[gnu::cold]] void AddArithmetic(std::vector<Builtin>& all);
[[gnu::cold]] void AddMovement(std::vector<Builtin>& all);
[[gnu::cold]] void AddControlAndState(std::vector<Builtin>& all);

}  // namespace flatlite::builtin_table
