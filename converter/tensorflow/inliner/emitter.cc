#include "converter/tensorflow/inliner/emitter.h"

#include <utility>

#include "converter/tensorflow/reader/body.h"

namespace flatlite {

SourceEdge Emitter::Emit(std::string op, std::vector<SourceEdge> inputs,
                         std::shared_ptr<const SourceAttributes> attributes) {
  function_.nodes.push_back({.op = std::move(op),
                             .inputs = std::move(inputs),
                             .attributes = attributes ? std::move(attributes) : ShareAttributes(),
                             .origin = origin_});
  return {static_cast<int>(function_.nodes.size()) - 1, 0};
}

SourceEdge Emitter::AddParameter() {
  return Emit("_Argument", {}, IndexAttributes(function_.parameter_count++));
}

SourceEdge Emitter::Constant(Tensor value) {
  return Emit("Const", {}, ConstantAttributes(std::move(value)));
}

SourceEdge Emitter::Read(int variable) { return Emit("ReadVariableOp", {Handle(variable)}); }

void Emitter::Assign(int variable, const SourceEdge& value) {
  Emit("AssignVariableOp", {Handle(variable), value});
  last().output_count = 0;
  last().has_effects = true;
}

SourceEdge Emitter::Use(const Wire& wire) {
  if (!wire.is_resource()) return wire.edge;
  return wire.is_reference ? Read(wire.resource) : Handle(wire.resource);
}

std::optional<bool> Emitter::KnownTruth(const Wire& wire) const {
  if (wire.is_resource()) return std::nullopt;
  const SourceNode* node = &function_.nodes[wire.edge.node];
  // tf.cond squeezes its predicate.
  if (node->op == "Squeeze" && node->inputs.size() == 1) {
    node = &function_.nodes[node->inputs[0].node];
  }
  const std::vector<Tensor>& value = AttributeOf(*node->attributes, "value").tensors;
  if (node->op != "Const" || value.size() != 1 || value[0].dtype() != DType::kBool ||
      value[0].rank() != 0) {
    return std::nullopt;
  }
  return value[0].IntAt(0) != 0;
}

SourceEdge Emitter::Handle(int resource) {
  return Emit(resources_[resource].is_table ? "_Table" : "_Variable", {},
              IndexAttributes(resource));
}

std::shared_ptr<const SourceAttributes> IndexAttributes(int64_t index) {
  return ShareAttributes({{"index", {.ints = {index}}}});
}

int IndexOf(const SourceNode& node) { return static_cast<int>(IntOf(*node.attributes, "index")); }

std::shared_ptr<const SourceAttributes> ConstantAttributes(Tensor value) {
  return ShareAttributes({{"value", {.tensors = {std::move(value)}}}});
}

}  // namespace flatlite
