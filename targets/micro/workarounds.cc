#include "targets/micro/workarounds.h"

#include <algorithm>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/rounding.h"
#include "support/status.h"
#include "targets/equivalents.h"

namespace flatlite::micro {

Value* ClampByBounds(Builder& b, const Node& node, const ops::Clamp& op) {
  if (ActivationOf({op.lo, op.hi}) != Activation::kReluN1To1) return nullptr;
  Value* floored = b.Maximum(node.input(0), b.Scalar(op.lo));
  return b.Minimum(floored, b.Scalar(op.hi));
}

Value* PadAheadOfSpaceToBatch(Builder& b, const Node& node, const ops::SpaceToBatch& op) {
  Value* x = node.input(0);
  const std::optional<Ints> spatial = node.input(2)->Numbers();
  if (!spatial || SplatOf(node.input(2)) == 0 || x->rank() < 0) return nullptr;
  Ints amounts(2 * x->rank());
  std::copy(spatial->begin(), spatial->end(), amounts.begin() + 2);
  return b.Emit(op, {b.Emit(ops::Pad{}, {x, PaddingsConstant(b, amounts)}), node.input(1),
                     PaddingsConstant(b, Ints(spatial->size()))});
}

Value* CastIndexOfExtreme(Builder& b, const Node& node, const ops::ArgReduce& op) {
  if (op.to == DType::kI32) return nullptr;
  return b.Cast(b.Emit(ops::ArgReduce{op.kind, DType::kI32}, node.inputs()), op.to);
}

Value* ConcatInGroups(Builder& b, const Node& node, const ops::Concat& op) {
  constexpr int kMaxJoined = 10;
  if (node.input_count() <= kMaxJoined) return nullptr;
  Values groups;
  for (int first = 0; first < node.input_count(); first += kMaxJoined) {
    const auto begin = node.inputs().begin() + first;
    const int count = std::min(kMaxJoined, node.input_count() - first);
    groups.push_back(b.Concat(Values(begin, begin + count), op.axis));
  }
  return b.Concat(groups, op.axis);
}

void RescaleAheadOfRelu6(const Node& node, const ops::Clamp& clamp, Patch& patch) {
  const QuantizationPtr& wanted = node.output()->quantization();
  if (clamp.hi != 6 || wanted == nullptr || *wanted == *node.input(0)->quantization()) return;
  Value* rescaled =
      patch.EmitQuantized(ops::Quantize{node.output()->dtype()}, {node.input(0)}, wanted);
  patch.Replace(patch.EmitQuantized(clamp, {rescaled}, wanted));
}

void ActivateBehindInt16Transposed(const Node& node, const ops::TransposeConv2D& op, Patch& patch) {
  if (node.output()->dtype() == DType::kI16) ActivateBehindTransposed(node, op, patch);
}

void RowsForOneScale(const Node& node, const ops::FullyConnected& /*op*/, Patch& patch) {
  const Value& y = *node.output();
  if (y.dtype() != DType::kI8 || y.rank() <= 2 || node.input(1)->quantization()->per_channel())
    return;
  patch.Replace(DenseOnRows(patch, node));
}

void WidenAheadOfTime(const Node& node, const ops::Dequantize& /*op*/, Patch& patch) {
  const Value& x = *node.input(0);
  if (x.quantization() == nullptr || !x.quantization()->per_channel()) return;
  patch.Replace(x.constant() != nullptr
                    ? patch.Constant(RealTensor(*x.constant()))
                    : patch.Fail(Unsupported("TFLite Micro dequantizes by one scale")));
}

}  // namespace flatlite::micro
