// Pooling, morphology and patches: windows without a product.
#include <algorithm>

#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/ops/window_attributes.h"
#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/sizes.h"
#include "graph/compose/windows.h"
#include "graph/ops/neural.h"

namespace flatlite::importer {
namespace {

using PoolKind = ops::Pool2D::Kind;

// A volume is pooled over its height and width and then over its depth, which is exact for an
// average too: the count of a window's elements is the product of its counts along each axis.
Expr PoolVolume(NodeImporter& in, Value* x, PoolKind kind, const Ints& size, const Window& window) {
  const Sizes outer = SizesOf(in, x, 0, 2);
  const Ints& strides = window.strides;
  Expr y = ReshapeTo(in, x, Joined({ProductOf(in, outer)}, SizesOf(in, x, 2, 5)));
  y = in(in.Emit(ops::Pool2D{kind, {size[1], size[2]}, {window.padding, {strides[1], strides[2]}}},
                 {y}));
  const Sizes inner = SizesOf(in, y, 1, 4);
  if (size[0] == 1 && strides[0] == 1) return ReshapeTo(in, y, Joined(outer, inner));
  y = ReshapeTo(in, y, Joined(outer, {ProductOf(in, {inner[0], inner[1]}), inner[2]}));
  y = in(in.Emit(ops::Pool2D{kind, {size[0], 1}, {window.padding, {strides[0], 1}}}, {y}));
  return ReshapeTo(in, y, Joined(SizesOf(in, y, 0, 2), inner));
}

Expr MaxPoolChannels(NodeImporter& in, Value* x, int64_t size) {
  const int64_t channels = KnownDim(in, x, 3);
  if (channels % size != 0) return Reject(in, "its window does not divide ", channels, " channels");
  const Expr groups = ReshapeTo(in, x, Joined(SizesOf(in, x, 0, 3), {channels / size, size}));
  return in(in.Reduce(ops::Reduce::kMax, groups, {4}));
}

Expr Pool(NodeImporter& in, PoolKind kind, int axis_count, const Ints& ksize, const Ints& strides) {
  const int rank = axis_count + 2;
  const bool channels_first = ChannelsFirst(in);
  Expr x = in.Input(0);
  ExpectRank(in, x, rank, "input");
  if (kind == PoolKind::kMax && axis_count == 2 && !channels_first && ksize == strides &&
      ksize.size() == 4 && ksize[3] > 1 && ksize == Ints{1, 1, 1, ksize[3]}) {
    return MaxPoolChannels(in, x, ksize[3]);
  }
  const Ints size = SpatialEntries(in, ksize, "ksize", axis_count, channels_first);
  const Sliding sliding = ReadSliding(in, strides, {}, axis_count, channels_first);
  if (kind != PoolKind::kMax && !sliding.explicit_padding.empty()) {
    return Reject(in, "an average takes no explicit padding");
  }
  const DType dtype = x->dtype();
  if (dtype != DType::kF32 && (kind != PoolKind::kMax || SizeOf(dtype) > 2)) {
    return Refuse(in, "cast its ", NumpyName(dtype), " input to float32");
  }
  x = CastTo(x, DType::kF32);
  if (channels_first) x = ToChannelsLast(in, x, rank);
  x = PadExplicitly(in, x, sliding, LowestLike(in, x));
  const Expr y = axis_count == 2 ? in(in.Emit(ops::Pool2D{kind, size, sliding.window}, {x}))
                                 : PoolVolume(in, x, kind, size, sliding.window);
  return CastTo(channels_first ? ToChannelsFirst(in, y, rank) : y, dtype);
}

Handler AsPool(PoolKind kind, int axis_count) {
  return [kind, axis_count](NodeImporter& in) {
    const Ints ksize = in.IntsAttr("ksize");
    return Pool(in, kind, axis_count, ksize, in.IntsAttr("strides"));
  };
}

Results ImportMaxPoolV2(NodeImporter& in) {
  const Ints ksize = in.KnownInts(1, "ksize");
  return Pool(in, PoolKind::kMax, 2, ksize, in.KnownInts(2, "strides"));
}

// For a window over an image, row by row.
Values ImageTaps(NodeImporter& in, Value* x, const Sliding& sliding, const Ints& size,
                 Value* padding) {
  if (!WithinStepLimit(in, Product(size))) return {x};
  const Expr padded = PadForWindows(in, x, sliding, size, padding);
  Values taps;
  for (Value* row : WindowTaps(in, padded, sliding.window, 0, size[0])) {
    for (Value* tap : WindowTaps(in, row, sliding.window, 1, size[1])) taps.push_back(tap);
  }
  return taps;
}

Results ImportMaxPoolWithArgmax(NodeImporter& in) {
  const Expr x = in.Input(0);
  const Ints ksize = in.IntsAttr("ksize");
  const Ints strides = in.IntsAttr("strides");
  const Expr largest = Pool(in, PoolKind::kMax, 2, ksize, strides);
  const Ints size = SpatialEntries(in, ksize, "ksize", 2, false);
  const Sliding sliding = ReadSliding(in, strides, {}, 2, false);

  // Each element's flat position is the sum of its pixel's, its channel's and its image's.
  const Sizes sizes = SizesOf(in, x, 0, 4);
  const Expr pixel_count = ProductOf(in, {sizes[1], sizes[2]});
  const Expr channels = SizeAlong(in, x, 3);
  const Expr pixels = ReshapeTo(in, Iota(in, pixel_count) * channels, {1, sizes[1], sizes[2], 1});
  const Values values = ImageTaps(in, x, sliding, size, LowestLike(in, x));
  const Values positions = ImageTaps(in, pixels, sliding, size, nullptr);
  if (!in.ok()) return x;
  Expr position = in(positions.back());
  for (size_t i = values.size(); i-- > 0;) {  // Backwards, so that the first wins a tie.
    position = Where(Equal(largest, values[i]), positions[i], position);
  }
  position = position + Iota(in, channels);
  if (in.BoolAttr("include_batch_in_index", false)) {
    position = position + AlongAxis(in, Iota(in, sizes[0]) * (pixel_count * channels), 3);
  }
  return Values{largest, CastTo(position, in.TypeAttr("Targmax", DType::kI64))};
}

Results ImportDilation2D(NodeImporter& in) {
  const Expr x = in.Input(0);
  const Expr element = in.Input(1);
  ExpectRank(in, x, 4, "input");
  ExpectRank(in, element, 3, "filter");
  const Ints strides = in.IntsAttr("strides");
  const Sliding sliding = ReadSliding(in, strides, in.IntsAttr("rates"), 2, false);
  const Ints size{KnownDim(in, element, 0), KnownDim(in, element, 1)};
  if (x->dtype() != DType::kF32) return Refuse(in, "cast its input to float32");
  const Values taps = ImageTaps(in, x, sliding, size, LowestLike(in, x));
  const Expr heights = ReshapeTo(in, element, {Product(size), SizeAlong(in, element, 2)});
  if (!in.ok()) return x;
  Expr highest = in(taps[0]) + in.IndexAxis(heights, 0, 0);
  for (size_t i = 1; i < taps.size(); ++i) {
    highest = Max(highest, in(taps[i]) + in.IndexAxis(heights, 0, i));
  }
  return highest;
}

// Patches that neither overlap nor leave gaps are only a change of order.
Expr TileIntoPatches(NodeImporter& in, Expr x, const Ints& size) {
  const int64_t rows = KnownDim(in, x, 1) / size[0];
  const int64_t columns = KnownDim(in, x, 2) / size[1];
  const int64_t line = size[1] * KnownDim(in, x, 3);
  if (rows * size[0] != x->dim(1).number()) x = in(in.SliceAxis(x, 1, 0, rows * size[0]));
  if (columns * size[1] != x->dim(2).number()) x = in(in.SliceAxis(x, 2, 0, columns * size[1]));
  const Expr batch = SizeAlong(in, x, 0);
  const Expr lines = ReshapeTo(in, x, {ProductOf(in, {batch, rows}), size[0], columns, line});
  return ReshapeTo(in, in.Transpose(lines, {0, 2, 1, 3}),
                   {batch, rows, columns, ProductOf(in, {size[0], line})});
}

Handler AsPatches(int axis_count) {
  return [axis_count](NodeImporter& in) {
    Expr x = in.Input(0);
    ExpectRank(in, x, axis_count + 2, "input");
    const Ints size = SpatialEntries(in, in.IntsAttr("ksizes"), "ksizes", axis_count, false);
    const Ints strides = in.IntsAttr("strides");
    const Sliding sliding =
        ReadSliding(in, strides, in.IntsAttr("rates", Ints{}), axis_count, false);
    x = PadForWindows(in, x, sliding, size);
    const bool is_known = x->dim(1).is_number() && x->dim(2).is_number() && x->dim(3).is_number();
    if (is_known && size == sliding.window.strides && sliding.window.dilations == Ints{1, 1}) {
      return TileIntoPatches(in, x, size);
    }
    for (int axis = axis_count - 1; axis >= 0; --axis) {
      x = in(in.Concat(WindowTaps(in, x, sliding.window, axis, size[axis]), axis_count + 1));
    }
    return x;
  };
}

}  // namespace

Operations PoolingOperations() {
  return {
      {"MaxPool", 1, AsPool(PoolKind::kMax, 2)},
      {"MaxPoolV2", 3, ImportMaxPoolV2, "Constant sizes and strides."},
      {"MaxPool3D", 1, AsPool(PoolKind::kMax, 3)},
      {"MaxPoolWithArgmax", 1, ImportMaxPoolWithArgmax},
      {"AvgPool", 1, AsPool(PoolKind::kAverage, 2)},
      {"AvgPool3D", 1, AsPool(PoolKind::kAverage, 3)},
      {"Dilation2D", 2, ImportDilation2D},
      {"ExtractImagePatches", 1, AsPatches(2)},
      {"ExtractVolumePatches", 1, AsPatches(3)},
  };
}

}  // namespace flatlite::importer
