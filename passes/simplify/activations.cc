// Activations that models write out in arithmetic become one operator.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "graph/compose/matching.h"
#include "passes/simplify/rules.h"

namespace flatlite {
namespace {

using ops::Binary;
using ops::Unary;

// Published models round these constants to about five digits.
bool Near(double actual, double expected) {
  return std::abs(actual - expected) <= 2e-5 * std::abs(expected);
}

std::optional<double> RankZeroNumber(const Value* value) {
  return value->rank() == 0 ? ScalarOf(value) : std::nullopt;
}

// Coefficients of 1, x, x^2 and x^3.
using Cubic = std::array<double, 4>;

bool NearCubic(const Cubic& actual, const Cubic& expected) {
  return std::equal(actual.begin(), actual.end(), expected.begin(), Near);
}

std::optional<Cubic> Multiply(const Cubic& a, const Cubic& b) {
  Cubic product{};
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < b.size(); ++j) {
      if (a[i] == 0 || b[j] == 0) continue;
      if (i + j >= product.size()) return std::nullopt;
      product[i + j] += a[i] * b[j];
    }
  }
  return product;
}

// `value` as a polynomial in `x`, however it is written.
std::optional<Cubic> CubicIn(const Value* x, const Value* value, int depth = 7) {
  if (value == x) return Cubic{0, 1};
  if (const std::optional<double> number = RankZeroNumber(value)) return Cubic{*number};
  const Node* node = value->producer();
  if (node == nullptr || depth == 0) return std::nullopt;
  const bool negates = UnaryOf(value, Unary::kNeg) != nullptr;
  const bool squares = UnaryOf(value, Unary::kSquare) != nullptr;
  const bool subtracts = BinaryOf(value, Binary::kSub) != nullptr;
  const bool multiplies = BinaryOf(value, Binary::kMul) != nullptr;
  if (!negates && !squares && !subtracts && !multiplies && !BinaryOf(value, Binary::kAdd)) {
    return std::nullopt;
  }
  std::optional<Cubic> a = CubicIn(x, node->input(0), depth - 1);
  if (!a) return std::nullopt;
  if (negates || squares) return Multiply(*a, negates ? Cubic{-1} : *a);
  const std::optional<Cubic> b = CubicIn(x, node->input(1), depth - 1);
  if (!b) return std::nullopt;
  if (multiplies) return Multiply(*a, *b);
  for (size_t i = 0; i < a->size(); ++i) (*a)[i] += subtracts ? -(*b)[i] : (*b)[i];
  return a;
}

// scale * base + shift, through nodes that nothing else uses.
struct Affine {
  Value* base = nullptr;
  double scale = 1;
  double shift = 0;
};

// Takes one scalar operation off the base, if there is one.
bool PeelOne(Affine& form) {
  if (!HasOneUse(form.base)) return false;
  const WithConstant scale = ScaleOf(form.base);
  const WithConstant operation = scale ? scale : ShiftOf(form.base);
  const std::optional<double> number =
      operation ? RankZeroNumber(operation.constant) : std::nullopt;
  if (!number) return false;
  form = scale ? Affine{operation.x, form.scale * *number, form.shift}
               : Affine{operation.x, form.scale, form.shift + form.scale * *number};
  return true;
}

// The result of matching gate.scale * f(p(x)) + gate.shift as a multiple of a known activation's
// gate.
struct Gate {
  Unary::Kind activation;
  double multiple;
};

std::optional<Gate> RecogniseGate(const Value* x, const Affine& gate) {
  const Node* node = gate.base->producer();
  if (node == nullptr || !HasOneUse(gate.base)) return std::nullopt;
  const auto* unary = node->As<Unary>();
  const auto* clamp = node->As<ops::Clamp>();
  if (unary == nullptr && clamp == nullptr) return std::nullopt;
  const std::optional<Cubic> argument = CubicIn(x, node->input(0));
  if (!argument) return std::nullopt;

  if (clamp != nullptr) {
    const double top = clamp->hi;
    const bool matches = clamp->lo == 0 && std::isfinite(top) && top > 0 && gate.shift == 0 &&
                         NearCubic(*argument, {top / 2, top / 6});
    return matches ? std::optional(Gate{Unary::kHardSwish, gate.scale * top}) : std::nullopt;
  }
  constexpr double kRootHalf = 1 / std::numbers::sqrt2;
  constexpr double kTanhSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const bool one_plus = Near(gate.shift, gate.scale);
  if ((unary->kind == Unary::kErf && one_plus && NearCubic(*argument, {0, kRootHalf})) ||
      (unary->kind == Unary::kErfc && gate.shift == 0 && NearCubic(*argument, {0, -kRootHalf}))) {
    return Gate{Unary::kGelu, 2 * gate.scale};
  }
  if (unary->kind == Unary::kTanh && one_plus &&
      NearCubic(*argument, {0, kTanhSlope, 0, kTanhSlope * 0.044715})) {
    return Gate{Unary::kGeluTanh, 2 * gate.scale};
  }
  return std::nullopt;
}

// x times a gate of x, with scalar factors anywhere. A leftover factor later merges with the next
// one, such as the 1/6 in x * relu6(x + 3) / 6.
void RecogniseGatedActivation(const Node& node, const Binary& op, Patch& patch) {
  if (op.kind != Binary::kMul || !IsFloat32(node.output())) return;
  constexpr int kMaxPeeled = 3;
  for (const int side : {0, 1}) {
    Affine x{node.input(side)};
    Affine gate{node.input(1 - side)};
    for (int i = 0; i < kMaxPeeled && PeelOne(x); ++i) continue;
    for (int i = 0; i < kMaxPeeled && PeelOne(gate); ++i) continue;
    const std::optional<Gate> found = x.shift == 0 ? RecogniseGate(x.base, gate) : std::nullopt;
    if (!found) continue;
    Value* result = patch.Unary(found->activation, x.base);
    const double factor = x.scale * found->multiple;
    if (!Near(factor, 1)) result = patch.Mul(result, patch.Scalar(factor));
    return patch.Replace(patch.Activate(result, op.activation));
  }
}

// What x is, if `value` is x clamped to exactly these bounds.
Value* ClampedTo(const Value* value, Bounds bounds) {
  const auto clamp = Producer<ops::Clamp>(value);
  return clamp && Bounds{clamp.op->lo, clamp.op->hi} == bounds ? clamp.input(0) : nullptr;
}

void ReplaceWithRectifier(Value* x, Value* slope, Patch& patch) {
  if (!BroadcastsInto(slope->shape(), x->shape()) || !MagnitudesOf(slope)) return;
  const std::optional<double> number = ScalarOf(slope);
  patch.Replace(number ? patch.Emit(ops::LeakyRelu{static_cast<float>(*number)}, {x})
                       : patch.Binary(Binary::kPrelu, x, slope));
}

// relu(x) plus or minus a constant times relu(-x) or min(x, 0).
void RecognisePrelu(const Node& node, const Binary& op, Patch& patch) {
  const bool subtracts = op.kind == Binary::kSub;
  if ((op.kind != Binary::kAdd && !subtracts) || op.activation != Activation::kNone) return;
  for (int side = 0; side < (subtracts ? 1 : 2); ++side) {
    Value* x = ClampedTo(node.input(side), {0, kInfinity});
    const WithConstant scaled = ScaleOf(node.input(1 - side));
    if (x == nullptr || !scaled) continue;
    const Node* negation = UnaryOf(ClampedTo(scaled.x, {0, kInfinity}), Unary::kNeg);
    const bool mirrored = negation != nullptr && negation->input(0) == x;
    if (!mirrored && ClampedTo(scaled.x, {-kInfinity, 0}) != x) continue;
    Value* slope = scaled.constant;
    return ReplaceWithRectifier(x, mirrored == subtracts ? slope : patch.Unary(Unary::kNeg, slope),
                                patch);
  }
}

// max(x, a * x) for an `a` between 0 and 1.
void RecogniseLeakyMaximum(const Node& node, const Binary& op, Patch& patch) {
  if (op.kind != Binary::kMaximum) return;
  for (const int side : {0, 1}) {
    const WithConstant scaled = ScaleOf(node.input(side));
    if (!scaled || scaled.x != node.input(1 - side)) continue;
    const double slope = ScalarOf(scaled.constant).value_or(0);
    if (slope > 0 && slope < 1) return ReplaceWithRectifier(scaled.x, scaled.constant, patch);
  }
}

// x > 0 ? x : a * x
void RecogniseLeakySelect(const Node& node, const ops::Select& /*op*/, Patch& patch) {
  const Node* test = BinaryOf(node.input(0), Binary::kGreater);
  if (test == nullptr) test = BinaryOf(node.input(0), Binary::kGreaterEqual);
  Value* x = node.input(1);
  const WithConstant scaled = ScaleOf(node.input(2));
  if (test != nullptr && test->input(0) == x && RankZeroNumber(test->input(1)) == 0 && scaled &&
      scaled.x == x) {
    ReplaceWithRectifier(x, scaled.constant, patch);
  }
}

// a / (1 + exp(z))
void RecogniseLogistic(const Node& node, const Binary& op, Patch& patch) {
  const WithConstant sum =
      op.kind == Binary::kDiv && HasOneUse(node.input(1)) ? ShiftOf(node.input(1)) : WithConstant{};
  const Node* exp = sum && HasOneUse(sum.x) && RankZeroNumber(sum.constant) == 1
                        ? UnaryOf(sum.x, Unary::kExp)
                        : nullptr;
  if (exp == nullptr) return;
  Value* gate = patch.Unary(Unary::kLogistic, patch.Unary(Unary::kNeg, exp->input(0)));
  patch.Replace(patch.Emit(Binary{Binary::kMul, op.activation}, {node.input(0), gate}));
}

}  // namespace

Rules ActivationRules() {
  static constexpr Rule kRules[] = {
      PlainRule<RecogniseGatedActivation>("recognise_gated_activation"),
      PlainRule<RecogniseLogistic>("recognise_logistic"),
      PlainRule<RecognisePrelu>("recognise_prelu"),
      PlainRule<RecogniseLeakyMaximum>("recognise_leaky_maximum"),
      PlainRule<RecogniseLeakySelect>("recognise_leaky_select"),
  };
  return kRules;
}

}  // namespace flatlite
