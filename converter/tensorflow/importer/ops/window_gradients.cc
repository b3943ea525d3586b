// The gradients of filters, of pooling and of resizing.
#include <algorithm>
#include <utility>

#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/ops/window_attributes.h"
#include "converter/xla/axes.h"
#include "converter/xla/windows.h"
#include "graph/compose/axes.h"
#include "graph/compose/convolution.h"
#include "graph/compose/linear_systems.h"
#include "graph/ops/shaping.h"
#include "graph/ops/signal.h"

namespace flatlite::importer {
namespace {

Ints WithBatchAndChannels(const Ints& spatial) {
  return xla::Chained(xla::Chained({1}, spatial), {1});
}

xla::Windows WindowsOver(NodeImporter& in, const Sizes& image, const Sliding& sliding,
                         const Ints& size) {
  return {WithBatchAndChannels(size),
          WithBatchAndChannels(sliding.window.strides),
          PaddingForWindows(in, image, sliding, size),
          {},
          WithBatchAndChannels(sliding.window.dilations)};
}

Expr ImageInput(NodeImporter& in, int index, int axis_count) {
  const Expr x = in.Input(index);
  ExpectRank(in, x, axis_count + 2, "input");
  return ChannelsFirst(in) ? ToChannelsLast(in, x, axis_count + 2) : x;
}

Expr ImageResult(NodeImporter& in, Expr y, int axis_count) {
  return ChannelsFirst(in) ? ToChannelsFirst(in, y, axis_count + 2) : y;
}

// Each weight's gradient sums, over all windows, what it saw times the window's gradient.
Handler AsFilterGradient(int axis_count, bool depthwise = false) {
  return [axis_count, depthwise](NodeImporter& in) {
    const Ints filter = in.KnownInts(1, "filter_sizes");
    const Expr x = ImageInput(in, 0, axis_count);
    const Expr gradient = ImageInput(in, 2, axis_count);
    const Sliding sliding =
        ReadSliding(in, in.IntsAttr("strides"), in.IntsAttr("dilations", Ints{}), axis_count,
                    ChannelsFirst(in));
    if (filter.size() != axis_count + 2 || *std::min_element(filter.begin(), filter.end()) < 1)
      return Reject(in, "its filter_sizes must be ", axis_count + 2, " positive numbers");
    const Ints size(filter.begin(), filter.end() - 2);
    const xla::Windows windows = WindowsOver(in, SizesOf(in, x, 1, axis_count + 1), sliding, size);
    const int64_t channels =
        depthwise ? filter[axis_count] : x->dim(-1).number_or(filter[axis_count]);
    const int64_t groups = depthwise ? channels : GroupCount(in, channels, filter[axis_count]);
    if (!in.ok()) return x;
    Value* seen =
        in.Concat(xla::TapsOf(in, PadWith(in, x, windows.padding), windows), axis_count + 1);
    enum : uint8_t { kWindow, kTap, kGroup, kInput, kOutput };
    const Labelled patches{ReshapeTo(in, seen, {-1, Product(size), groups, channels / groups}),
                           {kWindow, kTap, kGroup, kInput}};
    const Labelled slopes{
        ReshapeTo(in, gradient, {-1, groups, depthwise ? filter.back() : filter.back() / groups}),
        {kWindow, kGroup, kOutput}};
    return in(in.Reshape(Contract(in, patches, slopes, {kTap, kInput, kGroup, kOutput}), filter));
  };
}

struct Pooling {
  Ints size;
  Sliding sliding;
};

Pooling ReadPooling(NodeImporter& in, int axis_count) {
  const bool has_inputs = in.input_count() == 5;
  const Ints ksize = has_inputs ? in.KnownInts(3, "ksize") : in.IntsAttr("ksize");
  const Ints strides = has_inputs ? in.KnownInts(4, "strides") : in.IntsAttr("strides");
  return {SpatialEntries(in, ksize, "ksize", axis_count, ChannelsFirst(in)),
          ReadSliding(in, strides, {}, axis_count, ChannelsFirst(in))};
}

Handler AsMaxPoolGradient(int axis_count) {
  return [axis_count](NodeImporter& in) {
    const Expr x = ImageInput(in, 0, axis_count);
    const Expr gradient = ImageInput(in, 2, axis_count);
    const Pooling pooling = ReadPooling(in, axis_count);
    const xla::Windows windows =
        WindowsOver(in, SizesOf(in, x, 1, axis_count + 1), pooling.sliding, pooling.size);
    // In three dimensions, TensorFlow's kernel gives the gradient to every element this close to
    // the maximum.
    constexpr double kTie = 1e-5;
    const Expr result = axis_count == 3
                            ? xla::ScatterToAllLargest(in, x, ImageInput(in, 1, axis_count),
                                                       gradient, kTie, windows)
                            : xla::ScatterToSelected(in, x, gradient, xla::Combiner::kMax, windows);
    return ImageResult(in, result, axis_count);
  };
}

// Each element gets its share of every window that holds it.
Handler AsAveragePoolGradient(int axis_count) {
  return [axis_count](NodeImporter& in) {
    const Expr shape = in.IndexInput(0);
    const Expr gradient = ImageInput(in, 1, axis_count);
    const Pooling pooling = ReadPooling(in, axis_count);
    Sizes image;
    for (int axis = 0; axis < axis_count; ++axis)
      image.emplace_back(in.IndexAxis(shape, 0, axis + (ChannelsFirst(in) ? 2 : 1)));
    xla::Windows windows = WindowsOver(in, image, pooling.sliding, pooling.size);
    if (!in.ok()) return gradient;
    Value* counts = in.Scalar(static_cast<double>(Product(pooling.size)));
    if (pooling.sliding.window.padding == Padding::kSame) {
      Value* ones =
          in.Emit(ops::Fill{}, {VectorOf(in, Joined(Joined({1}, image), {1})), in.Scalar(1)});
      counts = xla::ReduceWindows(in, ones, in.Scalar(0), xla::Combiner::kAdd, windows);
    }
    windows.input_dilations = std::exchange(windows.strides, {});
    for (int axis = 1; axis <= axis_count; ++axis) {
      const Expr before = xla::ExprOfSize(in, windows.padding[2 * axis]);
      const Expr spread = (SizeAlong(in, gradient, axis) - 1) * windows.input_dilations[axis] + 1;
      windows.padding[2 * axis] = windows.sizes[axis] - 1 - before;
      windows.padding[2 * axis + 1] = before + image[axis - 1] - spread;
    }
    return ImageResult(
        in, xla::ReduceWindows(in, gradient / counts, in.Scalar(0), xla::Combiner::kAdd, windows),
        axis_count);
  };
}

// Resizing an identity matrix shows each pixel's weights along one axis.
Handler AsResizeGradient(ops::Resize::Kind kind) {
  return [kind](NodeImporter& in) {
    const ops::Resize op{kind, in.BoolAttr("align_corners", false),
                         in.BoolAttr("half_pixel_centers", false)};
    Expr gradient = ImageInput(in, 0, 2);
    for (const int axis : {1, 2}) {
      const Expr from = kind == ops::Resize::kNearest
                            ? in(in.IndexAxis(in.IndexInput(1), 0, axis - 1))
                            : SizeAlong(in, in.Input(1), axis);
      const Expr to = SizeAlong(in, gradient, axis);
      const Expr identity = ReshapeTo(in, IdentityMatrix(in, from), {1, from, 1, from});
      const Expr weights =
          ReshapeTo(in, in.Emit(op, {identity, VectorOf(in, {to, 1})}), {to, from});
      constexpr int64_t kSource = 4;
      Ints labels = AxesFrom(0, 4);
      labels[axis] = kSource;
      gradient = Contract(in, {gradient, AxesFrom(0, 4)}, {weights, {axis, kSource}}, labels);
    }
    return gradient;
  };
}

}  // namespace

Operations WindowGradientOperations() {
  return {
      {"Conv2DBackpropFilter", 3, AsFilterGradient(2)},
      {"Conv3DBackpropFilterV2", 3, AsFilterGradient(3)},
      {"DepthwiseConv2dNativeBackpropFilter", 3, AsFilterGradient(2, true)},
      {"MaxPoolGrad", 3, AsMaxPoolGradient(2)},
      {"MaxPoolGradV2", 5, AsMaxPoolGradient(2), "Constant sizes and strides."},
      {"MaxPool3DGrad", 3, AsMaxPoolGradient(3)},
      {"AvgPoolGrad", 2, AsAveragePoolGradient(2)},
      {"AvgPool3DGrad", 2, AsAveragePoolGradient(3)},
      {"ResizeNearestNeighborGrad", 2, AsResizeGradient(ops::Resize::kNearest)},
      {"ResizeBilinearGrad", 2, AsResizeGradient(ops::Resize::kBilinear)},
  };
}

}  // namespace flatlite::importer
