// The gradients that TensorFlow does not spell out in other operations.
#include <algorithm>

#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/ops/elementwise.h"
#include "converter/tensorflow/importer/ops/indexing.h"
#include "converter/tensorflow/importer/ops/window_attributes.h"
#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/scattering.h"
#include "graph/compose/sizes.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "support/limits.h"

namespace flatlite::importer {
namespace {

Results ImportLeakyReluGrad(NodeImporter& in) {
  const Expr gradient = in.Input(0);
  const Expr leaked = gradient * in.FloatAttr("alpha", 0.2F);
  return Where(in.Input(1) > 0, gradient, leaked);
}

// From the result y of scale * (x > 0 ? x : alpha * (exp(x) - 1)).
Expr SlopeOfElu(Expr y, double scale, double alpha) {
  const Expr below = y + scale * alpha;
  return Where(y < 0, below, scale);
}

Results ImportBiasAddGrad(NodeImporter& in) {
  const Expr gradient = in.Input(0);
  Ints axes = AxesFrom(0, KnownRank(in, gradient));
  if (axes.size() < 2) return Reject(in, "its input must have rank 2 or more");
  axes.erase(ChannelsFirst(in) ? axes.begin() + 1 : axes.end() - 1);
  return SumOver(in, gradient, axes);
}

// The axes along which a tensor of the shape `own` was broadcast to meet one of the shape `other`.
// Summing over one where both are 1 changes nothing.
Expr BroadcastAxes(NodeImporter& in, Expr own, Expr other) {
  const int64_t rank = std::max(KnownDim(in, own, 0), KnownDim(in, other, 0));
  const auto sizes_of = [&](Expr shape) {
    Dims dims = shape->Elements().value_or(Dims(shape->dim(0).number_or(0)));
    dims.insert(dims.begin(), rank - dims.size(), 1);
    return dims;
  };
  if (rank > limits::kRank) Reject(in, "its shapes are too long");
  if (!in.ok()) return own;
  const Dims mine = sizes_of(own);
  const Dims theirs = sizes_of(other);
  Ints axes;
  for (int axis = 0; axis < rank; ++axis) {
    if (mine[axis] == 1) axes.push_back(axis);
    if (mine[axis].is_number() || mine[axis] == theirs[axis] || theirs[axis] == 1) continue;
    const Expr padded = PadAxis(in, own, 0, rank - own->dim(0).number(), 0, in.Int(1));
    return CastTo(ReshapeTo(in, in.Emit(ops::Where{}, {Equal(padded, 1)}), {-1}), DType::kI32);
  }
  return in(in.IntVector(axes));
}

Results ImportBroadcastGradientArgs(NodeImporter& in) {
  const Expr a = in.IndexInput(0);
  const Expr b = in.IndexInput(1);
  if (!ExpectRank(in, a, 1, "shape") || !ExpectRank(in, b, 1, "shape")) return a;
  const DType dtype = in.Input(0)->dtype();
  return Values{CastTo(BroadcastAxes(in, a, b), dtype), CastTo(BroadcastAxes(in, b, a), dtype)};
}

Results ImportConcatOffset(NodeImporter& in) {
  const int64_t rank = KnownDim(in, in.Input(1), 0);
  if (rank > limits::kRank) return Reject(in, "its shapes are too long");
  const int axis = CheckedAxis(in, in.KnownInt(0, "axis"), static_cast<int>(rank));
  Sizes offset(rank, 0);
  Values offsets;
  for (int i = 1; i < in.input_count() && in.ok(); ++i) {
    offsets.push_back(in.Cast(VectorOf(in, offset), in.Input(i)->dtype()));
    const Expr size = in(in.IndexAxis(in.IndexInput(i), 0, axis));
    offset[axis] = i == 1 ? size : size + offset[axis];
  }
  return offsets;
}

// The gradient of an operation that only picks elements: `pick` is applied to their places.
Expr AddedAtTheirPlaces(NodeImporter& in, Value* shape, Value* gradient,
                        const std::function<Value*(Value*)>& pick) {
  Value* count = in.Reduce(ops::Reduce::kProd, shape, {0});
  const Expr places = ReshapeTo(in, pick(in.Reshape(Iota(in, count), shape)), {-1});
  return in(in.Reshape(
      BySegment(in, SegmentKind::kSum, ReshapeTo(in, gradient, {-1}), places, count), shape));
}

Results ImportStridedSliceGrad(NodeImporter& in) {
  const Expr shape = in.IndexInput(0);
  return AddedAtTheirPlaces(in, shape, in.Input(4),
                            [&](Value* places) { return SliceAsGiven(in, places); });
}

Results ImportMirrorPadGrad(NodeImporter& in) {
  const Expr gradient = in.Input(0);
  const Expr paddings = in.IndexInput(1);
  const Expr added = SumOver(in, paddings, {1});
  const ops::MirrorPad op{in.ChoiceAttr("mode", {"REFLECT", "SYMMETRIC"}, false) == 1};
  return AddedAtTheirPlaces(in, in.ShapeOf(gradient) - added, gradient, [&](Value* places) {
    return in.Emit(op, {places, paddings});
  });
}

// (gradient, x, scale, mean, variance), with the batch's own statistics in training.
Results ImportBatchNormGrad(NodeImporter& in) {
  const Expr gradient = in.Input(0);
  const int rank = KnownRank(in, in.Input(1));
  if (rank != 4 && rank != 5) return Reject(in, "its input must have rank 4 or 5");
  const int channels = ChannelsFirst(in) ? 1 : rank - 1;
  Ints axes = AxesFrom(0, rank);
  axes.erase(axes.begin() + channels);
  const auto along = [&](Value* vector) { return AlongAxis(in, vector, rank - 1 - channels); };
  const Expr inverse = Rsqrt(in.Input(4) + in.FloatAttr("epsilon", 1e-4F));
  const Expr centred = in.Input(1) - along(in.Input(3));
  const Expr standard = centred * along(inverse);
  const Expr weighted = gradient * standard;
  Expr rest = gradient;
  if (in.BoolAttr("is_training", true)) {
    rest = rest - MeanOver(in, gradient, axes, true);
    rest = rest - standard * MeanOver(in, weighted, axes, true);
  }
  Value* unused = in.Constant(Tensor());
  return Values{rest * along(in.Input(2) * inverse), SumOver(in, weighted, axes),
                SumOver(in, gradient, axes), unused, unused};
}

}  // namespace

Operations GradientOperations() {
  const Handler of_reciprocal = AsFormula([](Expr y, Expr g) { return -(g * Square(y)); });
  return {
      {"ReluGrad", 2, AsFormula([](Expr g, Expr x) { return Where(x > 0, g, 0); })},
      {"Relu6Grad", 2, AsFormula([](Expr g, Expr x) { return Where(And(x > 0, x < 6), g, 0); })},
      {"LeakyReluGrad", 2, ImportLeakyReluGrad},
      {"EluGrad", 2, AsFormula([](Expr g, Expr y) { return g * SlopeOfElu(y, 1, 1); })},
      {"SeluGrad", 2,
       AsFormula([](Expr g, Expr y) { return g * SlopeOfElu(y, kSeluScale, kSeluAlpha); })},
      {"SoftplusGrad", 2,
       AsFormula([](Expr g, Expr x) { return g * Apply(ops::Unary::kLogistic, x); })},
      {"SoftsignGrad", 2, AsFormula([](Expr g, Expr x) { return g / Square(Abs(x) + 1); })},
      {"SigmoidGrad", 2, AsFormula([](Expr y, Expr g) { return (1 - y) * y * g; })},
      {"TanhGrad", 2, AsFormula([](Expr y, Expr g) { return g * (1 - Square(y)); })},
      {"SqrtGrad", 2, AsFormula([](Expr y, Expr g) { return g * 0.5 / y; })},
      {"RsqrtGrad", 2, AsFormula([](Expr y, Expr g) { return Square(y) * y * g * -0.5; })},
      {"ReciprocalGrad", 2, of_reciprocal},
      {"InvGrad", 2, of_reciprocal},
      {"BiasAddGrad", 1, ImportBiasAddGrad},
      {"BroadcastGradientArgs", 2, ImportBroadcastGradientArgs},
      {"ConcatOffset", AtLeast(2), ImportConcatOffset},
      {"StridedSliceGrad", 5, ImportStridedSliceGrad},
      {"MirrorPadGrad", 2, ImportMirrorPadGrad},
      {"FusedBatchNormGrad", 5, ImportBatchNormGrad},
      {"FusedBatchNormGradV2", 5, ImportBatchNormGrad},
      {"FusedBatchNormGradV3", 6, ImportBatchNormGrad},
  };
}

}  // namespace flatlite::importer
