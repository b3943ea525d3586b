// Workarounds for arithmetic, and for operators on one axis.
#include <cfloat>

#include "graph/compose/formulas.h"
#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "targets/equivalents.h"
#include "targets/litert/workarounds.h"

namespace flatlite::litert {
namespace {

using ops::Binary;

// Whether a positive epsilon or bound was applied, to keep the value away from zero.
bool IsKeptFromZero(const Value* value) {
  while (ReshapedFrom(value) != nullptr) value = ReshapedFrom(value);
  if (const auto clamp = Producer<ops::Clamp>(value)) return clamp.op->lo > 0;
  const Node* guard = BinaryOf(value, Binary::kAdd);
  if (guard == nullptr) guard = BinaryOf(value, Binary::kMaximum);
  return guard != nullptr && (SplatOf(guard->input(0)) > 0 || SplatOf(guard->input(1)) > 0);
}

}  // namespace

Value* BroadcastForKernel(Builder& b, const Node& node, const Binary& op) {
  if (op.kind != Binary::kAtan2 && op.kind != Binary::kPrelu) return nullptr;
  Value* x = node.input(0);
  Value* y = node.input(1);
  const bool fits =
      op.kind == Binary::kPrelu ? BroadcastsInto(y->shape(), x->shape()) : x->shape() == y->shape();
  const auto first = Producer<ops::BroadcastTo>(x);
  const auto second = Producer<ops::BroadcastTo>(y);
  if (fits || (first && second && first.input(1) == second.input(1))) return nullptr;
  return OnBroadcastOperands(b, node);
}

Value* AddAxesAheadOfLoneConstant(Builder& b, const Node& node, const Binary& op) {
  if (!IsFloat32(node.output())) return nullptr;
  for (const int side : {0, 1}) {
    Value* lone = node.input(side);
    Value* x = node.input(1 - side);
    if (IsWeight(lone) && lone->shape().element_count() == 1 && x->rank() >= 0 &&
        lone->rank() > x->rank()) {
      return b.Emit(op, InputsWith(node, 1 - side, ExpandToRank(b, x, lone->rank())));
    }
  }
  return nullptr;
}

Value* InverseRootOfZero(Builder& b, const Node& node, const ops::Unary& op) {
  constexpr float kBelowInverseRootOfTiniest = 9e18F;
  Value* x = node.input(0);
  if (op.kind != ops::Unary::kRsqrt || IsKeptFromZero(x)) return nullptr;
  const Node* user = SoleUser(node.output());
  const auto* bound = user != nullptr ? user->As<ops::Clamp>() : nullptr;
  if (bound != nullptr && bound->hi < kBelowInverseRootOfTiniest) {
    return b.Emit(node.op(), {b.Maximum(x, b.Scalar(FLT_MIN))});
  }
  return b.Div(b.Scalar(1), b.Unary(ops::Unary::kSqrt, x));
}

Value* ReverseOneAxisAtATime(Builder& b, const Node& node, const ops::Reverse& op) {
  const std::optional<Ints> axes = node.input(1)->Numbers();
  if (!axes || axes->size() == 1) return nullptr;
  Value* x = node.input(0);
  for (const int64_t axis : *axes) x = b.Emit(op, {x, b.IntVector({axis})});
  return x;
}

Value* TransposeAheadOfBroadcast(Builder& b, const Node& node, const ops::BatchMatMul& op) {
  Value* x = node.input(0);
  if (!op.transpose_a || x->rank() < 2 || HaveSameBatches(*x, *node.input(1))) return nullptr;
  return b.Emit(ops::BatchMatMul{.transpose_b = op.transpose_b},
                {b.Transpose(x, SwapLastTwo(x->rank())), node.input(1)});
}

Value* RangeOfFloats(Builder& b, const Node& node, const ops::Range& op) {
  if (!IsFloat32(node.output())) return nullptr;
  Value* start = b.Reshape(node.input(0), Ints{});
  Value* step = b.Reshape(node.input(2), Ints{});
  Value* steps = b.Div(b.Sub(b.Reshape(node.input(1), Ints{}), start), step);
  Value* count = b.Cast(b.Unary(ops::Unary::kCeil, steps), DType::kI32);
  Value* positions = b.Emit(op, {b.Int(0), count, b.Int(1)});
  return b.Add(b.Mul(b.Cast(positions, DType::kF32), step), start);
}

Value* NormalizeByArithmetic(Builder& b, const Node& node, const ops::L2Normalize& /*op*/) {
  return UnitLength({b, node.input(0)});
}

}  // namespace flatlite::litert
