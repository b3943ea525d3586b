#include "tflite/default_shapes.h"

#include <algorithm>

namespace flatlite {
namespace {

// Null if the port is new, or was given another shape.
const Ints* FittingShape(const std::map<std::string, StoredPort>& ports, const std::string& name,
                         const Shape& shape) {
  const auto port = ports.find(name);
  if (port == ports.end() || !shape.has_rank()) return nullptr;
  const Ints& stored = port->second.shape;
  return CheckDims(stored).empty() && MayEqual(shape, Shape(stored)) ? &stored : nullptr;
}

// The function's values, as they are inferred from these inputs.
std::vector<Ints> InferredShapes(const Function& function, const std::vector<Ints>& inputs) {
  std::vector<Ints> shapes(function.value_id_limit());
  Model scratch;
  Function& sized = scratch.AddFunction("sized");
  Values counterparts(shapes.size());
  const auto pair = [&](const Value& value, Value* counterpart) {
    const bool agrees = counterpart != nullptr && counterpart->rank() == value.rank() &&
                        MayEqual(counterpart->shape(), value.shape());
    shapes[value.id()] =
        SmallestShape(agrees ? Merge(value.shape(), counterpart->shape()) : value.shape());
    counterparts[value.id()] = agrees ? counterpart : sized.AddInput("", value.type());
  };
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Value& input = *function.inputs()[i];
    pair(input, sized.AddInput("", {input.dtype(), Shape(inputs[i]), input.quantization()}));
  }
  for (const Node& node : function.nodes()) {
    Values operands;
    for (const Value* input : node.inputs()) {
      operands.push_back(input->constant() != nullptr ? sized.AddConstant(*input->constant())
                                                      : counterparts[input->id()]);
    }
    // Sizes of 1 are often too small for the model, which the caller must then resize.
    const Node* added = sized.AddNode(node.op(), operands, nullptr).value_or(nullptr);
    for (const Value* output : node.outputs()) {
      pair(*output, added != nullptr ? added->output(output->index()) : nullptr);
    }
  }
  return shapes;
}

}  // namespace

Ints SmallestShape(const Shape& shape) {
  Ints sizes;
  for (const Dim& dim : shape.dims()) sizes.push_back(std::min<int64_t>(dim.number(), INT32_MAX));
  return sizes;
}

std::vector<Ints> DefaultShapes(const Model& model, const Signature& signature,
                                const StoredPorts& ports) {
  const Function& function = model.FunctionOf(signature);
  std::vector<Ints> inputs;
  bool inputs_as_stored = true;
  for (size_t i = 0; i < function.inputs().size(); ++i) {
    const Shape& shape = function.inputs()[i]->shape();
    Ints sizes = SmallestShape(shape);
    // A pinned size leaves the others their defaults.
    const Ints* stored =
        FittingShape(ports.inputs, signature.inputs[i], Shape::OfRank(sizes.size()));
    for (size_t axis = 0; stored != nullptr && axis < sizes.size(); ++axis) {
      sizes[axis] = shape[axis].number_or((*stored)[axis]);
    }
    inputs_as_stored &= stored != nullptr && sizes == *stored;
    inputs.push_back(std::move(sizes));
  }
  std::vector<Ints> shapes = InferredShapes(function, inputs);
  for (size_t i = 0; inputs_as_stored && i < function.outputs().size(); ++i) {
    const Value& output = *function.outputs()[i];
    const Ints* stored = FittingShape(ports.outputs, signature.outputs[i], output.shape());
    if (stored != nullptr && output.producer() != nullptr) shapes[output.id()] = *stored;
  }
  return shapes;
}

}  // namespace flatlite
