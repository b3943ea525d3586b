// Builds arithmetic that the target has no kernel for out of operators that it has.
#include <cfloat>
#include <cmath>
#include <numbers>

#include "graph/compose/expression.h"
#include "graph/compose/formulas.h"
#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/ops/buckets.h"
#include "graph/ops/indexing.h"
#include "graph/ops/neural.h"
#include "graph/ops/shaping.h"
#include "passes/element_types.h"
#include "passes/legalize/rules.h"

namespace flatlite {
namespace {

using ops::Binary;
using ops::Unary;

// atanh(erf(x)), fitted so that its tanh has a relative error of 1e-7. Beyond 4, erf is 1.
Value* AtanhOfErf(Builder& b, Value* x) {
  Value* square = b.Minimum(b.Mul(x, x), b.Scalar(16));
  return b.Mul(
      x, Polynomial({b, square}, {1.41851991e-07, -5.66847139e-06, 8.76373003e-05, -0.000619784583,
                                  -0.000191830895, 0.102769056, 1.12837927}));
}

// t * exp(p(t) - x^2) for t = 2 / (2 + |x|), fitted to a relative error of 7e-7 far into the tail.
Value* ComposeErfc(Builder& b, Value* x) {
  Value* t = b.Div(b.Scalar(2), b.Add(b.Unary(Unary::kAbs, x), b.Scalar(2)));
  Value* p = Polynomial({b, t}, {-0.183658207, 0.73397953, -0.97010324, 0.32089711, -0.0241755789,
                                 0.3892551, 0.999328182, -1.26552353});
  Value* tail = b.Mul(t, b.Unary(Unary::kExp, b.Sub(p, b.Mul(x, x))));
  return b.Select(b.Binary(Binary::kLess, x, b.Scalar(0)), b.Sub(b.Scalar(2), tail), tail);
}

Value* ComposeUnary(Builder& b, Unary::Kind kind, Value* x) {
  constexpr double kLogisticSlope = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const auto zero = [&] { return b.ScalarLike(x, 0); };
  switch (kind) {
    case Unary::kAbs: return b.Maximum(x, b.Unary(Unary::kNeg, x));
    case Unary::kNeg: return b.Sub(zero(), x);
    case Unary::kSquare: return b.Mul(x, x);
    case Unary::kFloor:
    case Unary::kCeil:
    case Unary::kRound: return IsInteger(x->dtype()) ? x : nullptr;
    case Unary::kSign:
      return b.Sub(b.Cast(b.Binary(Binary::kGreater, x, zero()), x->dtype()),
                   b.Cast(b.Binary(Binary::kLess, x, zero()), x->dtype()));
    case Unary::kZerosLike: return b.Emit(ops::BroadcastTo{}, {zero(), b.ShapeOf(x)});
    case Unary::kErf: return b.Unary(Unary::kTanh, AtanhOfErf(b, x));
    case Unary::kErfc: return ComposeErfc(b, x);
    case Unary::kGelu: {
      Value* logit = b.Mul(AtanhOfErf(b, b.Mul(x, b.Scalar(1 / std::numbers::sqrt2))), b.Scalar(2));
      return b.Mul(x, b.Unary(Unary::kLogistic, logit));
    }
    case Unary::kGeluTanh: {
      Value* slope = Polynomial({b, b.Mul(x, x)}, {kLogisticSlope * 0.044715, kLogisticSlope});
      return b.Mul(x, b.Unary(Unary::kLogistic, b.Mul(x, slope)));
    }
    default: return nullptr;
  }
}

Value* ComposePower(Builder& b, Value* x, Value* y) {
  const double exponent = y->rank() == 0 ? ScalarOf(y).value_or(NAN) : NAN;
  const bool real = IsFloat32(x);
  if (exponent == std::floor(exponent) && std::abs(exponent) <= 64 &&
      (exponent > 0 || (real && exponent < 0))) {
    Value* power = nullptr;
    for (auto rest = static_cast<int>(std::abs(exponent)); rest > 0; rest /= 2) {
      if (rest % 2 == 1) power = power == nullptr ? x : b.Mul(power, x);
      if (rest > 1) x = b.Mul(x, x);
    }
    return exponent > 0 ? power : b.Div(b.Scalar(1), power);
  }
  if (real && exponent == 0.5) return b.Unary(Unary::kSqrt, x);
  // A negative base has a power only for a whole exponent, which the logarithm would miss.
  const bool fractional = exponent > std::floor(exponent);
  if (!real || !(fractional || SplatOf(x) > 0)) return nullptr;
  return b.Unary(Unary::kExp, b.Mul(b.Unary(Unary::kLog, x), y));
}

// Each estimate in float32 gets 22 more bits right, and the last rounds to the exact quotient.
Value* DivideExactMultiple(Builder& b, Value* multiple, Value* divisor) {
  Value* real_divisor = b.Cast(divisor, DType::kF32);
  Value* quotient = nullptr;
  for (int round = 0; round < 3; ++round) {
    Value* estimate = b.Unary(Unary::kRound, b.Div(b.Cast(multiple, DType::kF32), real_divisor));
    // Just short of 2^63, which the cast could not hold.
    estimate = b.Minimum(estimate, b.Scalar(0x1.fffffep62));
    Value* part = b.Cast(estimate, DType::kI64);
    quotient = quotient == nullptr ? part : b.Add(quotient, part);
    multiple = b.Sub(multiple, b.Mul(part, divisor));
  }
  return quotient;
}

// 1 where floor(x / y) differs from x / y rounded toward zero, else 0.
Value* RoundingGap(Builder& b, Value* x, Value* y, Value* remainder) {
  Value* zero = b.ScalarLike(x, 0);
  Value* negative = b.Binary(Binary::kNotEqual, b.Binary(Binary::kLess, x, zero),
                             b.Binary(Binary::kLess, y, zero));
  Value* inexact = b.Binary(Binary::kNotEqual, remainder, zero);
  return b.Cast(b.Binary(Binary::kLogicalAnd, negative, inexact), x->dtype());
}

Value* ComposeIntegerDivision(Builder& b, Binary::Kind kind, Value* x, Value* y,
                              const Target& target) {
  const bool has_remainder = target.KernelFor(Binary{Binary::kFloorMod}).Takes(DType::kI64);
  const DType native = has_remainder ? DType::kI64 : DType::kI32;
  if (!HoldsEvery(native, x->dtype())) return nullptr;
  const DType dtype = x->dtype();
  x = b.Cast(x, native);
  y = b.Cast(y, native);
  Value* result = nullptr;
  if (!has_remainder) {
    Value* truncated = b.Div(x, y);
    result = b.Sub(truncated, RoundingGap(b, x, y, b.Sub(x, b.Mul(truncated, y))));
    if (kind == Binary::kFloorMod) result = b.Sub(x, b.Mul(result, y));
  } else {
    Value* remainder = b.Binary(Binary::kFloorMod, x, y);
    result = DivideExactMultiple(b, b.Sub(x, remainder), y);
    if (kind == Binary::kDiv) result = b.Add(result, RoundingGap(b, x, y, remainder));
  }
  return b.Cast(result, dtype);
}

Value* ComposeBinary(Builder& b, Binary::Kind kind, Value* x, Value* y, const Target& target) {
  switch (kind) {
    case Binary::kSquaredDifference: return b.Unary(Unary::kSquare, b.Sub(x, y));
    case Binary::kPow: return ComposePower(b, x, y);
    case Binary::kDiv:
    case Binary::kFloorDiv:
    case Binary::kFloorMod: return ComposeIntegerDivision(b, kind, x, y, target);
    default: return nullptr;
  }
}

// RELU_0_TO_1 is not used: delegates decline it, and a ReLU can fuse with the node before.
Value* ComposeClamp(Builder& b, const ops::Clamp& op, Value* x) {
  const Activation builtin = ActivationOf({op.lo, op.hi}).value_or(Activation::kNone);
  if (IsFloat32(x) && builtin != Activation::kNone) return nullptr;
  if (IsFloat32(x) && op.lo == 0) {
    x = b.Activate(x, Activation::kRelu);
  } else if (op.lo != -kInfinity) {
    x = b.Maximum(x, b.ScalarLike(x, op.lo));
  }
  return op.hi != kInfinity ? b.Minimum(x, b.ScalarLike(x, op.hi)) : x;
}

Value* ComposeReduce(Builder& b, const Node& node, const ops::Reduce& op) {
  Value* x = node.input(0);
  if (op.kind == ops::Reduce::kAny) {
    Value* none = b.Emit(ops::Reduce{ops::Reduce::kAll, op.keep_dims},
                         {b.Unary(Unary::kLogicalNot, x), node.input(1)});
    return b.Unary(Unary::kLogicalNot, none);
  }
  const std::optional<Ints> axes = AxesOf(node.input(1), x->rank());
  if (op.kind != ops::Reduce::kProd || !axes || x->shape().element_count().number_or(0) == 0) {
    return nullptr;
  }
  // Multiplies one half by the other, until one element is left.
  for (const int64_t index : *axes) {
    const int axis = static_cast<int>(index);
    Value* odd_ones = nullptr;
    for (int64_t size = x->dim(axis).number(); size > 1; size /= 2) {
      if (size % 2 == 1) {
        Value* last = b.SliceAxis(x, axis, size - 1, size);
        odd_ones = odd_ones == nullptr ? last : b.Mul(odd_ones, last);
      }
      x = b.Mul(b.SliceAxis(x, axis, 0, size / 2), b.SliceAxis(x, axis, size / 2, size / 2 * 2));
    }
    if (odd_ones != nullptr) x = b.Mul(x, odd_ones);
  }
  return TryReshape(b, x, node.output()->shape());
}

// The first position that holds the extreme.
Value* ComposeArgReduce(Builder& b, const Node& node, const ops::ArgReduce& op) {
  Value* x = node.input(0);
  if (IsFloat32(x) && op.kind == ops::ArgReduce::kMin) {
    return b.Emit(ops::ArgReduce{ops::ArgReduce::kMax, op.to},
                  {b.Unary(Unary::kNeg, x), node.input(1)});
  }
  if (x->dtype() != DType::kI64) return nullptr;
  const auto kind = op.kind == ops::ArgReduce::kMax ? ops::Reduce::kMax : ops::Reduce::kMin;
  Value* extreme = b.Emit(ops::Reduce{kind, true}, {x, b.Reshape(node.input(1), Ints{1})});
  Value* matches = b.Cast(b.Binary(Binary::kEqual, x, extreme), DType::kF32);
  return b.Emit(ops::ArgReduce{ops::ArgReduce::kMax, op.to}, {matches, node.input(1)});
}

Value* ComposeBucketize(Builder& b, Value* x, Value* boundaries) {
  Value* is_below = b.Binary(Binary::kLess, b.ExpandDims(b.Cast(x, DType::kF32), -1), boundaries);
  Value* above = b.Reduce(ops::Reduce::kSum, b.Cast(is_below, DType::kF32), {-1});
  return b.Sub(b.DimOf(boundaries, 0), b.Cast(above, DType::kI32));
}

// Rows with a negative id go to one more segment, which is then dropped.
Value* ComposeSegmentSum(Builder& b, const Node& node) {
  Value* x = node.input(0);
  Value* ids = node.input(1);
  if (x->dtype() != DType::kI64 || ids->rank() < 1) return nullptr;
  Value* count = b.Reshape(node.input(2), Ints{1});
  Value* shape = b.Concat(
      {b.Add(count, b.Int(1)), b.SliceAxis(b.ShapeOf(x), 0, ids->rank(), Builder::kToEnd)}, 0);
  Value* rows = b.ExpandDims(b.Select(b.Binary(Binary::kLess, ids, b.Int(0)), count, ids), -1);
  return b.SliceAxis(b.Emit(ops::ScatterNd{}, {rows, x, shape}), 0, 0, -1);
}

Value* ComposeIntegerProduct(Builder& b, const Node& node, const ops::BatchMatMul& op) {
  Values sides = node.inputs();
  if (!IsInteger(sides[0]->dtype()) || sides[0]->rank() < 2 || sides[1]->rank() < 2) return nullptr;
  for (Value*& side : sides) side = b.Cast(side, node.output()->dtype());
  if (op.transpose_a) sides[0] = b.Transpose(sides[0], SwapLastTwo(sides[0]->rank()));
  if (op.transpose_b) sides[1] = b.Transpose(sides[1], SwapLastTwo(sides[1]->rank()));
  Value* terms = b.Mul(b.ExpandDims(sides[0], -1), b.ExpandDims(sides[1], -3));
  return b.Reduce(ops::Reduce::kSum, terms, {-2});
}

Value* ComposeLogSoftmax(Expr x) {
  Builder& b = x.builder();
  // Some kernels find no maximum behind an infinite mask.
  const Expr shifted = x - b.Reduce(ops::Reduce::kMax, Max(x, -FLT_MAX / 2), {-1}, true);
  return shifted - Log({b, b.Reduce(ops::Reduce::kSum, Exp(shifted), {-1}, true)});
}

Value* ComposeMissingArithmetic(Builder& b, const Node& node, const Target& target) {
  Value* x = node.input(0);
  if (const auto* op = node.As<Unary>()) return ComposeUnary(b, op->kind, x);
  if (const auto* op = node.As<Binary>()) {
    Value* result = ComposeBinary(b, op->kind, x, node.input(1), target);
    return result != nullptr ? b.Activate(result, op->activation) : nullptr;
  }
  if (const auto* op = node.As<ops::Reduce>()) return ComposeReduce(b, node, *op);
  if (node.op().Is<ops::Bucketize>()) return ComposeBucketize(b, x, node.input(1));
  if (const auto* op = node.As<ops::ArgReduce>()) return ComposeArgReduce(b, node, *op);
  if (SameOp(node.op(), ops::UnsortedSegment{ops::UnsortedSegment::kSum}))
    return ComposeSegmentSum(b, node);
  if (const auto* op = node.As<ops::BatchMatMul>()) return ComposeIntegerProduct(b, node, *op);
  if (node.op().Is<ops::L2Normalize>()) return UnitLength({b, x});
  if (node.op().Is<ops::LogSoftmax>()) return ComposeLogSoftmax({b, x});
  if (node.op().Is<ops::AddN>()) {
    for (int i = 1; i < node.input_count(); ++i) x = b.Add(x, node.input(i));
    return x;
  }
  if (node.op().Is<ops::Select>() && IsInteger(node.output()->dtype())) {
    Value* chosen = b.Cast(x, node.output()->dtype());
    return b.Add(b.Mul(chosen, node.input(1)),
                 b.Mul(b.Sub(b.ScalarLike(chosen, 1), chosen), node.input(2)));
  }
  return nullptr;
}

}  // namespace

void ComposeArithmetic(const Node& node, const Target& target, Patch& patch) {
  Value* result = nullptr;
  if (const auto* clamp = node.As<ops::Clamp>()) {
    result = ComposeClamp(patch, *clamp, node.input(0));
  } else if (const std::optional<DType> missing = target.MissingType(node)) {
    if (*missing == DType::kF32 || *missing == DType::kBool || IsInteger(*missing)) {
      result = ComposeMissingArithmetic(patch, node, target);
    }
  }
  if (result != nullptr) patch.Replace(result);
}

}  // namespace flatlite
