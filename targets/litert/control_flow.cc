// What LiteRT's IF, WHILE and READ_VARIABLE kernels get wrong, mostly without an error.
#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "graph/builder.h"
#include "graph/compose/substitute.h"
#include "graph/ops/control.h"
#include "graph/ops/shaping.h"
#include "graph/ops/state.h"
#include "graph/rewriter.h"
#include "support/status.h"
#include "targets/litert/workarounds.h"

namespace flatlite::litert {
namespace {

Value* SeparateCopy(Builder& builder, Value* x) { return builder.Reshape(x, builder.ShapeOf(x)); }

// A copy whose size LiteRT learns only at run time, which keeps its kernels from using their
// static-shape paths on the function. LiteRT never precomputes a Select.
Value* DynamicCopy(Builder& builder, Value* x) {
  // A scalar's shape is empty, and so is known however it is computed.
  if (x->rank() == 0) {
    return builder.Reshape(DynamicCopy(builder, builder.Reshape(x, Ints{1})), Ints{});
  }
  Value* shape = builder.ShapeOf(x);
  Value* yes = builder.Constant(Tensor::Scalar(true));
  // Unlike Emit, this folds nothing.
  Value* copy =
      builder.Reshape(x, builder.EmitQuantized(ops::Select{}, {yes, shape, shape}, nullptr));
  const absl::Status refined = builder.function().Refine(copy, x->shape());
  return refined.ok() ? copy : builder.Fail(refined);
}

// What a value depends on, from the least to the most.
enum class Dependence : uint8_t { kConstants, kShapes, kData };

std::vector<Dependence> DependencesOf(const Function& function) {
  std::vector<Dependence> found(function.value_id_limit(), Dependence::kConstants);
  for (const Value* input : function.inputs()) found[input->id()] = Dependence::kData;
  for (const Node& node : function.nodes()) {
    Dependence most = Dependence::kConstants;
    for (const Value* input : node.inputs()) most = std::max(most, found[input->id()]);
    if (node.As<ops::ShapeOf>()) most = Dependence::kShapes;
    if (node.op().traits().effect != Effect::kNone) most = Dependence::kData;
    for (const Value* output : node.outputs()) found[output->id()] = most;
  }
  return found;
}

// IF points each computed result at its own output, and then runs the branch. So a result that is
// returned twice fills only one output, and a precomputed result fills none. Neither does a string
// of another length.
absl::Status SeparateBranchResults(Function& branch, const OriginPtr& origin) {
  Builder builder(branch);
  builder.SetOrigin(origin);
  const std::vector<Dependence> dependences = DependencesOf(branch);
  std::set<const Value*> returned;
  Values results = branch.outputs();
  for (Value*& result : results) {
    const Dependence dependence = dependences[result->id()];
    if (dependence == Dependence::kShapes || result->dtype() == DType::kString) {
      result = DynamicCopy(builder, result);
    } else if (result->producer() == nullptr || result->dtype() == DType::kHandle) {
      continue;
    } else if (dependence == Dependence::kConstants || !returned.insert(result).second) {
      result = SeparateCopy(builder, result);
    }
  }
  if (builder.ok()) branch.SetOutputs(std::move(results));
  return builder.status();
}

// Whether `next` has the first dimension of `current`, or broadcasts it against another.
bool FollowsFirstDimension(const Value* next, const Value* current) {
  if (next->rank() < 0 || next->rank() != current->rank()) return false;
  if (next->rank() == 0) return true;
  std::set<const Value*> seen{next};
  for (std::vector<const Value*> pending{next}; !pending.empty();) {
    const Value* value = pending.back();
    pending.pop_back();
    if (value->dim(0) == current->dim(0)) return true;
    const Node* node = value->producer();
    if (node == nullptr || !node->op().traits().elementwise) continue;
    for (const Value* input : node->inputs()) {
      if (input->rank() == next->rank() && seen.insert(input).second) pending.push_back(input);
    }
  }
  return false;
}

// WHILE copies the results over the body's inputs one by one, so a result that is another input may
// have been overwritten. It also fails to notice when a first dimension changes from 0 to 1, or
// back.
absl::Status SeparateLoopResults(Function& body, const OriginPtr& origin) {
  Builder builder(body);
  builder.SetOrigin(origin);
  Values results = body.outputs();
  bool is_dynamic = false;
  for (size_t i = 0; i < results.size(); ++i) {
    Value*& next = results[i];
    const Value* current = body.inputs()[i];
    if (next == current || next->dtype() == DType::kHandle) continue;
    if (next->dtype() == DType::kString || (!is_dynamic && !FollowsFirstDimension(next, current))) {
      next = DynamicCopy(builder, next);
      is_dynamic = true;
    } else if (next->producer() == nullptr && next->constant() == nullptr) {
      next = SeparateCopy(builder, next);
    }
  }
  if (builder.ok()) body.SetOutputs(std::move(results));
  return builder.status();
}

// The variable that a node reads or writes, if it is known.
const ops::VarHandle* AccessedVariable(const Node& node) {
  const bool accesses = node.As<ops::ReadVariable>() || node.As<ops::AssignVariable>();
  return accesses ? Producer<ops::VarHandle>(node.input(0)).op : nullptr;
}

// Empty if a handle cannot be traced, since every access of a variable must be changed alike.
std::set<std::string> ResizableVariables(const Model& model) {
  std::set<std::string> resizable, read_as_fixed;
  for (const Function* function : model.CalleesFirst()) {
    for (const Node& node : function->nodes()) {
      const bool reads = node.As<ops::ReadVariable>() != nullptr;
      if (!reads && !node.As<ops::AssignVariable>()) continue;
      const ops::VarHandle* variable = AccessedVariable(node);
      if (variable == nullptr) return {};
      const bool is_fixed = reads && node.output()->shape().is_static();
      (is_fixed ? read_as_fixed : resizable).insert(variable->name);
    }
  }
  std::erase_if(resizable, [&](const std::string& name) { return read_as_fixed.contains(name); });
  return resizable;
}

// READ_VARIABLE resizes its result only if the file gives that no dimensions at all. XNNPACK
// assigns past the end of a float variable that grows, but leaves integers alone.
absl::Status AccessResizable(Function& function, Node& node) {
  Builder builder(function);
  builder.InsertBefore(&node);
  builder.SetOrigin(node.origin());
  if (node.As<ops::AssignVariable>()) {
    if (node.input(1)->dtype() != DType::kF32) return absl::OkStatus();
    Value* bits = builder.Emit(ops::Bitcast{DType::kI32}, {node.input(1)});
    if (builder.ok()) function.SetInput(node, 1, bits);
    return builder.status();
  }
  Value* result = node.output();
  const bool is_float = result->dtype() == DType::kF32;
  const Type stored{is_float ? DType::kI32 : result->dtype(), Shape::Unranked(),
                    result->quantization()};
  Value* read = builder.Emit(ops::ReadVariable{{stored}}, node.inputs());
  read = is_float ? builder.Emit(ops::Bitcast{DType::kF32}, {read}) : SeparateCopy(builder, read);
  FL_RETURN_IF_ERROR(builder.status());
  FL_RETURN_IF_ERROR(Substitute(function, result, read));
  function.Erase(node);
  return absl::OkStatus();
}

}  // namespace

absl::Status CopyAroundControlFlow(Model& model) {
  const std::set<std::string> resizable = ResizableVariables(model);
  std::set<std::string> branches, bodies;
  for (Function* function : model.CalleesFirst()) {
    for (Node* next = function->first_node(); next != nullptr;) {
      Node& node = *std::exchange(next, next->next());
      if (const auto* loop = node.As<ops::While>()) {
        if (!bodies.insert(loop->body.name).second) continue;
        FL_RETURN_IF_ERROR(
            SeparateLoopResults(*model.FindFunction(loop->body.name), node.origin()));
      } else if (node.As<ops::If>()) {
        for (const std::string& name : node.op().callees()) {
          if (!branches.insert(name).second) continue;
          FL_RETURN_IF_ERROR(SeparateBranchResults(*model.FindFunction(name), node.origin()));
        }
      } else if (const ops::VarHandle* variable = AccessedVariable(node)) {
        if (!resizable.contains(variable->name)) continue;
        FL_RETURN_IF_ERROR(AccessResizable(*function, node));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace flatlite::litert
