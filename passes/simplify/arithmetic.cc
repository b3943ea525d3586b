// Canonicalizes elementwise arithmetic, and removes operations that change nothing.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "graph/compose/matching.h"
#include "graph/compose/step_functions.h"
#include "graph/ops/random.h"
#include "graph/ops/shaping.h"
#include "passes/element_types.h"
#include "passes/simplify/rules.h"

namespace flatlite {
namespace {

using ops::Binary;
using ops::Unary;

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

// Turns x - c into a sum, x / c into a product, and a minimum or maximum with a constant into a
// clamp.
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

// x * factor + offset, for integers. They wrap around, so any regrouping of these is exact.
struct IntegerLine {
  Value* x = nullptr;
  int64_t factor = 1;
  int64_t offset = 0;
};

std::optional<IntegerLine> IntegerStepTo(const Value* value) {
  constexpr double kLargestStep = 1 << 9;  // Three such steps stay within int32.
  const auto binary = Producer<Binary>(value);
  if (!binary || binary.op->activation != Activation::kNone) return std::nullopt;
  for (const int side : {1, 0}) {
    const std::optional<double> number = ScalarOf(binary.input(side));
    if (!number || binary.input(side)->rank() != 0 || std::abs(*number) > kLargestStep) continue;
    Value* x = binary.input(1 - side);
    const auto step = static_cast<int64_t>(*number);
    if (binary.op->kind == Binary::kAdd) return IntegerLine{x, 1, step};
    if (binary.op->kind == Binary::kMul) return IntegerLine{x, step, 0};
    if (binary.op->kind == Binary::kSub && side == 1) return IntegerLine{x, 1, -step};
  }
  return std::nullopt;
}

// As in (size - 1) * 2 + 2, which is then known to be twice the size.
void MergeIntegerSteps(const Node& node, const Binary& /*op*/, Patch& patch) {
  if (!IsIndex(node.output()->dtype())) return;
  IntegerLine line{node.output()};
  for (int steps = 1; steps <= 3; ++steps) {
    const std::optional<IntegerLine> step = IntegerStepTo(line.x);
    if (!step || (steps > 1 && !HasOneUse(line.x))) return;
    line = {step->x, line.factor * step->factor, line.offset + line.factor * step->offset};
    if ((line.factor != 1) + (line.offset != 0) >= steps) continue;
    Value* x = line.x;
    if (line.factor != 1) x = patch.Mul(x, patch.ScalarLike(x, line.factor));
    if (line.offset != 0) x = patch.Add(x, patch.ScalarLike(x, line.offset));
    return patch.Replace(x);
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

// Absorbs a negation into a constant factor, a sum or a subtraction, or moves it past a product
// toward a sum.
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
      ByteSize(x->dtype(), x->shape().element_count().number()) <= kSmallConstantBytes) {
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
      PlainRule<PreferSumsAndProducts>("prefer_sums_and_products"),
      PlainRule<MergeIntegerSteps>("merge_integer_steps"),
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
