#include "graph/compose/convolution.h"

#include <utility>

#include "graph/compose/axes.h"
#include "graph/compose/requirements.h"
#include "graph/ops/neural.h"

namespace flatlite {
namespace {

Expr ConvolveVolume(Builder& builder, Value* x, Value* filter, const Window& window) {
  const int groups = GroupCount(builder, x->dim(4), filter->dim(3));
  if (!WithinStepLimit(builder, groups)) return Expr(builder, x);
  const Values inputs = SplitEvenly(builder, x, 4, groups);
  const Values filters = SplitEvenly(builder, filter, 4, groups);
  Values outputs;
  for (int i = 0; i < groups; ++i) {
    outputs.push_back(builder.Emit(ops::Conv3D{window}, {inputs[i], filters[i]}));
  }
  return Expr(builder, builder.Concat(outputs, 4));
}

Expr ConvolveFloats(Builder& builder, Value* x, Value* filter, const Window& window) {
  if (window.strides.size() == 3) return ConvolveVolume(builder, x, filter, window);
  if (window.strides.size() == 2) {
    if (filter->dim(2) == Dim(1) && x->dim(3).number_or(0) > 1) {  // A group for each channel.
      return Expr(builder, builder.Emit(ops::DepthwiseConv2D{window},
                                        {x, TransposeWeights(builder, filter, {2, 0, 1, 3})}));
    }
    return Expr(builder, builder.Emit(ops::Conv2D{window},
                                      {x, TransposeWeights(builder, filter, {3, 0, 1, 2})}));
  }
  const Window flat{window.padding, {1, window.strides[0]}, {1, window.dilations[0]}};
  const Expr row = ReshapeWeights(builder, filter, Joined({1}, SizesOf(builder, filter, 0, 3)));
  const Expr y = ConvolveFloats(builder, builder.ExpandDims(x, 1), row, flat);
  return Expr(builder, builder.Squeeze(y, {1}));
}

}  // namespace

Expr Convolve(Builder& builder, Value* x, Value* filter, const Sliding& sliding, IntegerSums sums) {
  ExpectRank(builder, x, sliding.axis_count() + 2, "input");
  ExpectRank(builder, filter, sliding.axis_count() + 2, "filter");
  const Dim depth = ExactQuotient(filter->shape().element_count(), filter->dim(-1));
  return ProductInFloat(builder, x, filter, depth, sums, [&](Value* image, Value* weights) {
    return ConvolveFloats(builder, PadExplicitly(builder, image, sliding), weights, sliding.window);
  });
}

Expr TransposeConvolve(Builder& builder, Value* x, Value* filter, Sizes sizes,
                       const Sliding& sliding) {
  const int axis_count = sliding.axis_count();
  Window window = sliding.window;
  for (int axis = 0; axis < axis_count; ++axis) {
    filter = SpreadApart(builder, filter, axis, std::exchange(window.dilations[axis], 1));
  }
  sizes.back() = SizeAlong(builder, filter, axis_count);
  const Ints& padding = sliding.explicit_padding;
  for (size_t axis = 0; axis < padding.size() / 2; ++axis) {
    sizes[axis + 1] =
        Expr(builder, sizes[axis + 1].value) + (padding[2 * axis] + padding[2 * axis + 1]);
  }
  Value* shape = VectorOf(builder, sizes);
  Expr y =
      Expr(builder, axis_count == 2
                        ? builder.Emit(ops::TransposeConv2D{window},
                                       {shape, TransposeWeights(builder, filter, {2, 0, 1, 3}), x})
                        : builder.Emit(ops::TransposeConv3D{window}, {shape, filter, x}));
  for (size_t axis = 0; axis < padding.size() / 2; ++axis) {
    y = StrideAxis(builder, y, axis + 1, padding[2 * axis], -padding[2 * axis + 1], 1);
  }
  return y;
}

int GroupCount(Builder& builder, Dim channels, Dim channels_per_group) {
  if (!channels.is_number() || channels_per_group.number_or(0) < 1) return 1;
  if (channels.number() < 1 || channels.number() % channels_per_group.number() != 0) {
    Reject(builder, "a filter for ", channels_per_group, " channels does not fit ", channels);
    return 1;
  }
  return static_cast<int>(channels.number() / channels_per_group.number());
}

Expr SpreadApart(Builder& builder, Value* x, int axis, int64_t factor, Value* value) {
  if (factor == 1) return Expr(builder, x);
  const int rank = KnownRank(builder, x);
  const Expr spread =
      PadAxis(builder, builder.ExpandDims(x, axis + 1), axis + 1, 0, factor - 1, value);
  Sizes sizes = SizesOf(builder, x, 0, rank);
  if (!builder.ok()) return spread;
  sizes[axis] = ProductOf(builder, {sizes[axis], factor});
  return StrideAxis(builder, ReshapeTo(builder, spread, sizes), axis, 0, 1 - factor, 1);
}

}  // namespace flatlite
