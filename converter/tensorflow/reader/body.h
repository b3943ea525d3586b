// A function or the main graph, before inlining: edges are resolved and defaults are filled in.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "converter/tensorflow/source_graph.h"

namespace flatlite {

struct Body;

struct BodyNode {
  std::string name;
  std::string op;
  std::vector<SourceEdge> inputs;
  std::vector<int> controls;  // Nodes that must run first.
  int output_count = 1;
  std::shared_ptr<const SourceAttributes> attributes;  // Never null.
  // The functions that a call, branch or loop runs, in the order of SourceNode::functions.
  std::vector<std::string> callees;
  // Takes their place in control flow that was rebuilt from TensorFlow 1's.
  std::vector<std::shared_ptr<const Body>> regions;
  // What is wrong with the node, which matters only if it is reached.
  absl::Status problem;
  std::vector<std::string> computations;  // As in SourceNode.
};

struct Body {
  std::string name;
  std::string composite;  // Its name, if TensorFlow's quantizer marked it as a composite.
  // The custom operator for which it is a mere placeholder that returns zeros, if any.
  std::string stands_in_for;
  int parameter_count = 0;
  std::vector<BodyNode> nodes;  // The parameters first, as _Argument.
  std::vector<SourceEdge> results;
  std::vector<int> control_results;  // Nodes that run whether or not a result needs them.
};

// An attribute with no values if there is none of that name.
inline const SourceAttribute& AttributeOf(const SourceAttributes& attributes,
                                          std::string_view name) {
  static const SourceAttribute kAbsent;
  const auto found = attributes.find(name);
  return found == attributes.end() ? kAbsent : found->second;
}

inline int64_t IntOf(const SourceAttributes& attributes, std::string_view name,
                     int64_t fallback = 0) {
  const Ints& ints = AttributeOf(attributes, name).ints;
  return ints.empty() ? fallback : ints[0];
}

inline std::string TextOf(const SourceAttributes& attributes, std::string_view name) {
  const std::vector<std::string>& strings = AttributeOf(attributes, name).strings;
  return strings.empty() ? "" : strings[0];
}

inline Shape ShapeOf(const SourceAttributes& attributes, std::string_view name, size_t index = 0) {
  const std::vector<Shape>& shapes = AttributeOf(attributes, name).shapes;
  return index < shapes.size() ? shapes[index] : Shape::Unranked();
}

inline std::shared_ptr<const SourceAttributes> ShareAttributes(SourceAttributes attributes = {}) {
  return std::make_shared<const SourceAttributes>(std::move(attributes));
}

}  // namespace flatlite
