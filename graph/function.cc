// Value and Function of model.h.
#include <algorithm>
#include <iterator>
#include <utility>

#include "graph/model.h"
#include "support/status.h"

namespace flatlite {
namespace {

absl::StatusOr<std::vector<Fact>> InferFrom(const Op& op, const Values& inputs) {
  std::vector<Operand> operands;
  operands.reserve(inputs.size());
  for (const Value* input : inputs) {
    if (input == nullptr) return Damaged(op.name(), ": an operand is missing");
    operands.push_back(input->operand());
  }
  return op.Infer(operands);
}

// Adds to `known` what `learned` says of the same elements. Returns whether that is more.
bool MergeElements(std::optional<Dims>& known, std::optional<Dims> learned) {
  if (!learned) return false;
  if (!known || known->size() != learned->size()) {
    known = std::move(learned);
    return true;
  }
  bool changed = false;
  for (size_t i = 0; i < known->size(); ++i) {
    const Dim merged = Merge((*known)[i], (*learned)[i]);
    changed |= !merged.is_unknown() && merged != (*known)[i];
    (*known)[i] = merged;
  }
  return changed;
}

}  // namespace

Operand Value::operand() const {
  return {&fact_.type, constant_.get(), fact_.elements ? &*fact_.elements : nullptr};
}

void Function::NameUnknownDims(Shape& shape) {
  const auto is_unknown = [](const Dim& dim) { return dim.is_unknown(); };
  if (std::none_of(shape.dims().begin(), shape.dims().end(), is_unknown)) return;
  Dims dims = shape.dims();
  for (Dim& dim : dims) {
    if (dim.is_unknown()) dim = model_->NewSymbol();
  }
  shape = std::move(dims);
}

Value* Function::NewValue(Fact fact) {
  Value* value = values_.emplace_back(std::make_unique<Value>()).get();
  value->id_ = static_cast<int>(values_.size()) - 1;
  value->fact_ = std::move(fact);
  NameUnknownDims(value->fact_.type.shape);
  return value;
}

Value* Function::AddInput(std::string name, Type type) {
  Value* value = inputs_.emplace_back(NewValue({std::move(type), std::nullopt}));
  value->name_ = std::move(name);
  return value;
}

void Function::RemoveInput(int index) { inputs_.erase(inputs_.begin() + index); }

Value* Function::AddConstant(Tensor tensor) {
  Value* value = NewValue({tensor.type(), std::nullopt});
  value->constant_ = std::make_unique<Tensor>(std::move(tensor));
  return value;
}

int& Function::SlotOf(const Use& use) {
  return use.node != nullptr ? use.node->use_slots_[use.index] : output_slots_[use.index];
}

void Function::Link(Value* value, Use use) {
  SlotOf(use) = static_cast<int>(value->uses_.size());
  value->uses_.push_back(use);
}

void Function::Unlink(Value* value, Use use) {
  const int slot = SlotOf(use);
  value->uses_[slot] = value->uses_.back();
  SlotOf(value->uses_[slot]) = slot;
  value->uses_.pop_back();
}

Node& Function::Insert(Op op, Values inputs, OriginPtr origin, Node* before) {
  static const OriginPtr no_origin = std::make_shared<const Origin>();
  Node* previous = before != nullptr ? before->previous_ : last_node();
  const auto storage =
      nodes_.emplace(before != nullptr ? before->storage_ : nodes_.end(), std::move(op));
  Node& node = *storage;
  node.storage_ = storage;
  node.function_ = this;
  node.origin_ = std::move(origin);
  if (node.origin_ == nullptr) node.origin_ = no_origin;
  node.previous_ = previous;
  node.next_ = before;
  if (previous != nullptr) previous->next_ = &node;
  if (before != nullptr) before->previous_ = &node;
  node.inputs_ = std::move(inputs);
  node.use_slots_.resize(node.inputs_.size());
  for (int i = 0; i < node.input_count(); ++i) Link(node.inputs_[i], {&node, i});
  return node;
}

absl::StatusOr<Node*> Function::AddNode(Op op, Values inputs, OriginPtr origin, Node* before) {
  while (!inputs.empty() && inputs.back() == nullptr) inputs.pop_back();
  FL_ASSIGN_OR_RETURN(std::vector<Fact> results, InferFrom(op, inputs));
  Node& node = Insert(std::move(op), std::move(inputs), std::move(origin), before);
  for (Fact& result : results) {
    Value* value = NewValue(std::move(result));
    value->producer_ = &node;
    value->index_ = static_cast<int>(node.outputs_.size());
    node.outputs_.push_back(value);
  }
  return &node;
}

void Function::SetOutputs(Values outputs) {
  for (int i = 0; i < static_cast<int>(outputs_.size()); ++i) Unlink(outputs_[i], {nullptr, i});
  outputs_ = std::move(outputs);
  output_slots_.resize(outputs_.size());
  for (int i = 0; i < static_cast<int>(outputs_.size()); ++i) Link(outputs_[i], {nullptr, i});
}

void Function::SetInput(Node& node, int index, Value* value) {
  Unlink(node.inputs_[index], {&node, index});
  node.inputs_[index] = value;
  Link(value, {&node, index});
}

void Function::ReplaceUses(Value* value, Value* replacement) {
  if (value == replacement) return;
  for (const Use& use : std::exchange(value->uses_, {})) {
    (use.node != nullptr ? use.node->inputs_ : outputs_)[use.index] = replacement;
    Link(replacement, use);
  }
}

absl::StatusOr<bool> Function::Reinfer(Node& node) {
  FL_ASSIGN_OR_RETURN(std::vector<Fact> results, InferFrom(node.op_, node.inputs_));
  if (results.size() != node.outputs_.size()) {
    return InternalError(node.op_.name(), ": the number of results changed");
  }
  bool changed = false;
  for (size_t i = 0; i < results.size(); ++i) {
    Value* value = node.outputs_[i];
    Type& type = value->fact_.type;
    if (type.dtype != results[i].type.dtype) {
      type.dtype = results[i].type.dtype;
      type.quantization = nullptr;
      value->fact_.elements.reset();
      changed = true;
    }
    if (type.quantization == nullptr) type.quantization = results[i].type.quantization;
    if (type.shape != results[i].type.shape) {
      const Shape before = type.shape;
      FL_RETURN_IF_ERROR(Refine(value, results[i].type.shape));
      changed |= type.shape.has_rank() && type.shape != before;
    }
    changed |= MergeElements(value->fact_.elements, std::move(results[i].elements));
  }
  return changed;
}

absl::Status Function::Refine(Value* value, const Shape& shape) {
  FL_REQUIRE(MayEqual(value->shape(), shape), "a tensor of shape ", Describe(value->shape()),
             " is expected to be ", Describe(shape));
  Shape merged = Merge(value->shape(), shape);
  Ints least;
  for (const Dim& dim : merged.dims()) least.push_back(dim.number_or(1));
  if (const std::string problem = CheckDims(least); !problem.empty()) return Unsupported(problem);
  NameUnknownDims(merged);
  value->fact_.type.shape = std::move(merged);
  return absl::OkStatus();
}

void Function::SetInputType(Value* input, Type type) {
  NameUnknownDims(type.shape);
  input->fact_.type = std::move(type);
}

void Function::SetQuantization(Value* value, QuantizationPtr quantization) {
  if (value->constant_) *value->constant_ = value->constant_->WithQuantization(quantization);
  value->fact_.type.quantization = std::move(quantization);
}

void Function::Reorder(std::span<Node* const> nodes, Node* before) {
  for (Node* node : nodes) {
    for (int i = 0; i < node->input_count(); ++i) Unlink(node->inputs_[i], {node, i});
  }
  for (Node* node : nodes) {
    if (node->previous_ != nullptr) node->previous_->next_ = node->next_;
    if (node->next_ != nullptr) node->next_->previous_ = node->previous_;
    nodes_.splice(before != nullptr ? before->storage_ : nodes_.end(), nodes_, node->storage_);
    node->previous_ = node == first_node() ? nullptr : &*std::prev(node->storage_);
    node->next_ = before;
    if (node->previous_ != nullptr) node->previous_->next_ = node;
    if (before != nullptr) before->previous_ = node;
    for (int i = 0; i < node->input_count(); ++i) Link(node->inputs_[i], {node, i});
  }
}

void Function::Erase(Node& node) {
  for (int i = 0; i < node.input_count(); ++i) Unlink(node.inputs_[i], {&node, i});
  for (Value* output : node.outputs_) output->producer_ = nullptr;
  if (node.previous_ != nullptr) node.previous_->next_ = node.next_;
  if (node.next_ != nullptr) node.next_->previous_ = node.previous_;
  nodes_.erase(node.storage_);
}

bool Function::IsDead(const Node& node) {
  return std::all_of(node.outputs_.begin(), node.outputs_.end(),
                     [](const Value* output) { return output->uses_.empty(); }) &&
         node.op_.traits().effect != Effect::kWrites;
}

void Function::ReleaseIfUnused(Value* value) {
  if (value->uses_.empty()) value->constant_.reset();
}

void Function::RemoveDeadNodes() {
  for (Node* node = last_node(); node != nullptr;) {
    Node& visited = *std::exchange(node, node->previous_);
    if (IsDead(visited)) Erase(visited);
  }
  for (const std::unique_ptr<Value>& value : values_) ReleaseIfUnused(value.get());
}

void Function::CopyFrom(const Function& other) {
  for (const std::unique_ptr<Value>& original : other.values_) {
    Value* value = NewValue(original->fact_);
    value->index_ = original->index_;
    value->name_ = original->name_;
    value->is_shared_ = original->is_shared_;
    if (original->constant_) value->constant_ = std::make_unique<Tensor>(*original->constant_);
  }
  const auto counterparts = [this](Values values) {
    for (Value*& value : values) value = values_[value->id_].get();
    return values;
  };
  inputs_ = counterparts(other.inputs_);
  for (const Node& original : other.nodes_) {
    Node& node = Insert(original.op_, counterparts(original.inputs_), original.origin_, nullptr);
    node.outputs_ = counterparts(original.outputs_);
    for (Value* output : node.outputs_) output->producer_ = &node;
  }
  SetOutputs(counterparts(other.outputs_));
}

}  // namespace flatlite
