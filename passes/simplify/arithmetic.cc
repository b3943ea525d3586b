// Elementwise arithmetic gets one spelling, and loses what changes nothing.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "graph/ops/layout.h"
#include "graph/ops/random.h"
#include "graph/ops/shaping.h"
#include "passes/element_types.h"
#include "passes/matching.h"
#include "passes/simplify/rules.h"

namespace flatlite {
namespace {

using ops::Binary;
using ops::Unary;

// A smaller value that broadcasts to `value`, or null.
Value* Unbroadcast(Builder& builder, Value* value) {
  if (value->constant() != nullptr) {
    const std::optional<double> splat = value->rank() > 0 ? SplatOf(value) : std::nullopt;
    return splat ? builder.ScalarLike(value, *splat) : nullptr;
  }
  if (const auto fill = Producer<ops::Fill>(value)) return fill.input(1);
  if (const auto broadcast = Producer<ops::BroadcastTo>(value)) return broadcast.input(0);
  if (UnaryOf(value, Unary::kZerosLike) != nullptr && value->dtype() != DType::kC64 &&
      value->dtype() != DType::kString) {
    return builder.ScalarLike(value, 0);
  }
  const auto tile = Producer<ops::Tile>(value);
  const std::optional<Ints> multiples = tile ? tile.input(1)->Numbers() : std::nullopt;
  if (!multiples) return nullptr;
  for (size_t axis = 0; axis < multiples->size(); ++axis) {
    if ((*multiples)[axis] != 1 && tile.input(0)->dim(axis) != 1) return nullptr;
  }
  return tile.input(0);
}

// An operator that broadcasts needs no operand broadcast for it.
void DropBroadcast(const Node& node, Patch& patch) {
  if (!node.op().Is<Binary>() && !node.op().Is<ops::Select>()) return;
  for (int i = 0; i < node.input_count(); ++i) {
    Value* input = node.input(i);
    const bool may_shrink =
        input->constant() == nullptr ? input->producer() != nullptr : input->rank() > 0;
    Value* small = may_shrink ? Unbroadcast(patch, input) : nullptr;
    if (small == nullptr) continue;
    Value* result = patch.Emit(node.op(), InputsWith(node, i, small));
    if (result->shape() == node.output()->shape()) return patch.Replace(result);
  }
}

// The operand on the right that changes nothing, and whether it does so on the left too.
std::optional<std::pair<double, bool>> NeutralElement(Binary::Kind kind) {
  switch (kind) {
    case Binary::kAdd:
    case Binary::kLogicalOr: return std::pair{0.0, true};
    case Binary::kMul:
    case Binary::kLogicalAnd: return std::pair{1.0, true};
    case Binary::kSub: return std::pair{0.0, false};
    case Binary::kDiv:
    case Binary::kPow: return std::pair{1.0, false};
    default: return std::nullopt;
  }
}

void DropNeutralElement(const Node& node, const Binary& op, Patch& patch) {
  const auto neutral = NeutralElement(op.kind);
  if (!neutral) return;
  for (const int side : {1, 0}) {
    Value* x = node.input(1 - side);
    if ((side == 1 || neutral->second) && SplatOf(node.input(side)) == neutral->first &&
        BroadcastsInto(node.input(side)->shape(), x->shape())) {
      return patch.Replace(patch.Activate(x, op.activation));
    }
  }
}

bool HasNormalReciprocals(const Value* constant) {
  const std::optional<Magnitudes> sizes = MagnitudesOf(constant);
  return sizes && !sizes->has_zero && sizes->smallest >= FLT_MIN && sizes->largest <= 1 / FLT_MIN;
}

// x - c is a sum, x / c a product, and a bound a clamp.
void PreferSumsAndProducts(const Node& node, const Binary& op, Patch& patch) {
  Value* x = node.input(0);
  Value* c = node.input(1);
  const bool bounds = op.kind == Binary::kMaximum || op.kind == Binary::kMinimum;
  if (bounds && x->constant() != nullptr) std::swap(x, c);
  if (!IsFloat32(x) || c->constant() == nullptr ||
      c->constant()->byte_size() > kSmallConstantBytes) {
    return;
  }
  if (op.kind == Binary::kSub) {
    return patch.Replace(
        patch.Emit(Binary{Binary::kAdd, op.activation}, {x, patch.Unary(Unary::kNeg, c)}));
  }
  if (op.kind == Binary::kDiv && HasNormalReciprocals(c) && !FeedsStepFunction(node.output())) {
    return patch.Replace(
        patch.Emit(Binary{Binary::kMul, op.activation}, {x, patch.Div(patch.Scalar(1), c)}));
  }
  const std::optional<double> number = c->rank() == 0 ? ScalarOf(c) : std::nullopt;
  if (!number) return;
  if (bounds) {
    ops::Clamp clamp;
    (op.kind == Binary::kMaximum ? clamp.lo : clamp.hi) = static_cast<float>(*number);
    patch.Replace(patch.Emit(clamp, {x}));
  } else if (op.kind == Binary::kPow && (*number == 2 || *number == 3)) {
    Value* square = patch.Unary(Unary::kSquare, x);
    patch.Replace(*number == 2 ? square : patch.Mul(square, x));
  }
}

// Two clamps that overlap are one clamp to their intersection.
void MergeClamps(const Node& node, const ops::Clamp& outer, Patch& patch) {
  if (Bounds{outer.lo, outer.hi} == Bounds{}) return patch.Replace(node.input(0));
  const auto inner = Producer<ops::Clamp>(node.input(0));
  if (!inner) return;
  const ops::Clamp both{std::max(inner.op->lo, outer.lo), std::min(inner.op->hi, outer.hi)};
  if (both.lo == inner.op->lo && both.hi == inner.op->hi) return patch.Replace(node.input(0));
  if (both.lo > both.hi || !HasOneUse(node.input(0))) return;
  patch.Replace(patch.Emit(both, {inner.input(0)}));
}

// A negation goes into a constant or a subtraction, or else on past a product to find one.
void AbsorbNegation(const Node& node, const Binary& op, Patch& patch) {
  if (!IsFloat32(node.output()) || op.activation != Activation::kNone) return;
  for (const int side : {1, 0}) {
    const Node* negation = UnaryOf(node.input(side), Unary::kNeg);
    if (negation == nullptr) continue;
    Value* x = negation->input(0);
    Value* other = node.input(1 - side);
    if (op.kind == Binary::kAdd) return patch.Replace(patch.Sub(other, x));
    if (op.kind == Binary::kSub && side == 1) return patch.Replace(patch.Add(other, x));
    if (op.kind != Binary::kMul) continue;
    if (other->constant() != nullptr && other->constant()->byte_size() <= kSmallConstantBytes) {
      return patch.Replace(patch.Mul(x, patch.Unary(Unary::kNeg, other)));
    }
    const Node* next = SoleUser(node.output());
    if (HasOneUse(node.input(side)) && next != nullptr && next->op().Is<Binary>() &&
        BinaryOf(next->output(), Binary::kAdd) != nullptr) {
      return patch.Replace(patch.Unary(Unary::kNeg, patch.Mul(x, other)));
    }
  }
}

void MergeUnary(const Node& node, const Unary& op, Patch& patch) {
  const Value* x = node.input(0);
  if (op.kind == Unary::kNeg || op.kind == Unary::kLogicalNot) {
    if (const Node* same = UnaryOf(x, op.kind)) return patch.Replace(same->input(0));
  }
  const Node* difference = BinaryOf(x, Binary::kSub);
  if (op.kind == Unary::kSquare && difference != nullptr && HasOneUse(x) && IsFloat32(x)) {
    return patch.Replace(patch.Emit(Binary{Binary::kSquaredDifference}, difference->inputs()));
  }
  if (op.kind == Unary::kZerosLike && x->shape().is_static() && x->dtype() != DType::kString &&
      x->shape().element_count().number() * SizeOf(x->dtype()) <= kSmallConstantBytes) {
    patch.Replace(patch.Constant(Tensor::Zeros(x->dtype(), x->shape().numbers().value_or(Ints{}))));
  }
}

// a / sqrt(b) for a constant a.
void RecogniseRsqrt(const Node& node, const Binary& op, Patch& patch) {
  const Node* root = UnaryOf(node.input(1), Unary::kSqrt);
  if (op.kind != Binary::kDiv || root == nullptr || !HasOneUse(node.input(1)) ||
      node.input(0)->constant() == nullptr || FeedsStepFunction(node.output())) {
    return;
  }
  patch.Replace(patch.Emit(Binary{Binary::kMul, op.activation},
                           {patch.Unary(Unary::kRsqrt, root->input(0)), node.input(0)}));
}

void MergeCasts(const Node& node, const ops::Cast& op, Patch& patch) {
  Value* x = node.input(0);
  if (x->dtype() == op.to) return patch.Replace(x);
  const auto inner = Producer<ops::Cast>(x);
  // From a float, an integer out of range does not wrap around as it does from another integer.
  if (inner && !TouchesQuantized(*inner.node) && HoldsEvery(x->dtype(), inner.input(0)->dtype()) &&
      (IsFloat(x->dtype()) == IsFloat(inner.input(0)->dtype()) ||
       HoldsEvery(op.to, inner.input(0)->dtype()))) {
    return patch.Replace(patch.Cast(inner.input(0), op.to));
  }
  if (const auto arg = SoleUseProducer<ops::ArgReduce>(x); arg && IsIndex(op.to)) {
    patch.Replace(patch.Emit(ops::ArgReduce{arg.op->kind, op.to}, arg.node->inputs()));
  }
}

void SimplifySelect(const Node& node, const ops::Select& op, Patch& patch) {
  if (const Node* negation = UnaryOf(node.input(0), Unary::kLogicalNot)) {
    return patch.Replace(patch.Emit(op, {negation->input(0), node.input(2), node.input(1)}));
  }
  if (const std::optional<double> condition = SplatOf(node.input(0))) {
    Value* chosen = node.input(*condition != 0 ? 1 : 2);
    if (chosen->shape() == node.output()->shape()) patch.Replace(chosen);
  }
}

// The mask of a dropout that keeps everything: floor(1 + uniform), or uniform >= 0.
void DropIdleDropout(const Node& node, Patch& patch) {
  if (node.outputs().size() != 1) return;
  const Value* drawn = nullptr;
  if (UnaryOf(node.output(), Unary::kFloor) != nullptr) {
    const WithConstant shift = ShiftOf(node.input(0));
    if (shift && shift.constant->rank() == 0 && ScalarOf(shift.constant) == 1) drawn = shift.x;
  } else if (BinaryOf(node.output(), Binary::kGreaterEqual) != nullptr) {
    if (node.input(1)->rank() == 0 && ScalarOf(node.input(1)) == 0) drawn = node.input(0);
  }
  const auto random = Producer<ops::Random>(drawn);
  if (!random || random.op->kind != ops::Random::kUniform) return;
  patch.Replace(patch.Emit(ops::Fill{}, {random.input(0), patch.ScalarLike(node.output(), 1)}));
}

}  // namespace

Rules ArithmeticRules() {
  static constexpr Rule kRules[] = {
      PlainRule<DropNeutralElement>("drop_neutral_element"),
      PlainRule<DropBroadcast>("drop_broadcast"),
      PlainRule<PreferSumsAndProducts>("prefer_sums_and_products"),
      PlainRule<MergeClamps>("merge_clamps"),
      PlainRule<AbsorbNegation>("absorb_negation"),
      PlainRule<MergeUnary>("merge_unary"),
      PlainRule<RecogniseRsqrt>("recognise_rsqrt"),
      PlainRule<MergeCasts>("merge_casts"),
      PlainRule<SimplifySelect>("simplify_select"),
      PlainRule<DropIdleDropout>("drop_idle_dropout"),
  };
  return kRules;
}

}  // namespace flatlite
