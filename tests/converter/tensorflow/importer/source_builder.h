// Builds source graphs by hand, as the inliner would leave them.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "converter/tensorflow/importer/importer.h"
#include "support/text.h"

namespace flatlite::importer {

struct AttributeValue : SourceAttribute {
  // NOLINTBEGIN(google-explicit-constructor)
  AttributeValue(int number) { ints = {number}; }
  AttributeValue(double number) { floats = {static_cast<float>(number)}; }
  AttributeValue(const char* text) { strings = {text}; }
  AttributeValue(const std::string& bytes) { strings = {bytes}; }
  AttributeValue(Ints numbers) { ints = std::move(numbers); }
  AttributeValue(DType dtype) { types = {{dtype, std::string(NumpyName(dtype))}}; }
  AttributeValue(Tensor tensor) { tensors = {std::move(tensor)}; }
  // NOLINTEND(google-explicit-constructor)
};

using AttributeValues = std::map<std::string, AttributeValue>;

class SourceBuilder {
 public:
  SourceEdge Input(const std::string& name, Shape shape, DType dtype = DType::kF32) {
    inputs_.push_back({name, TypeOf(dtype), std::move(shape)});
    return Node("_Argument", {}, {{"index", function_.parameter_count++}});
  }

  SourceEdge Const(const Tensor& value) { return Node("Const", {}, {{"value", value}}); }
  SourceEdge Float(float number) { return Const(Tensor::Scalar(number)); }
  SourceEdge Int(int number) { return Const(Tensor::Scalar(number)); }

  // Its layer is named after its operation and its position, as "layer_3/Relu".
  SourceEdge Node(const std::string& op, std::vector<SourceEdge> inputs,
                  const AttributeValues& attributes = {}) {
    const auto index = static_cast<int>(function_.nodes.size());
    SourceNode& node = function_.nodes.emplace_back();
    node.op = op;
    node.inputs = std::move(inputs);
    node.attributes = std::make_shared<SourceAttributes>(attributes.begin(), attributes.end());
    node.origin = std::make_shared<Origin>(Origin{Cat("layer_", index, "/", op), op});
    return {index, 0};
  }

  SourceNode& last_node() { return function_.nodes.back(); }

  // Ends the nodes so far as a signature, and starts on the next.
  const SourceGraph& Return(std::vector<SourceEdge> results, DType dtype = DType::kF32,
                            const std::string& name = "serving_default") {
    SourceSignature signature{name, static_cast<int>(graph_.functions.size()),
                              std::exchange(inputs_, {})};
    for (size_t i = 0; i < results.size(); ++i) {
      signature.outputs.push_back({Cat("output_", i), TypeOf(dtype), Shape::Unranked()});
    }
    function_.results = std::move(results);
    graph_.functions.push_back(std::exchange(function_, {}));
    graph_.signatures.push_back(std::move(signature));
    return graph_;
  }

 private:
  static SourceType TypeOf(DType dtype) { return {dtype, std::string(NumpyName(dtype))}; }

  SourceGraph graph_;
  SourceFunction function_;
  std::vector<SourcePort> inputs_;
};

}  // namespace flatlite::importer
