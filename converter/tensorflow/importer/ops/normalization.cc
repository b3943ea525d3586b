// Batch and response normalization, and the losses that signatures sometimes return.
#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/ops/window_attributes.h"
#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/sizes.h"
#include "graph/ops/indexing.h"
#include "graph/ops/neural.h"

namespace flatlite::importer {
namespace {

// One number for all channels, where the vector holds no other. Layer normalization in Keras 2
// fills its scale and offset to the length of the batch.
Expr ForEachChannel(NodeImporter& in, Value* vector, int axes_after) {
  if (const std::optional<double> number = UniformNumber(vector)) return in(in.Scalar(*number));
  return AlongAxis(in, vector, axes_after);
}

Expr ScaleAndShift(Expr x, Expr scale, Expr offset) {
  if (UniformNumber(scale) != 1.0) x = x * scale;
  return UniformNumber(offset) != 0.0 ? x + offset : x;
}

Expr NormalizeByStatistics(NodeImporter& in, Expr x, Expr mean, Expr variance, Expr scale,
                           Expr offset, float epsilon, int axes_after) {
  const Expr factor = scale * Rsqrt(variance + epsilon);
  return x * AlongAxis(in, factor, axes_after) + AlongAxis(in, offset - mean * factor, axes_after);
}

// The statistics are those of the batch itself.
Results NormalizeInTraining(NodeImporter& in, Expr x, int rank, int channel_axis, float epsilon) {
  const int axes_after = rank - 1 - channel_axis;
  Ints axes = AxesFrom(0, rank);
  axes.erase(axes.begin() + channel_axis);
  const Expr mean = MeanOver(in, x, axes, true);
  const Expr centred = x - mean;
  const Expr variance = MeanOver(in, Square(centred), axes, true);
  const Expr y = ScaleAndShift(centred * Rsqrt(variance + epsilon),
                               ForEachChannel(in, in.Input(1), axes_after),
                               ForEachChannel(in, in.Input(2), axes_after));

  Sizes reduced = SizesOf(in, x, 0, rank);
  reduced.erase(reduced.begin() + channel_axis);
  const Expr count = CastTo(ProductOf(in, reduced), DType::kF32);
  const Expr batch_mean = in(in.Reshape(mean, Ints{-1}));
  const Expr batch_variance = in(in.Reshape(variance, Ints{-1}));
  Expr running_mean = batch_mean;
  Expr running_variance = batch_variance * (count / Max(count - 1, 1));
  if (const float share = in.FloatAttr("exponential_avg_factor", 1); share != 1) {
    running_mean = in.Input(3) * (1 - share) + running_mean * share;
    running_variance = in.Input(4) * (1 - share) + running_variance * share;
  }
  return Values{y, running_mean, running_variance, batch_mean, batch_variance, batch_variance};
}

Results ImportFusedBatchNorm(NodeImporter& in) {
  const Expr x = in.Input(0);
  const bool channels_first = ChannelsFirst(in);
  const int rank =
      x->rank() >= 0 ? x->rank() : static_cast<int>(in.StringAttr("data_format", "NHWC").size());
  if (rank != 4 && rank != 5) return Reject(in, "its input must have rank 4 or 5");
  for (int i = 1; i <= 4; ++i) ExpectRank(in, in.Input(i), 1, "statistics");
  const int channel_axis = channels_first ? 1 : rank - 1;
  const float epsilon = in.FloatAttr("epsilon", 1e-4F);
  if (in.BoolAttr("is_training", true)) {
    return NormalizeInTraining(in, x, rank, channel_axis, epsilon);
  }
  const Expr mean = in.Input(3);
  const Expr variance = in.Input(4);
  const Expr y = NormalizeByStatistics(in, x, mean, variance, in.Input(1), in.Input(2), epsilon,
                                       rank - 1 - channel_axis);
  return Values{y, mean, variance, mean, variance, variance};
}

Results ImportGlobalNormalization(NodeImporter& in) {
  const Expr scale =
      in.BoolAttr("scale_after_normalization", true) ? in.Input(4) : in(in.Scalar(1));
  return NormalizeByStatistics(in, in.Input(0), in.Input(1), in.Input(2), scale, in.Input(3),
                               in.FloatAttr("variance_epsilon"), 0);
}

Results ImportResponseNormalization(NodeImporter& in) {
  const ops::LocalResponseNorm op{in.IntAttr("depth_radius", 5), in.FloatAttr("bias", 1),
                                  in.FloatAttr("alpha", 1), in.FloatAttr("beta", 0.5F)};
  return in.Emit(op, {in.Input(0)});
}

// The loss of each row, and its gradient.
Results ImportCrossEntropy(NodeImporter& in) {
  const Expr logits = in.Input(0);
  const Expr labels = in.Input(1);
  const Expr log_probabilities = in(in.Emit(ops::LogSoftmax{}, {logits}));
  return Values{-SumOver(in, labels * log_probabilities, {-1}), Exp(log_probabilities) - labels};
}

// Only the label's own class counts, so that another may be masked with minus infinity.
Results ImportSparseCrossEntropy(NodeImporter& in) {
  const Expr logits = in.Input(0);
  const Expr labels = in(
      in.Emit(ops::OneHot{}, {in.IndexInput(1), in.DimOf(logits, 1), in.Scalar(1), in.Scalar(0)}));
  const Expr log_probabilities = in(in.Emit(ops::LogSoftmax{}, {logits}));
  return Values{-SumOver(in, Where(labels > 0, log_probabilities, 0), {-1}),
                Exp(log_probabilities) - labels};
}

Results ImportL2Loss(NodeImporter& in) {
  return SumOver(in, in.Reshape(Square(in.Input(0)), Ints{-1}), {0}) * 0.5;
}

}  // namespace

Operations NormalizationOperations() {
  return {
      {"FusedBatchNorm", 5, ImportFusedBatchNorm},
      {"FusedBatchNormV2", 5, ImportFusedBatchNorm},
      {"FusedBatchNormV3", 5, ImportFusedBatchNorm},
      {"BatchNormWithGlobalNormalization", 5, ImportGlobalNormalization},
      {"LRN", 1, ImportResponseNormalization},
      {"L2Loss", 1, ImportL2Loss},
      {"SoftmaxCrossEntropyWithLogits", 2, ImportCrossEntropy},
      {"SparseSoftmaxCrossEntropyWithLogits", 2, ImportSparseCrossEntropy},
  };
}

}  // namespace flatlite::importer
