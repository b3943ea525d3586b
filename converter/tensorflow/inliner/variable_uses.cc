#include "converter/tensorflow/inliner/variable_uses.h"

#include <algorithm>
#include <functional>
#include <string_view>

namespace flatlite {
namespace {

// An operation that gives, or assigns, `pure`(the variable's value, its other inputs).
struct VariableUse {
  std::string_view op;
  size_t input_count;
  std::string_view pure;
  bool assigns = false;
  bool takes_rows = false;  // Its indices are along the first axis only.
};

// Each is also known with "Resource" before its name or "VariableOp" after it.
constexpr VariableUse kVariableUses[] = {
    {"AssignAdd", 2, "AddV2", true},
    {"AssignSub", 2, "Sub", true},
    {"ScatterAdd", 3, "TensorScatterAdd", true, true},
    {"ScatterMax", 3, "TensorScatterMax", true, true},
    {"ScatterMin", 3, "TensorScatterMin", true, true},
    {"ScatterSub", 3, "TensorScatterSub", true, true},
    {"ScatterUpdate", 3, "TensorScatterUpdate", true, true},
    {"ScatterNdAdd", 3, "TensorScatterAdd", true},
    {"ScatterNdMax", 3, "TensorScatterMax", true},
    {"ScatterNdMin", 3, "TensorScatterMin", true},
    {"ScatterNdSub", 3, "TensorScatterSub", true},
    {"ScatterNdUpdate", 3, "TensorScatterUpdate", true},
    {"StridedSliceAssign", 5, "TensorStridedSliceUpdate", true},
    {"GatherNd", 2, "GatherNd"},
    {"VariableShape", 1, "Shape"},
};

// The steps of optimizers, with how many of their first inputs are variables. Each becomes an
// operation that takes their values and gives the new ones.
constexpr std::pair<std::string_view, int> kOptimizerSteps[] = {{"ApplyGradientDescent", 1},
                                                                {"ApplyMomentum", 2},
                                                                {"ApplyKerasMomentum", 2},
                                                                {"ApplyAdagrad", 2},
                                                                {"ApplyAdagradV2", 2},
                                                                {"ApplyRMSProp", 3},
                                                                {"ApplyAdam", 3},
                                                                {"ApplyAdamWithAmsgrad", 4}};

// Returns whether those inputs are variables.
bool EmitOptimizerStep(std::string_view name, int variable_count, const BodyNode& node,
                       const Wires& inputs, Emitter& out) {
  if (std::ssize(inputs) < variable_count ||
      !std::all_of(inputs.begin(), inputs.begin() + variable_count,
                   std::mem_fn(&Wire::is_resource)))
    return false;
  std::vector<SourceEdge> operands;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    operands.push_back(i < variable_count ? out.Read(inputs[i].resource) : out.Use(inputs[i]));
  }
  const int step = out.Emit(std::string(name), operands, node.attributes).node;
  out.last().output_count = variable_count;
  for (int i = 0; i < variable_count; ++i) out.Assign(inputs[i].resource, {step, i});
  return true;
}

std::string_view PlainName(std::string_view op) {
  constexpr std::string_view kPrefix = "Resource", kSuffix = "VariableOp";
  if (op.starts_with(kPrefix)) op.remove_prefix(kPrefix.size());
  if (op.ends_with(kSuffix)) op.remove_suffix(kSuffix.size());
  return op;
}

SourceEdge EmitGather(const SourceEdge& value, const SourceEdge& indices, int64_t batch_dims,
                      Emitter& out) {
  return out.Emit("GatherV2", {value, indices, out.Constant(Tensor::Scalar(batch_dims))},
                  ShareAttributes({{"batch_dims", {.ints = {batch_dims}}}}));
}

SourceEdge EmitShape(const SourceEdge& value, Emitter& out) {
  return out.Emit("Shape", {value},
                  ShareAttributes({{"out_type", {.types = {{DType::kI32, "int32"}}}}}));
}

// The updates for some rows of a value may be one scalar.
SourceEdge EmitSpread(const SourceEdge& value, const SourceEdge& rows, const SourceEdge& updates,
                      Emitter& out) {
  return out.Emit("BroadcastTo", {updates, EmitShape(EmitGather(value, rows, 0, out), out)});
}

// Turns (value, rows, updates) into the operands of a general scatter.
void SpreadRows(std::vector<SourceEdge>& operands, Emitter& out) {
  operands[2] = EmitSpread(operands[0], operands[1], operands[2], out);
  operands[1] = out.Emit("ExpandDims", {operands[1], out.Constant(Tensor::Scalar<int32_t>(-1))});
}

}  // namespace

std::optional<Wires> LowerVariableUse(const BodyNode& node, const Wires& inputs, Emitter& out) {
  const int variable = inputs[0].resource;
  const std::string_view name = PlainName(node.op);
  // TensorFlow 1's assignments give the variable back.
  const Wires after_assigning(node.output_count, inputs[0]);
  if (name == "Read") return Wires{{out.Read(variable)}};
  if (node.op == "VarIsInitializedOp" || node.op == "IsVariableInitialized") {
    return Wires{{out.Constant(Tensor::Scalar(true))}};
  }
  if (name == "Assign" && inputs.size() == 2) {
    out.Assign(variable, out.Use(inputs[1]));
    return after_assigning;
  }
  if (node.op == "ResourceGather" && inputs.size() == 2) {
    const SourceEdge value = out.Read(variable);
    return Wires{
        {EmitGather(value, out.Use(inputs[1]), IntOf(*node.attributes, "batch_dims"), out)}};
  }
  if ((name == "ScatterMul" || name == "ScatterDiv") && inputs.size() == 3) {
    const SourceEdge value = out.Read(variable);
    const SourceEdge rows = out.Use(inputs[1]);
    const SourceEdge count =
        EmitGather(EmitShape(value, out), out.Constant(Tensor::Scalar(0)), 0, out);
    const SourceEdge factors = out.Emit(
        "UnsortedSegmentProd", {EmitSpread(value, rows, out.Use(inputs[2]), out), rows, count});
    out.Assign(variable, out.Emit(name == "ScatterMul" ? "Mul" : "Div", {value, factors}));
    return after_assigning;
  }
  for (const auto& [step, variable_count] : kOptimizerSteps) {
    if (step == name && EmitOptimizerStep(step, variable_count, node, inputs, out))
      return after_assigning;
  }
  for (const VariableUse& use : kVariableUses) {
    if (use.op != name || use.input_count != inputs.size()) continue;
    std::vector<SourceEdge> operands{out.Read(variable)};
    for (size_t i = 1; i < inputs.size(); ++i) operands.push_back(out.Use(inputs[i]));
    if (use.takes_rows) SpreadRows(operands, out);
    const SourceEdge result = out.Emit(std::string(use.pure), operands, node.attributes);
    if (!use.assigns) return Wires{{result}};
    out.Assign(variable, result);
    return after_assigning;
  }
  return std::nullopt;
}

bool WritesReference(std::string_view op) {
  for (const std::string_view prefix : {"Apply", "SparseApply", "Assign", "CountUpTo"}) {
    if (op.starts_with(prefix)) return true;
  }
  return op == "StridedSliceAssign" ||
         (op.starts_with("Scatter") && op != "ScatterNd" && op != "ScatterNdNonAliasingAdd");
}

}  // namespace flatlite
