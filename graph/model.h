// The typed graph: a model is functions, a function is nodes in running order, and nodes turn
// values into values. Only a Function changes its nodes and values, which keeps the lists of uses
// correct.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/op.h"
#include "graph/origin.h"

namespace flatlite {

class FoldBudget;
class Function;
class Model;
class Node;
struct FileExtras;

struct Use {
  Node* node = nullptr;  // Null where the function returns the value.
  int index = 0;         // Among the node's inputs, or the function's outputs.
};

// A function's input, a constant, or a node's result. Every dimension is a number or has symbols.
class Value {
 public:
  const Type& type() const { return fact_.type; }
  DType dtype() const { return fact_.type.dtype; }
  const Shape& shape() const { return fact_.type.shape; }
  int rank() const { return shape().rank(); }
  // A negative axis counts from the end. Unknown for an axis that the shape does not have.
  Dim dim(int64_t axis) const { return shape()[axis]; }
  const QuantizationPtr& quantization() const { return fact_.type.quantization; }

  // Null for inputs and constants.
  Node* producer() const { return producer_; }
  // Among its producer's outputs.
  int index() const { return index_; }
  // Null unless it is a constant.
  const Tensor* constant() const { return constant_.get(); }
  // Whether it is a constant that other functions hold too, and that the file stores once.
  bool is_shared() const { return is_shared_; }
  // In no fixed order.
  const std::vector<Use>& uses() const { return uses_; }
  // An input's name, or the name that a .tflite file gave. Often empty, and not unique.
  const std::string& name() const { return name_; }
  // Unique in its function and below Function::value_id_limit(): an index for side tables.
  int id() const { return id_; }

  Operand operand() const;
  // See Operand.
  std::optional<Dims> Elements() const { return operand().Elements(); }
  std::optional<Ints> Numbers() const { return operand().Numbers(); }

 private:
  friend class Function;

  Fact fact_;
  Node* producer_ = nullptr;
  int index_ = 0;
  int id_ = 0;
  bool is_shared_ = false;
  std::unique_ptr<Tensor> constant_;
  std::vector<Use> uses_;
  std::string name_;
};

using Values = std::vector<Value*>;

class Node {
 public:
  explicit Node(Op op) : op_(std::move(op)) {}

  const Op& op() const { return op_; }
  // Null if it is another operator.
  template <class T>
  const T* As() const {
    return op_.As<T>();
  }

  const Values& inputs() const { return inputs_; }
  const Values& outputs() const { return outputs_; }
  int input_count() const { return static_cast<int>(inputs_.size()); }
  // Null for an optional input that is left out.
  Value* input(int index) const { return index < input_count() ? inputs_[index] : nullptr; }
  Value* output(int index = 0) const { return outputs_[index]; }

  // Never null.
  const OriginPtr& origin() const { return origin_; }
  const Function& function() const { return *function_; }
  // In running order; null at the ends.
  Node* previous() const { return previous_; }
  Node* next() const { return next_; }

 private:
  friend class Function;

  Op op_;
  Values inputs_;
  std::vector<int> use_slots_;  // Where each input lists this use, so that unlinking is O(1).
  Values outputs_;
  OriginPtr origin_;
  Function* function_ = nullptr;
  Node* previous_ = nullptr;
  Node* next_ = nullptr;
  std::list<Node>::iterator storage_;
};

class Function {
 public:
  Function(Model& model, std::string name) : model_(&model), name_(std::move(name)) {}
  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;

  const std::string& name() const { return name_; }
  Model& model() const { return *model_; }
  const Values& inputs() const { return inputs_; }
  const Values& outputs() const { return outputs_; }
  // In running order. To change the graph while walking it, follow Node::next() instead.
  const std::list<Node>& nodes() const { return nodes_; }
  Node* first_node() { return nodes_.empty() ? nullptr : &nodes_.front(); }
  Node* last_node() { return nodes_.empty() ? nullptr : &nodes_.back(); }
  int value_id_limit() const { return static_cast<int>(values_.size()); }

  // Unknown dimensions get new symbols, here and in AddNode.
  Value* AddInput(std::string name, Type type);
  // The input must be unused.
  void RemoveInput(int index);
  Value* AddConstant(Tensor tensor);
  // Infers the results. Goes before `before`, or last.
  absl::StatusOr<Node*> AddNode(Op op, Values inputs, OriginPtr origin, Node* before = nullptr);
  void SetOutputs(Values outputs);

  // None of these infers again: call Reinfer on the nodes that they touch if types may change.
  void SetInput(Node& node, int index, Value* value);
  void SetOp(Node& node, Op op) { node.op_ = std::move(op); }
  void ReplaceUses(Value* value, Value* replacement);

  // Infers the node's results again, keeping what was known. Returns whether more is known now.
  // A result whose element type changes loses its quantization.
  absl::StatusOr<bool> Reinfer(Node& node);
  // Records what the source model promises of a value's shape. Fails if it contradicts inference.
  absl::Status Refine(Value* value, const Shape& shape);
  // Replaces the type of an input outright.
  void SetInputType(Value* input, Type type);
  void SetQuantization(Value* value, QuantizationPtr quantization);
  void SetName(Value* value, std::string name) { value->name_ = std::move(name); }
  void SetShared(Value* constant, bool shared) { constant->is_shared_ = shared; }
  void SetOrigin(Node& node, OriginPtr origin) { node.origin_ = std::move(origin); }

  // Puts the nodes before `before`, or last, in this order, which must be one that can run. Their
  // operands then list them last among their uses, in the same order.
  void Reorder(std::span<Node* const> nodes, Node* before);
  // Its outputs must be unused.
  void Erase(Node& node);
  // Whether nothing uses its outputs and it changes no state.
  static bool IsDead(const Node& node);
  // Also frees the constants that nothing uses. Pointers to those, and to the outputs of erased
  // nodes, stay valid, but the values must not be used again.
  void RemoveDeadNodes();
  // Frees a constant's tensor if nothing uses it.
  void ReleaseIfUnused(Value* value);

 private:
  friend class Model;

  void CopyFrom(const Function& other);
  Node& Insert(Op op, Values inputs, OriginPtr origin, Node* before);
  Value* NewValue(Fact fact);
  void NameUnknownDims(Shape& shape);
  int& SlotOf(const Use& use);
  void Link(Value* value, Use use);
  void Unlink(Value* value, Use use);

  Model* model_;
  std::string name_;
  Values inputs_;
  Values outputs_;
  std::vector<int> output_slots_;
  std::list<Node> nodes_;
  std::vector<std::unique_ptr<Value>> values_;
};

// An entry point of the model. The names are in the order of the function's inputs and outputs.
struct Signature {
  std::string name;
  std::string function;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

class Model {
 public:
  Model() = default;
  Model(Model&& other) noexcept;
  Model& operator=(Model&& other) noexcept;

  // In the order in which they were added.
  const std::vector<std::unique_ptr<Function>>& functions() const { return functions_; }
  // Null if there is none.
  Function* FindFunction(std::string_view name) const;
  // A suffix is added if the name is taken.
  Function& AddFunction(std::string_view name);
  // The functions that the signatures reach, each after those that it runs.
  std::vector<Function*> CalleesFirst() const;
  void RemoveUnreachableFunctions();

  // The first is the default.
  std::vector<Signature>& signatures() { return signatures_; }
  const std::vector<Signature>& signatures() const { return signatures_; }
  // The default for an empty name. The error lists the names that there are.
  absl::StatusOr<const Signature*> FindSignature(std::string_view name) const;
  Function& FunctionOf(const Signature& signature) const {
    return *FindFunction(signature.function);
  }

  // A .tflite file's named attachments, other than those that its writer derives.
  std::map<std::string, std::string>& metadata() { return metadata_; }
  const std::map<std::string, std::string>& metadata() const { return metadata_; }
  // What else the .tflite file that it was read from holds. Null for a model from elsewhere.
  const std::shared_ptr<const FileExtras>& file_extras() const { return file_extras_; }
  void SetFileExtras(std::shared_ptr<const FileExtras> extras) { file_extras_ = std::move(extras); }

  // How far folding has grown the constants. Null before the first fold, and in a new clone.
  std::shared_ptr<FoldBudget>& fold_budget() { return fold_budget_; }

  Dim NewSymbol() { return Dim::Symbol(++symbol_count_); }

  // A deep copy that shares the constants' bytes. Values keep their ids, so a side table made for
  // one copy serves the other.
  Model Clone() const;

 private:
  std::vector<std::unique_ptr<Function>> functions_;
  std::map<std::string, Function*, std::less<>> by_name_;
  std::vector<Signature> signatures_;
  std::map<std::string, std::string> metadata_;
  std::shared_ptr<const FileExtras> file_extras_;
  std::shared_ptr<FoldBudget> fold_budget_;
  uint32_t symbol_count_ = 0;
};

}  // namespace flatlite
