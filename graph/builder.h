#pragma once

#include <optional>
#include <vector>

#include "graph/model.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/reduction.h"

namespace flatlite {

// Computes a node whose inputs are all constants, or returns nothing. It is passed in because it
// runs the runtime's kernels, which graph/ cannot depend on.
using Folder = std::optional<std::vector<Tensor>> (*)(const Node& node);

// Adds nodes to a function, as expressions.
//
// The first failure is kept: later calls add nothing and return a harmless float32 value of unknown
// rank, so a composition is written straight through and status() is checked once at its end.
//
// A result that is known at once comes back as a constant, with no node: either inference knows its
// elements, or the Folder computes them.
class Builder {
 public:
  explicit Builder(Function& function, Folder folder = nullptr)
      : function_(&function), folder_(folder) {}

  Function& function() const { return *function_; }
  Folder folder() const { return folder_; }
  const OriginPtr& origin() const { return origin_; }
  void SetOrigin(OriginPtr origin) { origin_ = std::move(origin); }
  // Null, the default, means at the end.
  void InsertBefore(Node* node) { before_ = node; }

  bool ok() const { return status_.ok(); }
  const absl::Status& status() const { return status_; }
  // Records the failure, and returns a placeholder value.
  Value* Fail(absl::Status status);
  // Returns the status and clears it.
  absl::Status TakeStatus();

  // For an operator with one result. Null inputs at the end are left out.
  Value* Emit(Op op, Values inputs);
  // The same, for a result with quantization parameters of its own. Never folded.
  Value* EmitQuantized(Op op, Values inputs, QuantizationPtr quantization);
  // Gives `count` values even after a failure.
  Values EmitAll(Op op, Values inputs, int count);
  // Copies the nodes of `callee`, which may be of another model, and returns its outputs.
  Values Inline(const Function& callee, const Values& arguments);

  Value* Constant(Tensor tensor) { return function_->AddConstant(std::move(tensor)); }
  Value* Scalar(double number, DType dtype = DType::kF32);
  // A scalar with the element type of `like`.
  Value* ScalarLike(const Value* like, double number) { return Scalar(number, like->dtype()); }
  // An int32 scalar, and an int32 vector. Numbers beyond int32 saturate.
  Value* Int(int64_t number);
  Value* IntVector(const Ints& numbers);

  Value* Unary(ops::Unary::Kind kind, Value* x) { return Emit(ops::Unary{kind}, {x}); }
  Value* Binary(ops::Binary::Kind kind, Value* a, Value* b) {
    return Emit(ops::Binary{kind}, {a, b});
  }
  Value* Add(Value* a, Value* b) { return Binary(ops::Binary::kAdd, a, b); }
  Value* Sub(Value* a, Value* b) { return Binary(ops::Binary::kSub, a, b); }
  Value* Mul(Value* a, Value* b) { return Binary(ops::Binary::kMul, a, b); }
  Value* Div(Value* a, Value* b) { return Binary(ops::Binary::kDiv, a, b); }
  Value* Maximum(Value* a, Value* b) { return Binary(ops::Binary::kMaximum, a, b); }
  Value* Minimum(Value* a, Value* b) { return Binary(ops::Binary::kMinimum, a, b); }
  Value* Select(Value* condition, Value* if_true, Value* if_false);

  // These return `x` itself where they would change nothing.
  Value* Cast(Value* x, DType to);
  Value* Activate(Value* x, Activation activation);
  Value* Reshape(Value* x, const Ints& dims);
  Value* Transpose(Value* x, const Ints& permutation);
  Value* Reduce(ops::Reduce::Kind kind, Value* x, const Ints& axes, bool keep_dims = false);
  Value* Concat(const Values& parts, int axis);

  Value* Reshape(Value* x, Value* shape);
  Value* ExpandDims(Value* x, int axis);
  Value* Squeeze(Value* x, const Ints& axes);
  Value* Pack(const Values& parts, int axis = 0);
  Value* Gather(Value* x, Value* indices, int axis = 0);
  // x[start:end] along one axis, where negative bounds count from the end and kToEnd reaches it.
  static constexpr int64_t kToEnd = INT32_MAX;
  Value* SliceAxis(Value* x, int axis, int64_t start, int64_t end);
  // x[index] along one axis, which is dropped.
  Value* IndexAxis(Value* x, int axis, int64_t index);
  // An int32 vector, and one int32 scalar of it.
  Value* ShapeOf(Value* x);
  Value* DimOf(Value* x, int axis);

 private:
  Node* AddNode(Op op, Values inputs);
  Value* Harmless();
  Value* SliceOneAxis(Value* x, int axis, int64_t start, int64_t end, bool drop_axis);

  Function* function_;
  Folder folder_;
  OriginPtr origin_;
  Node* before_ = nullptr;
  absl::Status status_;
};

// The node's results as constants, if inference or `folder` (which may be null) knows them all.
std::optional<std::vector<Tensor>> KnownResults(const Node& node, Folder folder);

}  // namespace flatlite
