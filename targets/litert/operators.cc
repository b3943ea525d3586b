// Workarounds for arithmetic, and for operators on one axis.
#include <cfloat>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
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
  const Shape& shape = node.output()->shape();
  const std::optional<Ints> dims = shape.numbers();
  Value* target = dims                  ? b.IntVector(*dims)
                  : x->shape() == shape ? b.ShapeOf(x)
                  : y->shape() == shape
                      ? b.ShapeOf(y)
                      : b.Emit(ops::BroadcastShapes{}, {b.ShapeOf(x), b.ShapeOf(y)});
  return b.Emit(op,
                {b.Emit(ops::BroadcastTo{}, {x, target}), b.Emit(ops::BroadcastTo{}, {y, target})});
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

Value* RangeOfFloats(Builder& b, const Node& node, const ops::Range& op) {
  if (!IsFloat32(node.output())) return nullptr;
  Value* start = b.Reshape(node.input(0), Ints{});
  Value* step = b.Reshape(node.input(2), Ints{});
  Value* steps = b.Div(b.Sub(b.Reshape(node.input(1), Ints{}), start), step);
  Value* count = b.Cast(b.Unary(ops::Unary::kCeil, steps), DType::kI32);
  Value* positions = b.Emit(op, {b.Int(0), count, b.Int(1)});
  return b.Add(b.Mul(b.Cast(positions, DType::kF32), step), start);
}

Value* RowForSoftmax(Builder& b, const Node& node, const ops::Softmax& op) {
  if (node.input(0)->rank() != 1) return nullptr;
  return b.Reshape(b.Emit(op, {b.Reshape(node.input(0), Ints{1, -1})}), Ints{-1});
}

Value* RowsForDense(Builder& b, const Node& node, const ops::FullyConnected& op) {
  Value* x = node.input(0);
  const Dim features = node.input(1)->dim(1);
  const bool flattens = !op.keep_dims && (x->rank() != 2 || x->dim(1).number_or(0) > 0) &&
                        (x->rank() != 2 || x->dim(1) != features);
  if (x->rank() < 1 || features.number_or(0) < 1 || (!flattens && x->rank() != 1)) return nullptr;
  Value* rows = b.Emit(op, InputsWith(node, 0, b.Reshape(x, Ints{-1, features.number()})));
  return op.keep_dims ? b.Reshape(rows, Ints{-1}) : rows;
}

Value* PlainRunningSum(Builder& b, const Node& node, const ops::Cumsum& op) {
  Value* x = node.input(0);
  const std::optional<Ints> axes = AxesOf(node.input(1), x->rank());
  if ((!op.exclusive && !op.reverse) || !axes || !IsFloat32(x)) return nullptr;
  const auto axis = static_cast<int>(axes->front());
  const auto turned = [&](Value* value) {
    return op.reverse ? b.Emit(ops::Reverse{}, {value, b.IntVector(*axes)}) : value;
  };
  x = turned(x);
  if (op.exclusive) {
    Ints amounts(2 * x->rank());
    amounts[2 * axis] = 1;
    x = b.SliceAxis(b.Emit(ops::Pad{}, {x, PaddingsConstant(b, amounts)}), axis, 0, -1);
  }
  return turned(b.Emit(ops::Cumsum{}, {x, node.input(1)}));
}

}  // namespace flatlite::litert
