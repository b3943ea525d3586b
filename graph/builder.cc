#include "graph/builder.h"

#include <algorithm>
#include <utility>

#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/shaping.h"
#include "support/limits.h"
#include "support/status.h"

namespace flatlite {

std::optional<std::vector<Tensor>> KnownResults(const Node& node, Folder folder) {
  if (node.outputs().empty() || node.op().traits().effect != Effect::kNone) return std::nullopt;
  std::vector<Tensor> results;
  for (const Value* output : node.outputs()) {
    const std::optional<Ints> numbers =
        IsIndex(output->dtype()) && output->shape().is_static() ? output->Numbers() : std::nullopt;
    if (!numbers) break;
    results.push_back(Tensor::OfInts(output->dtype(), *output->shape().numbers(), *numbers)
                          .WithQuantization(output->quantization()));
  }
  if (results.size() == node.outputs().size()) return results;
  const bool foldable = folder != nullptr && !node.inputs().empty() &&
                        std::all_of(node.inputs().begin(), node.inputs().end(),
                                    [](const Value* input) { return input->constant(); }) &&
                        node.op().callees().empty();
  return foldable ? folder(node) : std::nullopt;
}

Value* Builder::Harmless() {
  Value* value = function_->AddInput("", {DType::kF32, Shape::Unranked(), nullptr});
  function_->RemoveInput(static_cast<int>(function_->inputs().size()) - 1);
  return value;
}

Value* Builder::Fail(absl::Status status) {
  status_.Update(std::move(status));
  return Harmless();
}

absl::Status Builder::TakeStatus() { return std::exchange(status_, absl::OkStatus()); }

Node* Builder::AddNode(Op op, Values inputs) {
  if (!ok()) return nullptr;
  const absl::StatusOr<Node*> node =
      function_->AddNode(std::move(op), std::move(inputs), origin_, before_);
  status_ = node.status();
  return node.value_or(nullptr);
}

Values Builder::EmitAll(Op op, Values inputs, int count) {
  Node* node = AddNode(std::move(op), std::move(inputs));
  if (node != nullptr && static_cast<int>(node->outputs().size()) != count) {
    status_ = Damaged(node->op().name(), " has ", node->outputs().size(), " results, not ", count);
    function_->Erase(*node);
  }
  if (!ok()) return Values(std::max(count, 0), Harmless());
  Values outputs = node->outputs();
  if (std::optional<std::vector<Tensor>> known = KnownResults(*node, folder_)) {
    for (int i = 0; i < count; ++i) outputs[i] = Constant(std::move((*known)[i]));
    function_->Erase(*node);
  }
  return outputs;
}

Value* Builder::Emit(Op op, Values inputs) {
  return EmitAll(std::move(op), std::move(inputs), 1)[0];
}

Value* Builder::EmitQuantized(Op op, Values inputs, QuantizationPtr quantization) {
  const Node* node = AddNode(std::move(op), std::move(inputs));
  if (node == nullptr) return Harmless();
  function_->SetQuantization(node->output(), std::move(quantization));
  return node->output();
}

Values Builder::Inline(const Function& callee, const Values& arguments) {
  if (arguments.size() != callee.inputs().size()) {
    return Values(callee.outputs().size(),
                  Fail(Damaged(Quoted(callee.name()), " takes ", callee.inputs().size(),
                               " arguments, not ", arguments.size())));
  }
  Values copies(callee.value_id_limit());
  for (size_t i = 0; i < arguments.size(); ++i) copies[callee.inputs()[i]->id()] = arguments[i];
  const auto copies_of = [&](Values values) {
    for (Value*& value : values) {
      Value*& copy = copies[value->id()];
      if (copy == nullptr) copy = Constant(*value->constant());
      value = copy;
    }
    return values;
  };
  const OriginPtr outer_origin = origin_;
  for (const Node& node : callee.nodes()) {
    origin_ = node.origin();
    const Values& originals = node.outputs();
    const Values results =
        originals.size() == 1 && originals[0]->quantization() != nullptr
            ? Values{EmitQuantized(node.op(), copies_of(node.inputs()),
                                   originals[0]->quantization())}
            : EmitAll(node.op(), copies_of(node.inputs()), static_cast<int>(originals.size()));
    for (size_t i = 0; i < originals.size(); ++i) copies[originals[i]->id()] = results[i];
  }
  origin_ = outer_origin;
  return copies_of(callee.outputs());
}

Value* Builder::Scalar(double number, DType dtype) {
  return Constant(Tensor::OfNumbers(dtype, {}, {&number, 1}));
}

Value* Builder::Int(int64_t number) { return Scalar(static_cast<double>(number), DType::kI32); }

Value* Builder::IntVector(const Ints& numbers) {
  const std::vector<double> reals(numbers.begin(), numbers.end());
  return Constant(Tensor::OfNumbers(DType::kI32, {static_cast<int64_t>(reals.size())}, reals));
}

Value* Builder::Select(Value* condition, Value* if_true, Value* if_false) {
  return Emit(ops::Select{}, {condition, if_true, if_false});
}

Value* Builder::Cast(Value* x, DType to) { return x->dtype() == to ? x : Emit(ops::Cast{to}, {x}); }

Value* Builder::Activate(Value* x, Activation activation) {
  const Bounds bounds = BoundsOf(activation);
  return activation == Activation::kNone ? x : Emit(ops::Clamp{bounds.lo, bounds.hi}, {x});
}

Value* Builder::Reshape(Value* x, const Ints& dims) {
  bool unchanged =
      x->rank() == static_cast<int>(dims.size()) && std::count(dims.begin(), dims.end(), -1) <= 1;
  for (int axis = 0; unchanged && axis < x->rank(); ++axis) {
    unchanged = dims[axis] == -1 || x->dim(axis) == dims[axis];
  }
  return unchanged ? x : Reshape(x, IntVector(dims));
}

Value* Builder::Reshape(Value* x, Value* shape) { return Emit(ops::Reshape{}, {x, shape}); }

Value* Builder::Transpose(Value* x, const Ints& permutation) {
  bool unchanged = x->rank() == static_cast<int>(permutation.size());
  for (int axis = 0; unchanged && axis < x->rank(); ++axis) unchanged = permutation[axis] == axis;
  return unchanged ? x : Emit(ops::Transpose{}, {x, IntVector(permutation)});
}

Value* Builder::Reduce(ops::Reduce::Kind kind, Value* x, const Ints& axes, bool keep_dims) {
  return axes.empty() ? x : Emit(ops::Reduce{kind, keep_dims}, {x, IntVector(axes)});
}

Value* Builder::Concat(const Values& parts, int axis) {
  return parts.size() == 1 ? parts[0] : Emit(ops::Concat{axis}, parts);
}

Value* Builder::ExpandDims(Value* x, int axis) { return Emit(ops::ExpandDims{}, {x, Int(axis)}); }

Value* Builder::Squeeze(Value* x, const Ints& axes) { return Emit(ops::Squeeze{axes}, {x}); }

Value* Builder::Pack(const Values& parts, int axis) { return Emit(ops::Pack{axis}, parts); }

Value* Builder::Gather(Value* x, Value* indices, int axis) {
  return Emit(ops::Gather{axis}, {x, indices});
}

Value* Builder::SliceOneAxis(Value* x, int axis, int64_t start, int64_t end, bool drop_axis) {
  const int rank = x->rank() >= 0 ? x->rank() : std::max(axis + 1, -axis);
  const std::optional<int> index = NormalizeAxis(axis, rank);
  if (!index || rank > limits::kRank)
    return Fail(Damaged("axis ", axis, " is outside rank ", rank));
  // Without a rank, an ellipsis stands for the axes before one that is counted from the end.
  const int ellipsis = x->rank() < 0 && axis < 0 ? 1 : 0;
  const int entries = rank + ellipsis;
  const int entry = *index + ellipsis;
  const int others = ((1 << entries) - 1) & ~(1 << entry) & ~ellipsis;
  Ints begins(entries);
  Ints ends(entries);
  begins[entry] = start;
  ends[entry] = end == kToEnd ? 0 : end;
  return Emit(ops::StridedSlice{.begin_mask = others,
                                .end_mask = others | (end == kToEnd ? 1 << entry : 0),
                                .ellipsis_mask = ellipsis,
                                .shrink_mask = drop_axis ? 1 << entry : 0},
              {x, IntVector(begins), IntVector(ends), IntVector(Ints(entries, 1))});
}

Value* Builder::SliceAxis(Value* x, int axis, int64_t start, int64_t end) {
  return SliceOneAxis(x, axis, start, end, false);
}

Value* Builder::IndexAxis(Value* x, int axis, int64_t index) {
  return SliceOneAxis(x, axis, index, std::min(index, kToEnd - 2) + 1, true);
}

Value* Builder::ShapeOf(Value* x) { return Emit(ops::ShapeOf{}, {x}); }

Value* Builder::DimOf(Value* x, int axis) {
  return x->dim(axis).is_number() ? Int(x->dim(axis).number()) : IndexAxis(ShapeOf(x), 0, axis);
}

}  // namespace flatlite
