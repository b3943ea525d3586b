// Nodes that the GPU gets wrong in every form are rewritten so that it leaves them to the CPU. It
// rejects tensors of five axes, and extra leading axes of size 1 cost the CPU nothing.
#include <algorithm>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "targets/equivalents.h"
#include "targets/gpu/faults.h"

namespace flatlite::gpu {
namespace {

constexpr int kDeclinedRank = 5;

// The node's result with leading axes added. Null if its axes or amounts are not constants.
Value* OnFiveAxes(Builder& b, const Node& node) {
  if (node.op().Is<ops::Pad>()) return PaddedAtRank(b, node, kDeclinedRank);
  const int rank = node.input(0)->rank();
  Op op = node.op();
  Values operands = node.inputs();
  const bool packs = op.Is<ops::Pack>();
  const int added = kDeclinedRank - (packs ? rank + 1 : rank);
  if (op.Is<ops::Reduce>()) {
    std::optional<Ints> axes = AxesOf(node.input(1), rank);
    if (!axes) return nullptr;
    for (int64_t& axis : *axes) axis += added;
    operands = {AtRank(b, operands[0], kDeclinedRank), b.IntVector(*axes)};
  } else {
    for (Value*& operand : operands)
      operand = AtRank(b, operand, packs ? kDeclinedRank - 1 : kDeclinedRank);
  }
  const auto moved = [&](int axis) { return axis < 0 ? axis : axis + added; };
  if (const auto* concat = node.As<ops::Concat>()) op = ops::Concat{moved(concat->axis)};
  if (const auto* pack = node.As<ops::Pack>()) op = ops::Pack{moved(pack->axis)};
  return b.EmitQuantized(op, operands, node.output()->quantization());
}

void LeaveToCpu(const Node& node, Patch& patch) {
  if (!ReachesGpu(node)) return;
  if (Value* result = OnFiveAxes(patch, node))
    patch.Replace(AtRank(patch, result, node.output()->rank()));
}

bool IsInfiniteSomewhere(const Value* x) {
  return IsFloat32(x) && x->constant() != nullptr && !MagnitudesOf(x);
}

// The GPU would compute on the integers as if they had no scale, and aborts on an int16 constant.
bool SpoilsInt16(const Node& node) {
  using ops::Binary;
  const Op& op = node.op();
  if (const auto* binary = op.As<Binary>()) {
    const auto is_scalar = [](const Value* x) {
      return x->constant() != nullptr && x->constant()->size() == 1;
    };
    return binary->kind != Binary::kSub && std::ranges::none_of(node.inputs(), is_scalar);
  }
  if (const auto* reduce = op.As<ops::Reduce>()) {
    return reduce->kind == ops::Reduce::kSum || reduce->kind == ops::Reduce::kProd;
  }
  if (op.Is<ops::Concat>() || op.Is<ops::Pack>() || op.Is<ops::Select>()) {
    return std::ranges::any_of(node.inputs(), IsWeight);
  }
  return SameOp(op, ops::Unary{ops::Unary::kAbs});
}

}  // namespace

bool ReachesGpu(const Node& node) {
  const auto fits = [](const Value* x) {
    return x->dtype() != DType::kI64 && x->rank() >= 0 && x->rank() < kDeclinedRank;
  };
  return std::ranges::all_of(node.inputs(), fits) && std::ranges::all_of(node.outputs(), fits);
}

void TopKOnCpu(const Node& node, const ops::TopK& op, Patch& patch) {
  Value* x = node.input(0);
  if (!ReachesGpu(node) || x->dtype() == DType::kI32 || node.input(1)->constant() == nullptr)
    return;
  Values results = patch.EmitAll(op, {AtRank(patch, x, kDeclinedRank), node.input(1)}, 2);
  for (Value*& result : results) result = AtRank(patch, result, x->rank());
  patch.Replace(results);
}

void ArgMaxOnCpu(const Node& node, const ops::ArgReduce& op, Patch& patch) {
  // Among quantized numbers, rounding has already chosen which are equal.
  if (op.kind != ops::ArgReduce::kMax || !ReachesGpu(node) || TouchesQuantized(node)) return;
  patch.Replace(patch.Cast(patch.Emit(ops::ArgReduce{op.kind, DType::kI64}, node.inputs()), op.to));
}

void BitcastOnCpu(const Node& node, const ops::Bitcast& /*op*/, Patch& patch) {
  LeaveToCpu(node, patch);
}

void RoundToHalfOnCpu(const Node& node, const ops::Cast& op, Patch& patch) {
  if (op.to == DType::kF16) LeaveToCpu(node, patch);
}

void ExtremeOfMaskedOnCpu(const Node& node, const ops::Reduce& op, Patch& patch) {
  const Node* mask = node.input(0)->producer();
  if ((op.kind == ops::Reduce::kMax || op.kind == ops::Reduce::kMin) && mask != nullptr &&
      std::ranges::any_of(mask->inputs(), IsInfiniteSomewhere)) {
    LeaveToCpu(node, patch);
  }
}

void PadOnCpu(const Node& node, const ops::Pad& /*op*/, Patch& patch) {
  const Value* x = node.input(0);
  const bool is_real = IsFloat32(x) || (x->quantization() != nullptr && x->dtype() != DType::kI16);
  const bool has_infinity = node.input_count() > 2 && IsInfiniteSomewhere(node.input(2));
  // The GPU already declines a matrix.
  if (x->rank() > 2 && (!is_real || has_infinity)) LeaveToCpu(node, patch);
}

void Int16OnCpu(const Node& node, Patch& patch) {
  const Value* y = node.outputs().size() == 1 ? node.output() : nullptr;
  if (y == nullptr || y->dtype() != DType::kI16 || y->quantization() == nullptr) return;
  if (SpoilsInt16(node)) return LeaveToCpu(node, patch);
  // The GPU gathers only with a vector of indices.
  if (const auto* gather = node.As<ops::Gather>(); gather != nullptr && IsWeight(node.input(0)) &&
                                                   node.input(1)->rank() == 1 &&
                                                   gather->batch_dims == 0) {
    Value* rows = patch.Emit(*gather, {node.input(0), AtRank(patch, node.input(1), 2)});
    return patch.Replace(patch.Squeeze(rows, {NormalizeAxis(gather->axis, y->rank()).value_or(0)}));
  }
  // Between two nodes on five axes, reshaping down and up again does nothing.
  const Value* between = ReshapedFrom(y);
  Value* source = between != nullptr ? ReshapedFrom(between) : nullptr;
  if (source != nullptr && source->shape() == y->shape()) patch.Replace(source);
}

}  // namespace flatlite::gpu
