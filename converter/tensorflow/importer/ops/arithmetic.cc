// Elementwise arithmetic, comparisons and logic.
#include <algorithm>
#include <cmath>

#include "converter/tensorflow/importer/flow/tensor_list.h"
#include "converter/tensorflow/importer/ops/elementwise.h"
#include "converter/tensorflow/importer/ops/random.h"
#include "converter/tensorflow/importer/ops/window_attributes.h"
#include "graph/compose/axes.h"
#include "graph/compose/constant_weights.h"
#include "graph/compose/filling.h"
#include "graph/compose/formulas.h"
#include "graph/ops/buckets.h"

namespace flatlite::importer {
namespace {

using Binary = ops::Binary;
using Unary = ops::Unary;

Results ImportAdd(NodeImporter& in) {
  const Expr x = in.Input(0);
  if (x->dtype() == DType::kString) return Refuse(in, "process text before the model");
  return x + in.Input(1);
}

Results ImportMul(NodeImporter& in) {
  const Expr x = in.Input(0);
  const Expr y = in.Input(1);
  if (Value* weights = ScaledWeights(in, x, y)) return weights;
  if (Value* weights = ScaledWeights(in, y, x)) return weights;
  return x * y;
}

Results ImportAddN(NodeImporter& in) {
  if (in.imported()[0].As<TensorList>()) return SumOfLists(in).Share();
  const Values terms = in.Inputs(0, in.input_count());
  if (terms.size() == 1) return terms[0];
  return terms.size() == 2 ? in.Add(terms[0], terms[1]) : in.Emit(ops::AddN{}, terms);
}

Results ImportBiasAdd(NodeImporter& in) {
  const Expr x = in.Input(0);
  const Expr bias = in.Input(1);
  ExpectRank(in, bias, 1, "bias");
  return x + (ChannelsFirst(in) ? AlongAxis(in, bias, KnownRank(in, x) - 2) : bias);
}

Results ImportFloor(NodeImporter& in) {
  const Expr x = in.Input(0);
  if (Value* same_every_time = FloorOfRandom(in, x)) return same_every_time;
  return Floor(x);
}

Results ImportGreaterEqual(NodeImporter& in) {
  const Expr x = in.Input(0);
  const Expr y = in.Input(1);
  if (Value* same_every_time = RandomIsAtLeast(in, x, y)) return same_every_time;
  return x >= y;
}

Handler AsEquality(Binary::Kind kind) {
  return [kind](NodeImporter& in) -> Results {
    const Expr x = in.Input(0);
    const Expr y = in.Input(1);
    if (!in.BoolAttr("incompatible_shape_error", true) && !Broadcast(x->shape(), y->shape())) {
      return in.Scalar(kind == Binary::kNotEqual ? 1 : 0, DType::kBool);
    }
    return in.Binary(kind, x, y);
  };
}

Results ImportApproximateEqual(NodeImporter& in) {
  return Abs(in.Input(0) - in.Input(1)) < in.FloatAttr("tolerance", 1e-5F);
}

Results ImportClipByValue(NodeImporter& in) {
  const Expr x = in.Input(0);
  const Expr lo = in.Input(1);
  const Expr hi = in.Input(2);
  const double low = UniformNumber(lo).value_or(NAN);
  const double high = UniformNumber(hi).value_or(NAN);
  if (x->dtype() == DType::kF32 && lo->rank() == 0 && hi->rank() == 0 && low <= high) {
    return Clamp(x, low, high);
  }
  return Max(Min(x, hi), lo);
}

// The first generation, whose condition may be a vector that picks rows.
Results ImportSelect(NodeImporter& in) {
  const Expr condition = in.Input(0);
  const Expr x = in.Input(1);
  const Expr y = in.Input(2);
  if (condition->rank() == 0 || condition->rank() > 1) return Where(condition, x, y);
  const int rank = std::max(x->rank(), y->rank());
  if (condition->rank() == 1 && rank >= 1) return Where(AlongAxis(in, condition, rank - 1), x, y);
  return in.Emit(ops::SelectRows{}, {condition, x, y});
}

Results ImportBucketize(NodeImporter& in) {
  const SourceAttribute* attribute = in.FindAttr("boundaries");
  if (attribute == nullptr || !attribute->ints.empty() || !attribute->strings.empty()) {
    return Reject(in, "the attribute 'boundaries' must be a list of numbers");
  }
  const std::vector<double> bounds(attribute->floats.begin(), attribute->floats.end());
  if (!std::is_sorted(bounds.begin(), bounds.end())) return Reject(in, "its boundaries must rise");
  if (bounds.empty()) return CastTo(FilledLike(in, in.Input(0), 0), DType::kI32);
  return in.Emit(ops::Bucketize{}, {in.Input(0), FloatVector(in, bounds)});
}

Expr RoundToEven(Expr x) { return IsFloat(x->dtype()) ? Round(x) : x; }

}  // namespace

Handler AsUnary(ops::Unary::Kind kind) {
  return [kind](NodeImporter& in) { return Apply(kind, in.Input(0)); };
}

Handler AsBinary(ops::Binary::Kind kind) {
  return [kind](NodeImporter& in) { return Combine(kind, in.Input(0), in.Input(1)); };
}

Handler AsFormula(Expr (*formula)(Expr x)) {
  return [formula](NodeImporter& in) { return formula(in.Input(0)); };
}

Handler AsFormula(Expr (*formula)(Expr x, Expr y)) {
  return [formula](NodeImporter& in) { return formula(in.Input(0), in.Input(1)); };
}

Operations ArithmeticOperations() {
  return {
      {"Add", 2, ImportAdd},
      {"AddV2", 2, AsBinary(Binary::kAdd)},
      {"AddN", AtLeast(1), ImportAddN},
      {"AccumulateNV2", AtLeast(1), ImportAddN},
      {"BiasAdd", 2, ImportBiasAdd},
      {"BiasAddV1", 2, ImportBiasAdd},
      {"Sub", 2, AsBinary(Binary::kSub)},
      {"Mul", 2, ImportMul},
      {"Div", 2, AsBinary(Binary::kDiv)},
      {"RealDiv", 2, AsBinary(Binary::kDiv)},
      {"FloorDiv", 2, AsFormula(FlooredQuotient)},
      {"FloorMod", 2, AsBinary(Binary::kFloorMod)},
      {"TruncateDiv", 2, AsFormula(TruncatedQuotient)},
      {"TruncateMod", 2, AsFormula(TruncatedRemainder)},
      {"Mod", 2, AsFormula(TruncatedRemainder)},
      {"DivNoNan", 2, AsFormula([](Expr x, Expr y) { return Where(Equal(y, 0), 0, x / y); })},
      {"MulNoNan", 2, AsFormula([](Expr x, Expr y) { return Where(Equal(y, 0), 0, x * y); })},
      {"Xdivy", 2, AsFormula([](Expr x, Expr y) { return Where(Equal(x, 0), 0, x / y); })},
      {"Reciprocal", 1, AsFormula([](Expr x) { return 1 / x; })},
      {"Inv", 1, AsFormula([](Expr x) { return 1 / x; })},
      {"Pow", 2, AsBinary(Binary::kPow)},
      {"Square", 1, AsUnary(Unary::kSquare)},
      {"SquaredDifference", 2, AsBinary(Binary::kSquaredDifference)},
      {"Sqrt", 1, AsUnary(Unary::kSqrt)},
      {"Rsqrt", 1, AsUnary(Unary::kRsqrt)},
      {"Abs", 1, AsUnary(Unary::kAbs)},
      {"Neg", 1, AsUnary(Unary::kNeg)},
      {"Sign", 1, AsUnary(Unary::kSign)},
      {"Floor", 1, ImportFloor},
      {"Ceil", 1, AsUnary(Unary::kCeil)},
      {"Round", 1, AsFormula(RoundToEven)},
      {"Rint", 1, AsFormula(RoundToEven)},
      {"Maximum", 2, AsBinary(Binary::kMaximum)},
      {"Minimum", 2, AsBinary(Binary::kMinimum)},
      {"ClipByValue", 3, ImportClipByValue},
      {"Bucketize", 1, ImportBucketize},
      {"Equal", 2, AsEquality(Binary::kEqual)},
      {"NotEqual", 2, AsEquality(Binary::kNotEqual)},
      {"ApproximateEqual", 2, ImportApproximateEqual},
      {"Less", 2, AsBinary(Binary::kLess)},
      {"LessEqual", 2, AsBinary(Binary::kLessEqual)},
      {"Greater", 2, AsBinary(Binary::kGreater)},
      {"GreaterEqual", 2, ImportGreaterEqual},
      {"IsNan", 1, AsFormula([](Expr x) { return NotEqual(x, x); })},
      {"IsInf", 1, AsFormula([](Expr x) { return Equal(Abs(x), kInfinity); })},
      {"IsFinite", 1, AsFormula([](Expr x) { return Abs(x) < kInfinity; })},
      {"LogicalAnd", 2, AsBinary(Binary::kLogicalAnd)},
      {"LogicalOr", 2, AsBinary(Binary::kLogicalOr)},
      {"LogicalNot", 1, AsUnary(Unary::kLogicalNot)},
      {"Select", 3, ImportSelect},
      {"SelectV2", 3,
       [](NodeImporter& in) { return Where(in.Input(0), in.Input(1), in.Input(2)); }},
  };
}

}  // namespace flatlite::importer
