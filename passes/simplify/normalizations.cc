// Layer, group and L2 normalization, and softmax, in the fewest operators.
#include <algorithm>
#include <cmath>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/compose/step_functions.h"
#include "graph/ops/neural.h"
#include "passes/simplify/rules.h"

namespace flatlite {
namespace {

using ops::Binary;
using ops::Reduce;
using ops::Unary;

// What `value` reduces along the last axis alone, keeping that axis; else null.
Value* ReducedAlongLastAxis(const Value* value, Reduce::Kind kind) {
  const auto reduce = Producer<Reduce>(value);
  if (!reduce || reduce.op->kind != kind || !reduce.op->keep_dims) return nullptr;
  const int rank = value->rank();
  return AxesOf(reduce.input(1), rank) == Ints{rank - 1} ? reduce.input(0) : nullptr;
}

bool IsMean(const Value* value) {
  if (const Value* source = ReshapedFrom(value)) value = source;
  const auto reduce = Producer<Reduce>(value);
  return reduce && reduce.op->kind == Reduce::kMean;
}

// x * k + (beta - mean * k), with k = rsqrt(...) * gamma, becomes (x - mean) * rsqrt(...) * gamma +
// beta: it rounds less, and its constants can fold into the next layer.
void CenterNormalization(const Node& node, const Binary& op, Patch& patch) {
  const bool subtracts = op.kind == Binary::kSub;
  if ((op.kind != Binary::kAdd && !subtracts) || !IsFloat32(node.output())) return;
  for (int side = 0; side < (subtracts ? 1 : 2); ++side) {
    const Node* scaled = BinaryOf(node.input(side), Binary::kMul);
    const Value* offset = node.input(1 - side);
    if (scaled == nullptr || !HasOneUse(node.input(side)) || !HasOneUse(offset)) continue;
    Value* beta = nullptr;
    if (!subtracts) {
      const Node* difference = BinaryOf(offset, Binary::kSub);
      if (difference == nullptr) continue;
      beta = difference->input(0);
      offset = difference->input(1);
    }
    for (const int k_side : {1, 0}) {
      Value* k = scaled->input(k_side);
      Value* mean = OtherOperand(BinaryOf(offset, Binary::kMul), k);
      if (mean == nullptr || !IsMean(mean) || !HasOneUse(offset)) continue;
      const WithConstant gamma = k->uses().size() == 2 ? ScaleOf(k) : WithConstant{};
      Value* result = patch.Mul(patch.Sub(scaled->input(1 - k_side), mean), gamma ? gamma.x : k);
      if (gamma) result = patch.Mul(result, gamma.constant);
      if (beta != nullptr) result = patch.Add(result, beta);
      return patch.Replace(patch.Activate(result, op.activation));
    }
  }
}

// (x - mean(x)) * rsqrt(mean((x - mean(x))^2) + epsilon)
struct Standardization {
  Value* x = nullptr;
  Ints axes;
  Value* epsilon = nullptr;
};

std::optional<Standardization> StandardizationOf(const Value* value) {
  const Node* product = BinaryOf(value, Binary::kMul);
  const Node* centered = product != nullptr ? BinaryOf(product->input(0), Binary::kSub) : nullptr;
  const Node* root = product != nullptr ? UnaryOf(product->input(1), Unary::kRsqrt) : nullptr;
  if (centered == nullptr || root == nullptr) return std::nullopt;
  Value* x = centered->input(0);
  const WithConstant guarded = ShiftOf(root->input(0));
  if (!guarded || guarded.constant->rank() != 0) return std::nullopt;
  const auto mean =
      SoleUseProducer<Reduce>(guarded.x) ? Producer<Reduce>(centered->input(1)) : Match<Reduce>{};
  const auto variance = Producer<Reduce>(guarded.x);
  if (!mean || mean.op->kind != Reduce::kMean || !mean.op->keep_dims || mean.input(0) != x ||
      !SameOp(*mean.op, *variance.op)) {
    return std::nullopt;
  }
  const Value* squares = variance.input(0);
  const Node* square = UnaryOf(squares, Unary::kSquare);
  if (OtherOperand(BinaryOf(squares, Binary::kSquaredDifference), x) != centered->input(1) &&
      (square == nullptr || square->input(0) != centered->output())) {
    return std::nullopt;
  }
  const std::optional<Ints> axes = AxesOf(mean.input(1), x->rank());
  if (!axes || axes != AxesOf(variance.input(1), x->rank())) return std::nullopt;
  return Standardization{x, *axes, guarded.constant};
}

// How many elements in a row are reduced together. Empty if they do not lie in a row.
std::optional<int64_t> RowLength(const Shape& shape, const Ints& axes) {
  Dim length = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (std::count(axes.begin(), axes.end(), axis) > 0) {
      length = length * shape[axis];
    } else if (length != 1 && shape[axis] != 1) {
      return std::nullopt;
    }
  }
  return length.is_number() ? std::optional(length.number()) : std::nullopt;
}

// Keras 2 normalizes a layer as the channels of an image, between two reshapes.
void NormalizeWithoutReshapes(const Node& node, Patch& patch) {
  if (node.outputs().size() != 1 || ReshapedFrom(node.output()) == nullptr ||
      !HasOneUse(node.input(0))) {
    return;
  }
  const std::optional<Standardization> found = StandardizationOf(node.input(0));
  Value* x = found ? ReshapedFrom(found->x) : nullptr;
  if (x == nullptr) return;
  if (x->shape() != node.output()->shape()) x = TryReshape(patch, x, node.output()->shape());
  const std::optional<int64_t> length = RowLength(found->x->shape(), found->axes);
  if (x == nullptr || !length) return;
  Ints axes;
  for (int axis = x->rank() - 1; axis >= 0; --axis) {
    axes.insert(axes.begin(), axis);
    if (RowLength(x->shape(), axes) != length) continue;
    Value* mean = patch.Reduce(Reduce::kMean, x, axes, true);
    Value* squares = patch.Binary(Binary::kSquaredDifference, x, mean);
    Value* variance = patch.Reduce(Reduce::kMean, squares, axes, true);
    Value* inverse = patch.Unary(Unary::kRsqrt, patch.Add(variance, found->epsilon));
    return patch.Replace(patch.Mul(patch.Sub(x, mean), inverse));
  }
}

bool IsSumOfSquaresOf(const Value* value, const Value* x) {
  const Value* squares = ReducedAlongLastAxis(value, Reduce::kSum);
  const Node* square = UnaryOf(squares, Unary::kSquare);
  return square != nullptr ? square->input(0) == x
                           : OtherOperand(BinaryOf(squares, Binary::kMul), x) == x;
}

// If `value` is the norm of x with a lower bound, or the inverse of that: the bound on the norm.
std::optional<double> LeastNorm(const Value* value, const Value* x, bool inverse) {
  double least = 0;
  if (const auto clamp = Producer<ops::Clamp>(value)) {
    if (inverse ? clamp.op->lo > 0 || clamp.op->hi <= 0 : clamp.op->hi != kInfinity) {
      return std::nullopt;
    }
    least = inverse ? 1.0 / clamp.op->hi : clamp.op->lo;
    value = clamp.input(0);
  }
  const Node* root = UnaryOf(value, inverse ? Unary::kRsqrt : Unary::kSqrt);
  if (root == nullptr) return std::nullopt;
  value = root->input(0);
  if (const auto clamp = Producer<ops::Clamp>(value); clamp && clamp.op->hi == kInfinity) {
    least = std::max(least, std::sqrt(std::max<double>(clamp.op->lo, 0)));
    value = clamp.input(0);
  }
  return IsSumOfSquaresOf(value, x) ? std::optional(least) : std::nullopt;
}

void RecogniseL2Normalization(const Node& node, const Binary& op, Patch& patch) {
  const bool divides = op.kind == Binary::kDiv;
  if ((op.kind != Binary::kMul && !divides) || !IsFloat32(node.output())) return;
  for (int side = 0; side < (divides ? 1 : 2); ++side) {
    Value* x = node.input(side);
    const std::optional<double> least = LeastNorm(node.input(1 - side), x, !divides);
    if (!least || !HasOneUse(node.input(1 - side)) || *least < 0.9e-12 || *least > 1) continue;
    // The builtin's lower bound on the norm is fixed. Scaling its input changes the effective
    // bound, and nothing else.
    const double scale = 1e-6 / *least;
    if (std::abs(scale - 1) > 1e-5) x = patch.Mul(x, patch.Scalar(scale));
    return patch.Replace(patch.Activate(patch.Emit(ops::L2Normalize{}, {x}), op.activation));
  }
}

// exp(x - max(x)) over its sum.
void RecogniseSoftmax(const Node& node, const Binary& op, Patch& patch) {
  const Node* exp = UnaryOf(node.input(0), Unary::kExp);
  if (op.kind != Binary::kDiv || exp == nullptr || node.input(0)->uses().size() != 2 ||
      ReducedAlongLastAxis(node.input(1), Reduce::kSum) != node.input(0)) {
    return;
  }
  const Node* shifted = BinaryOf(exp->input(0), Binary::kSub);
  if (shifted != nullptr &&
      ReducedAlongLastAxis(shifted->input(1), Reduce::kMax) == shifted->input(0)) {
    patch.Replace(patch.Activate(patch.Emit(ops::Softmax{}, {shifted->input(0)}), op.activation));
  }
}

// x - max(x), less the logarithm of the sum of its exponentials.
void RecogniseLogSoftmax(const Node& node, const Binary& op, Patch& patch) {
  if (op.kind != Binary::kSub) return;
  const Node* log = UnaryOf(node.input(1), Unary::kLog);
  const Node* exp = log != nullptr
                        ? UnaryOf(ReducedAlongLastAxis(log->input(0), Reduce::kSum), Unary::kExp)
                        : nullptr;
  const Node* shifted = BinaryOf(node.input(0), Binary::kSub);
  if (exp != nullptr && shifted != nullptr && exp->input(0) == node.input(0) &&
      ReducedAlongLastAxis(shifted->input(1), Reduce::kMax) == shifted->input(0)) {
    patch.Replace(
        patch.Activate(patch.Emit(ops::LogSoftmax{}, {shifted->input(0)}), op.activation));
  }
}

// A sum divided by the number of its terms.
void RecogniseMean(const Node& node, const Binary& op, Patch& patch) {
  const auto sum =
      op.kind == Binary::kDiv ? SoleUseProducer<Reduce>(node.input(0)) : Match<Reduce>{};
  if (!sum || sum.op->kind != Reduce::kSum || !IsFloat32(node.output()) ||
      node.output()->shape() != node.input(0)->shape())
    return;
  const Dim terms =
      ExactQuotient(sum.input(0)->shape().element_count(), node.input(0)->shape().element_count());
  const auto cast = Producer<ops::Cast>(node.input(1));
  const std::optional<Dims> counted =
      cast && IsIndex(cast.input(0)->dtype()) ? cast.input(0)->Elements() : std::nullopt;
  if (terms.is_number() ? ScalarOf(node.input(1)) != static_cast<double>(terms.number())
                        : counted != Dims{terms})
    return;
  patch.SetOrigin(Covering(*sum.node->origin(), *node.origin()));
  patch.Replace(patch.Activate(
      patch.Emit(Reduce{Reduce::kMean, sum.op->keep_dims}, sum.node->inputs()), op.activation));
}

Match<Reduce> MeanOf(const Value* value) {
  const auto mean = Producer<Reduce>(value);
  return mean && mean.op->kind == Reduce::kMean ? mean : Match<Reduce>{};
}

// mean(x^2) - mean(x)^2 loses precision where the mean is large, and all of it in int8.
void CenterVariance(const Node& node, const Binary& op, Patch& patch) {
  if (op.kind != Binary::kSub || op.activation != Activation::kNone || !IsFloat32(node.output()))
    return;
  const auto of_squares = MeanOf(node.input(0));
  const Node* squares = of_squares ? UnaryOf(of_squares.input(0), Unary::kSquare) : nullptr;
  const Node* squared = UnaryOf(node.input(1), Unary::kSquare);
  const auto mean = squared != nullptr ? MeanOf(squared->input(0)) : Match<Reduce>{};
  if (squares == nullptr || !mean || !HasOneUse(node.input(0)) ||
      !SameOp(*mean.op, *of_squares.op) || FeedsStepFunction(node.output()))
    return;
  Value* x = squares->input(0);
  const std::optional<Ints> axes = AxesOf(mean.input(1), x->rank());
  if (mean.input(0) != x || !axes || axes != AxesOf(of_squares.input(1), x->rank())) return;
  patch.SetOrigin(mean.node->origin());
  Value* center = patch.Emit(Reduce{Reduce::kMean, true}, mean.node->inputs());
  patch.SetOrigin(node.origin());
  patch.Replace(
      patch.Emit(*mean.op, {patch.Binary(Binary::kSquaredDifference, x, center), mean.input(1)}));
}

// Such a variance is never negative.
void DropBoundOfVariance(const Node& node, const ops::Clamp& op, Patch& patch) {
  const auto mean = MeanOf(node.input(0));
  if (mean && op.lo <= 0 && op.hi == kInfinity &&
      BinaryOf(mean.input(0), Binary::kSquaredDifference))
    patch.Replace(node.input(0));
}

// x * (rsqrt(...) * gamma) would spread the factor over the whole tensor, and hide gamma from the
// next layer.
void ScaleAfterNormalizing(const Node& node, const Binary& op, Patch& patch) {
  const WithConstant scale =
      op.kind == Binary::kMul && HasOneUse(node.input(1)) ? ScaleOf(node.input(1)) : WithConstant{};
  if (!scale || !UnaryOf(scale.x, Unary::kRsqrt) || scale.x->shape() == node.input(1)->shape() ||
      node.input(0)->shape() != node.output()->shape() || FeedsStepFunction(node.output())) {
    return;
  }
  patch.Replace(patch.Emit(op, {patch.Mul(node.input(0), scale.x), scale.constant}));
}

}  // namespace

Rules NormalizationRules() {
  static constexpr Rule kRules[] = {
      PlainRule<CenterNormalization>("center_normalization"),
      PlainRule<NormalizeWithoutReshapes>("normalize_without_reshapes"),
      PlainRule<RecogniseL2Normalization>("recognise_l2_normalization"),
      PlainRule<RecogniseSoftmax>("recognise_softmax"),
      PlainRule<RecogniseLogSoftmax>("recognise_log_softmax"),
      PlainRule<RecogniseMean>("recognise_mean"),
      PlainRule<CenterVariance>("center_variance"),
      PlainRule<DropBoundOfVariance>("drop_bound_of_variance"),
      PlainRule<ScaleAfterNormalizing>("scale_after_normalizing"),
  };
  return kRules;
}

}  // namespace flatlite
