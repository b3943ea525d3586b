// Convolutions, and their transposes, which TensorFlow spells as gradients.
#include "graph/compose/convolution.h"

#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/ops/window_attributes.h"
#include "converter/tensorflow/importer/precision/integer_sums.h"
#include "graph/compose/axes.h"
#include "graph/compose/constant_weights.h"
#include "graph/compose/filling.h"
#include "graph/compose/sizes.h"
#include "graph/compose/windows.h"
#include "graph/ops/neural.h"
#include "support/limits.h"

namespace flatlite::importer {
namespace {

Sliding ReadConvolution(NodeImporter& in, int axis_count, bool channels_first) {
  return ReadSliding(in, in.IntsAttr("strides"), in.IntsAttr("dilations", Ints{}), axis_count,
                     channels_first);
}

Handler AsConvolution(int axis_count) {
  return [axis_count](NodeImporter& in) {
    const bool channels_first = ChannelsFirst(in);
    const Sliding sliding = ReadConvolution(in, axis_count, channels_first);
    Expr x = in.Input(0);
    ExpectRank(in, x, axis_count + 2, "input");
    if (channels_first) x = ToChannelsLast(in, x, axis_count + 2);
    const Expr y = Convolve(in, x, in.Input(1), sliding, AllowedSums(in));
    return channels_first ? ToChannelsFirst(in, y, axis_count + 2) : y;
  };
}

Results ImportGeneralConvolution(NodeImporter& in) {
  const bool channels_first =
      in.ChoiceAttr("data_format", {"CHANNELS_LAST", "CHANNELS_FIRST"}) == 1;
  const int rank = KnownRank(in, in.Input(1));
  if (rank < 3 || rank > 5) return Reject(in, "its filter must have rank 3, 4 or 5");
  const Sliding sliding = ReadConvolution(in, rank - 2, channels_first);
  Expr x = in.Input(0);
  const int batch_axes = in.IntAttr("batch_dims", 1);
  if (batch_axes < 0 || batch_axes > limits::kRank)
    return Reject(in, "its batch_dims is out of range");
  if (!ExpectRank(in, x, batch_axes + rank - 1, "input")) return x;
  const Sizes batch = SizesOf(in, x, 0, batch_axes);
  x = ReshapeTo(in, x, Joined({ProductOf(in, batch)}, SizesOf(in, x, batch_axes, x->rank())));
  Expr y = Convolve(in, channels_first ? ToChannelsLast(in, x, rank) : x, in.Input(1), sliding,
                    AllowedSums(in));
  if (channels_first) y = ToChannelsFirst(in, y, rank);
  return batch_axes == 1 ? y : ReshapeTo(in, y, Joined(batch, SizesOf(in, y, 1, rank)));
}

Results ImportDepthwise(NodeImporter& in) {
  const bool channels_first = ChannelsFirst(in);
  const Sliding sliding = ReadConvolution(in, 2, channels_first);
  Expr x = in.Input(0);
  const Expr filter = in.Input(1);
  ExpectRank(in, x, 4, "input");
  ExpectRank(in, filter, 4, "filter");
  if (channels_first) x = ToChannelsLast(in, x, 4);
  if (!MayEqual(x->dim(3), filter->dim(2))) {
    return Reject(in, "a filter for ", filter->dim(2), " channels does not fit ", x->dim(3));
  }
  const Dim depth = filter->dim(0) * filter->dim(1);
  const Expr y =
      ProductInFloat(in, x, filter, depth, AllowedSums(in), [&](Value* image, Value* weights) {
        const Sizes sizes = Joined(Joined({1}, SizesOf(in, weights, 0, 2)),
                                   {ProductOf(in, SizesOf(in, weights, 2, 4))});
        return in(in.Emit(ops::DepthwiseConv2D{sliding.window},
                          {PadExplicitly(in, image, sliding), ReshapeWeights(in, weights, sizes)}));
      });
  return channels_first ? ToChannelsFirst(in, y, 4) : y;
}

// The shape of a transposed convolution's result, with the channels last.
Sizes TransposedSizes(NodeImporter& in, Value* x, Value* filter, int axis_count,
                      bool channels_first) {
  const Expr given = in.IndexInput(0);
  ExpectRank(in, given, 1, "input_sizes");
  const bool spatial_only = given->dim(0) == Dim(axis_count);
  if (!spatial_only && !MayEqual(given->dim(0), axis_count + 2)) {
    Reject(in, "its input_sizes must have ", axis_count + 2, " entries");
  }
  const int first = spatial_only ? 0 : (channels_first ? 2 : 1);
  Sizes sizes{SizeAlong(in, x, 0)};
  for (int axis = 0; axis < axis_count; ++axis) {
    sizes.emplace_back(in.IndexAxis(given, 0, first + axis));
  }
  sizes.emplace_back(spatial_only ? in.DimOf(filter, axis_count)
                                  : in.IndexAxis(given, 0, channels_first ? 1 : axis_count + 1));
  return sizes;
}

// A depthwise filter [H,W,channels,multiplier] as an ordinary one, which is zero across channels.
Expr DenseFromDepthwise(NodeImporter& in, Value* filter) {
  Ints dims;
  for (int axis = 0; axis < 4; ++axis) dims.push_back(KnownDim(in, filter, axis));
  const int64_t channels = dims[2];
  if (!WithinTableLimit(in, {Product(dims), channels})) return in(filter);
  const Expr index = Iota(in, channels);
  const Expr same = CastTo(Equal(AlongAxis(in, index, 2), AlongAxis(in, index, 1)), DType::kF32);
  return ReshapeTo(in, in(in.ExpandDims(filter, 3)) * same,
                   {dims[0], dims[1], channels, channels * dims[3]});
}

Handler AsTransposedConvolution(int axis_count, bool depthwise = false) {
  return [axis_count, depthwise](NodeImporter& in) {
    const int rank = axis_count + 2;
    const bool channels_first = ChannelsFirst(in);
    const Sliding sliding = ReadConvolution(in, axis_count, channels_first);
    Expr filter = in.Input(1);
    Expr x = in.Input(2);
    ExpectRank(in, filter, rank, "filter");
    ExpectRank(in, x, rank, "input");
    if (depthwise) filter = DenseFromDepthwise(in, filter);
    if (channels_first) x = ToChannelsLast(in, x, rank);
    const Sizes sizes = TransposedSizes(in, x, filter, axis_count, channels_first);

    const std::optional<Dims> channels = sizes.back().value->Elements();
    const bool known = channels && channels->size() == 1;
    const int groups = GroupCount(in, known ? channels->front() : Dim(), filter->dim(axis_count));
    if (!WithinStepLimit(in, groups)) return x;
    const Values inputs = SplitEvenly(in, x, rank - 1, groups);
    const Values filters = SplitEvenly(in, filter, rank - 1, groups);
    Values outputs;
    for (int i = 0; i < groups; ++i) {
      outputs.push_back(TransposeConvolve(in, inputs[i], filters[i], sizes, sliding));
    }
    const Expr y = in(in.Concat(outputs, rank - 1));
    return channels_first ? ToChannelsFirst(in, y, rank) : y;
  };
}

}  // namespace

Operations ConvolutionOperations() {
  return {
      {"Conv", 2, ImportGeneralConvolution},
      {"Conv2D", 2, AsConvolution(2)},
      {"Conv3D", 2, AsConvolution(3)},
      {"DepthwiseConv2dNative", 2, ImportDepthwise},
      {"Conv2DBackpropInput", 3, AsTransposedConvolution(2)},
      {"Conv3DBackpropInputV2", 3, AsTransposedConvolution(3)},
      {"DepthwiseConv2dNativeBackpropInput", 3, AsTransposedConvolution(2, true),
       "Its filter is stored in full, with zeros."},
  };
}

}  // namespace flatlite::importer
