// Operands of types that a kernel lacks are cast to ones that it has.
#include <algorithm>

#include "graph/ops/indexing.h"
#include "graph/ops/reduction.h"
#include "passes/element_types.h"
#include "passes/legalize/rules.h"

namespace flatlite {
namespace {

// Bounds beyond int32, which mean "to the end", must saturate and not wrap around.
Value* IndicesAsInt32(Builder& builder, Value* indices) {
  const Tensor* constant = indices->constant();
  if (constant == nullptr) return builder.Cast(indices, DType::kI32);
  Ints numbers = constant->ToInts();
  for (int64_t& number : numbers) number = std::clamp<int64_t>(number, INT32_MIN, INT32_MAX);
  return builder.Constant(Tensor::OfInts(DType::kI32, constant->dims(), numbers));
}

// Whether the node may take the largest or smallest of no elements.
bool MayGiveExtremeOfType(const Node& node) {
  if (const auto* op = node.As<ops::UnsortedSegment>()) {
    return op->kind == ops::UnsortedSegment::kMax || op->kind == ops::UnsortedSegment::kMin;
  }
  const auto* op = node.As<ops::Reduce>();
  return op != nullptr && (op->kind == ops::Reduce::kMax || op->kind == ops::Reduce::kMin) &&
         node.input(0)->shape().element_count().number_or(0) == 0;
}

// Clamps x to the range of `narrow`, so that casting the wide type's extreme does not wrap around.
Value* SaturatedFor(Builder& builder, Value* x, DType narrow) {
  const auto extreme = [&](double beyond) {
    return builder.Cast(builder.Cast(builder.Scalar(beyond), narrow), x->dtype());
  };
  return builder.Minimum(builder.Maximum(x, extreme(-kInfinity)), extreme(kInfinity));
}

void ReplaceWithConverted(const Node& node, Op (*conversion)(DType), DType to, Patch& patch) {
  const DataOperands data = DataOperands::Of(node.op());
  Values inputs = node.inputs();
  for (int i = 0; i < node.input_count(); ++i) {
    if (data.Has(i)) inputs[i] = patch.Emit(conversion(to), {inputs[i]});
  }
  Values results = patch.EmitAll(node.op(), inputs, static_cast<int>(node.outputs().size()));
  for (const Value* output : node.outputs()) {
    Value*& result = results[output->index()];
    if (result->dtype() == output->dtype()) continue;
    if (IsInteger(output->dtype()) && MayGiveExtremeOfType(node)) {
      result = SaturatedFor(patch, result, output->dtype());
    }
    result = patch.Emit(conversion(output->dtype()), {result});
  }
  patch.Replace(results);
}

}  // namespace

void NarrowIndices(const Node& node, const Target& target, Patch& patch) {
  const KernelLimits kernel = target.KernelFor(node.op());
  const DataOperands data = DataOperands::Of(node.op());
  Values inputs = node.inputs();
  for (int i = 0; i < node.input_count(); ++i) {
    const DType dtype = inputs[i]->dtype();
    if (data.Has(i) || !IsInteger(dtype) || dtype == DType::kI32) continue;
    if (dtype == DType::kI64 && HasBit(kernel.int64_indices, i)) continue;
    inputs[i] = IndicesAsInt32(patch, inputs[i]);
  }
  if (inputs == node.inputs()) return;
  patch.Replace(patch.EmitAll(node.op(), inputs, static_cast<int>(node.outputs().size())));
}

void SubstituteType(const Node& node, const Target& target, Patch& patch) {
  const std::optional<DType> missing = target.MissingType(node);
  if (!missing || node.op().Is<ops::Cast>()) return;
  const KernelLimits kernel = target.KernelFor(node.op());
  const DataOperands data = DataOperands::Of(node.op());
  const KernelLimits casts = target.KernelFor(ops::Cast{});
  for (const DType wide : {DType::kI32, DType::kI64, DType::kF32}) {
    const bool same_arithmetic = IsFloat(wide) == IsFloat(*missing);
    if (kernel.Takes(wide) && casts.Takes(wide) && casts.Takes(*missing) &&
        HoldsEvery(wide, *missing) && (same_arithmetic || data.use != DataOperands::kComputes)) {
      return ReplaceWithConverted(
          node, [](DType to) -> Op { return ops::Cast{to}; }, wide, patch);
    }
  }
  if (data.use == DataOperands::kMoves && SizeOf(*missing) == SizeOf(DType::kI64) &&
      kernel.Takes(DType::kI64) && target.Has(ops::Bitcast{})) {
    ReplaceWithConverted(
        node, [](DType to) -> Op { return ops::Bitcast{to}; }, DType::kI64, patch);
  }
}

}  // namespace flatlite
