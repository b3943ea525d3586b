// Convolutions, and their transposes, which TensorFlow spells as gradients.
#include "converter/tensorflow/importer/ops/convolution.h"

#include <utility>

#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/ops/weights.h"
#include "graph/ops/neural.h"
#include "support/limits.h"

namespace flatlite::importer {
namespace {

Sliding ReadConvolution(Site& in, int axis_count, bool channels_first) {
  return ReadSliding(in, in.IntsAttr("strides"), in.IntsAttr("dilations", Ints{}), axis_count,
                     channels_first);
}

// The number of groups, or 1 where the sizes do not tell.
int GroupCount(Site& in, Dim channels, Dim channels_per_group) {
  if (!channels.is_number() || channels_per_group.number_or(0) < 1) return 1;
  if (channels.number() < 1 || channels.number() % channels_per_group.number() != 0) {
    in.Reject("a filter for ", channels_per_group, " channels does not fit ", channels);
    return 1;
  }
  return static_cast<int>(channels.number() / channels_per_group.number());
}

Expr ConvolveVolume(Site& in, Value* x, Value* filter, const Window& window) {
  const int groups = GroupCount(in, x->dim(4), filter->dim(3));
  if (!WithinStepLimit(in, groups)) return in(x);
  const Values inputs = SplitEvenly(in, x, 4, groups);
  const Values filters = SplitEvenly(in, filter, 4, groups);
  Values outputs;
  for (int i = 0; i < groups; ++i) {
    outputs.push_back(in.Emit(ops::Conv3D{window}, {inputs[i], filters[i]}));
  }
  return in(in.Concat(outputs, 4));
}

Expr ConvolveFloats(Site& in, Value* x, Value* filter, const Window& window) {
  if (window.strides.size() == 3) return ConvolveVolume(in, x, filter, window);
  if (window.strides.size() == 2) {
    if (filter->dim(2) == Dim(1) && x->dim(3).number_or(0) > 1) {  // A group for each channel.
      return in(
          in.Emit(ops::DepthwiseConv2D{window}, {x, TransposeWeights(in, filter, {2, 0, 1, 3})}));
    }
    return in(in.Emit(ops::Conv2D{window}, {x, TransposeWeights(in, filter, {3, 0, 1, 2})}));
  }
  const Window flat{window.padding, {1, window.strides[0]}, {1, window.dilations[0]}};
  const Expr row = ReshapeWeights(in, filter, Joined({1}, SizesOf(in, filter, 0, 3)));
  const Expr y = ConvolveFloats(in, in.ExpandDims(x, 1), row, flat);
  return in(in.Squeeze(y, {1}));
}

Handler AsConvolution(int axis_count) {
  return [axis_count](Site& in) {
    const bool channels_first = ChannelsFirst(in);
    const Sliding sliding = ReadConvolution(in, axis_count, channels_first);
    Expr x = in.Input(0);
    in.ExpectRank(x, axis_count + 2, "input");
    if (channels_first) x = ToChannelsLast(in, x, axis_count + 2);
    const Expr y = Convolve(in, x, in.Input(1), sliding);
    return channels_first ? ToChannelsFirst(in, y, axis_count + 2) : y;
  };
}

Results ImportGeneralConvolution(Site& in) {
  const bool channels_first =
      in.ChoiceAttr("data_format", {"CHANNELS_LAST", "CHANNELS_FIRST"}) == 1;
  const int rank = in.KnownRank(in.Input(1));
  if (rank < 3 || rank > 5) return in.Reject("its filter must have rank 3, 4 or 5");
  const Sliding sliding = ReadConvolution(in, rank - 2, channels_first);
  Expr x = in.Input(0);
  const int batch_axes = in.IntAttr("batch_dims", 1);
  if (batch_axes < 0 || batch_axes > limits::kRank)
    return in.Reject("its batch_dims is out of range");
  if (!in.ExpectRank(x, batch_axes + rank - 1, "input")) return x;
  const Sizes batch = SizesOf(in, x, 0, batch_axes);
  x = ReshapeTo(in, x, Joined({ProductOf(in, batch)}, SizesOf(in, x, batch_axes, x->rank())));
  Expr y = Convolve(in, channels_first ? ToChannelsLast(in, x, rank) : x, in.Input(1), sliding);
  if (channels_first) y = ToChannelsFirst(in, y, rank);
  return batch_axes == 1 ? y : ReshapeTo(in, y, Joined(batch, SizesOf(in, y, 1, rank)));
}

Results ImportDepthwise(Site& in) {
  const bool channels_first = ChannelsFirst(in);
  const Sliding sliding = ReadConvolution(in, 2, channels_first);
  Expr x = in.Input(0);
  const Expr filter = in.Input(1);
  in.ExpectRank(x, 4, "input");
  in.ExpectRank(filter, 4, "filter");
  if (channels_first) x = ToChannelsLast(in, x, 4);
  if (!MayEqual(x->dim(3), filter->dim(2))) {
    return in.Reject("a filter for ", filter->dim(2), " channels does not fit ", x->dim(3));
  }
  const Dim depth = filter->dim(0) * filter->dim(1);
  const Expr y = ProductInFloat(in, x, filter, depth, [&](Value* image, Value* weights) {
    const Sizes sizes = Joined(Joined({1}, SizesOf(in, weights, 0, 2)),
                               {ProductOf(in, SizesOf(in, weights, 2, 4))});
    return in(in.Emit(ops::DepthwiseConv2D{sliding.window},
                      {PadExplicitly(in, image, sliding), ReshapeWeights(in, weights, sizes)}));
  });
  return channels_first ? ToChannelsFirst(in, y, 4) : y;
}

// The shape of a transposed convolution's result, with the channels last.
Sizes TransposedSizes(Site& in, Value* x, Value* filter, int axis_count, bool channels_first) {
  const Expr given = in.IndexInput(0);
  in.ExpectRank(given, 1, "input_sizes");
  const bool spatial_only = given->dim(0) == Dim(axis_count);
  if (!spatial_only && !MayEqual(given->dim(0), axis_count + 2)) {
    in.Reject("its input_sizes must have ", axis_count + 2, " entries");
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

// For one group. The filter is [spatial..., out, in].
Expr TransposeConvolve(Site& in, Value* x, Value* filter, Sizes sizes, const Sliding& sliding) {
  const int axis_count = sliding.axis_count();
  Window window = sliding.window;
  for (int axis = 0; axis < axis_count; ++axis) {
    filter = SpreadWithZeros(in, filter, axis, std::exchange(window.dilations[axis], 1));
  }
  sizes.back() = SizeAlong(in, filter, axis_count);
  const Ints& padding = sliding.explicit_padding;
  for (size_t axis = 0; axis < padding.size() / 2; ++axis) {
    sizes[axis + 1] = in(sizes[axis + 1].value) + (padding[2 * axis] + padding[2 * axis + 1]);
  }
  Value* shape = VectorOf(in, sizes);
  Expr y = in(axis_count == 2 ? in.Emit(ops::TransposeConv2D{window},
                                        {shape, TransposeWeights(in, filter, {2, 0, 1, 3}), x})
                              : in.Emit(ops::TransposeConv3D{window}, {shape, filter, x}));
  for (size_t axis = 0; axis < padding.size() / 2; ++axis) {
    y = StrideAxis(in, y, axis + 1, padding[2 * axis], -padding[2 * axis + 1], 1);
  }
  return y;
}

// A depthwise filter [H,W,channels,multiplier] as an ordinary one, which is zero across channels.
Expr DenseFromDepthwise(Site& in, Value* filter) {
  Ints dims;
  for (int axis = 0; axis < 4; ++axis) dims.push_back(in.KnownDim(filter, axis));
  const int64_t channels = dims[2];
  if (!WithinTableLimit(in, {Product(dims), channels})) return in(filter);
  const Expr index = Iota(in, channels);
  const Expr same = CastTo(Equal(AlongAxis(in, index, 2), AlongAxis(in, index, 1)), DType::kF32);
  return ReshapeTo(in, in(in.ExpandDims(filter, 3)) * same,
                   {dims[0], dims[1], channels, channels * dims[3]});
}

Handler AsTransposedConvolution(int axis_count, bool depthwise = false) {
  return [axis_count, depthwise](Site& in) {
    const int rank = axis_count + 2;
    const bool channels_first = ChannelsFirst(in);
    const Sliding sliding = ReadConvolution(in, axis_count, channels_first);
    Expr filter = in.Input(1);
    Expr x = in.Input(2);
    in.ExpectRank(filter, rank, "filter");
    in.ExpectRank(x, rank, "input");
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

Expr Convolve(Site& in, Value* x, Value* filter, const Sliding& sliding) {
  in.ExpectRank(x, sliding.axis_count() + 2, "input");
  in.ExpectRank(filter, sliding.axis_count() + 2, "filter");
  const Dim depth = ExactQuotient(filter->shape().element_count(), filter->dim(-1));
  return ProductInFloat(in, x, filter, depth, [&](Value* image, Value* weights) {
    return ConvolveFloats(in, PadExplicitly(in, image, sliding), weights, sliding.window);
  });
}

Expr SpreadWithZeros(Site& in, Value* x, int axis, int64_t factor) {
  if (factor == 1) return in(x);
  const int rank = in.KnownRank(x);
  const Expr spread = PadAxis(in, in.ExpandDims(x, axis + 1), axis + 1, 0, factor - 1);
  Sizes sizes = SizesOf(in, x, 0, rank);
  if (!in.ok()) return spread;
  sizes[axis] = ProductOf(in, {sizes[axis], factor});
  return StrideAxis(in, ReshapeTo(in, spread, sizes), axis, 0, 1 - factor, 1);
}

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
