// The geometry of convolutions. One of two dimensions is one of three with a depth of one.
#include <array>
#include <cstdint>

#include "graph/ops/filter_axis.h"
#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/operators.h"
#include "runtime/kernels/reference/weighted_sums.h"

namespace flatlite::reference {
namespace {

struct ConvolutionGeometry {
  int64_t batches = 0;
  int64_t input_channels = 0;
  int64_t tap_stride = 0;  // In the filter.
  std::array<FilterAxis, 3> axes;

  void AddWindow(WeightedSums& sums, int64_t z, int64_t y, int64_t x) const {
    axes[0].ForEachTap(z, [&](int64_t tap_z, int64_t input_z) {
      axes[1].ForEachTap(y, [&](int64_t tap_y, int64_t input_y) {
        const int64_t row = (input_z * axes[1].input + input_y) * axes[2].input;
        const int64_t tap_row = (tap_z * axes[1].taps + tap_y) * axes[2].taps;
        axes[2].ForEachTap(x, [&](int64_t tap_x, int64_t input_x) {
          sums.Add((row + input_x) * input_channels, (tap_row + tap_x) * tap_stride);
        });
      });
    });
  }

  void operator()(WeightedSums& sums) const {
    const int64_t image = axes[0].input * axes[1].input * axes[2].input * input_channels;
    const bool has_products = image > 0;
    for (int64_t batch = 0; batch < batches; ++batch) {
      sums.SelectBlock(batch * image);
      for (int64_t z = 0; z < axes[0].output; ++z) {
        for (int64_t y = 0; y < axes[1].output; ++y) {
          for (int64_t x = 0; x < axes[2].output; ++x) {
            if (has_products) AddWindow(sums, z, y, x);
            sums.Emit();
          }
        }
      }
    }
  }
};

// Of filters, by the order of their axes: T stands for the taps, and I and O for the channels.
enum class FilterLayout : uint8_t { kOTI, kDepthwise, kTIO, kTOI };

template <class Convolution>
WeightedLayer LayerOf(const Convolution& op, bool transposed) {
  return {.input = transposed ? 2 : 0, .bias = transposed ? 3 : 2, .activation = op.activation};
}

Prepared PrepareConvolution(WeightedLayer layer, const Window& window, FilterLayout layout,
                            Setup& setup) {
  const bool transposed = layer.input != 0;
  const Tensor& x = setup.input(layer.input);
  const Tensor& filter = setup.input(layer.weights);
  const Tensor& y = setup.output();
  const int spatial = x.rank() - 2;
  const int first_tap_axis = spatial == 2 ? 1 : 0;
  const int64_t inputs = x.dim(-1);
  const int64_t outputs = y.dim(-1);

  ConvolutionGeometry geometry{.batches = x.dim(0), .input_channels = inputs};
  for (int i = 0; i < spatial; ++i) {
    const int64_t taps = filter.dim(first_tap_axis + i);
    const WindowExtent extent = SlideWindow(window, i, (transposed ? y : x).dim(i + 1), taps);
    geometry.axes[3 - spatial + i] = {x.dim(i + 1),      y.dim(i + 1),        taps,
                                      window.strides[i], window.dilations[i], extent.pad_before,
                                      transposed};
  }

  Mixing& mixing = layer.mixing;
  mixing = {.depth = inputs, .channels = outputs};
  geometry.tap_stride = CountOf(filter, first_tap_axis + spatial, filter.rank());
  switch (layout) {
    case FilterLayout::kOTI:
      mixing.depth = filter.dim(3);
      mixing.groups = inputs / mixing.depth;
      mixing.weight_channel_stride = CountOf(filter, 1, 4);
      break;
    case FilterLayout::kDepthwise:
      mixing.depth = 1;
      mixing.groups = inputs;
      layer.channel_axis = 3;
      break;
    case FilterLayout::kTIO:
      mixing.weight_depth_stride = outputs;
      layer.channel_axis = 4;
      break;
    case FilterLayout::kTOI:
      mixing.weight_channel_stride = inputs;
      layer.channel_axis = 3;
      break;
  }
  mixing.channels = outputs / mixing.groups;
  layer.block = CountOf(x, 1, x.rank());
  return PrepareWeighted(layer, setup, geometry);
}

}  // namespace

Prepared Prepare(const ops::Conv2D& op, Setup& setup) {
  WeightedLayer layer = LayerOf(op, false);
  layer.asymmetric_block = !IsPerTensor(setup.input(1));
  return PrepareConvolution(layer, op.window, FilterLayout::kOTI, setup);
}

Prepared Prepare(const ops::DepthwiseConv2D& op, Setup& setup) {
  return PrepareConvolution(LayerOf(op, false), op.window, FilterLayout::kDepthwise, setup);
}

Prepared Prepare(const ops::TransposeConv2D& op, Setup& setup) {
  return PrepareConvolution(LayerOf(op, true), op.window, FilterLayout::kOTI, setup);
}

Prepared Prepare(const ops::Conv3D& op, Setup& setup) {
  return PrepareConvolution(LayerOf(op, false), op.window, FilterLayout::kTIO, setup);
}

Prepared Prepare(const ops::TransposeConv3D& op, Setup& setup) {
  return PrepareConvolution(LayerOf(op, true), op.window, FilterLayout::kTOI, setup);
}

}  // namespace flatlite::reference
