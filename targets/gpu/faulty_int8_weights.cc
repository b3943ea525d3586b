// The GPU has kernels of its own for int8 weights, which get some kinds of layer wrong.
#include <algorithm>
#include <utility>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/compose/weighted.h"
#include "graph/rounding.h"
#include "targets/equivalents.h"
#include "targets/gpu/faults.h"

namespace flatlite::gpu {
namespace {

// In int16 a layer does not reach the GPU.
bool IsPointwiseWithInt8Weights(const Node& convolution) {
  const Value& filter = *convolution.input(1);
  return filter.dtype() == DType::kI8 && filter.dim(1) == 1 && filter.dim(2) == 1 &&
         convolution.input(0)->dtype() != DType::kI16;
}

// Some output channels of a filter or a bias.
Tensor ChannelsOf(const Tensor& whole, int64_t first, int64_t count) {
  Ints dims = whole.dims();
  dims[0] = count;
  Tensor part = Tensor::Uninitialized(whole.dtype(), dims);
  std::copy_n(whole.raw() + first * (whole.byte_size() / whole.dim(0)), part.byte_size(),
              part.mutable_raw());
  const QuantizationPtr& parameters = whole.quantization();
  if (parameters == nullptr || !parameters->per_channel()) return part.WithQuantization(parameters);
  const auto scales = parameters->scales.begin() + first;
  return part.WithQuantization(PerChannel({scales, scales + count}, 0));
}

}  // namespace

void ConvolveByWidenedWeights(const Node& node, const ops::FullyConnected& op, Patch& patch) {
  const Value* stored = Int8Behind(node.input(1));
  const Tensor* weights = stored != nullptr ? stored->constant() : nullptr;
  if (weights == nullptr || weights->quantization()->axis != 0 || !ReachesGpu(node) ||
      (node.input(2) != nullptr && !IsWeight(node.input(2)))) {
    return;
  }
  const auto [outputs, depth] = std::pair(weights->dim(0), weights->dim(1));
  Value* pixels = patch.Reshape(node.input(0), Ints{1, -1, 1, depth});
  patch.SetOrigin(node.input(1)->producer()->origin());
  Value* filter =
      patch.Emit(ops::Dequantize{}, {patch.Constant(weights->Reshaped({outputs, 1, 1, depth}))});
  patch.SetOrigin(node.origin());
  Value* y = patch.Emit(ops::Conv2D{.activation = op.activation}, {pixels, filter, node.input(2)});
  patch.Replace(op.keep_dims ? WithLeadingAxesOf(patch, y, node.input(0), outputs)
                             : patch.Reshape(y, Ints{-1, outputs}));
}

// Applies the stride first, by a depthwise filter of ones, which is exact. XNNPACK takes no slice
// or pool that could do it.
void StrideAheadOfPointwise(const Node& node, const ops::Conv2D& op, Patch& patch) {
  Value* x = node.input(0);
  const int64_t channels = x->dim(-1).number_or(0);
  if (!IsPointwiseWithInt8Weights(node) || op.window.strides == Ints{1, 1} || channels == 0) return;
  Value* ones = patch.Constant(Tensor::OfInts(DType::kI8, {1, 1, 1, channels}, Ints(channels, 1))
                                   .WithQuantization(PerTensor(1, 0)));
  Tensor zeros = Tensor::Zeros(IsFloat32(x) ? DType::kF32 : DType::kI32, {channels});
  if (IsFloat32(x)) {
    ones = patch.Emit(ops::Dequantize{}, {ones});
  } else {
    zeros = zeros.WithQuantization(PerTensor(x->quantization()->scale(), 0));
  }
  Value* picked =
      patch.EmitQuantized(ops::DepthwiseConv2D{.window = {.strides = op.window.strides}},
                          {x, ones, patch.Constant(zeros)}, x->quantization());
  patch.Replace(patch.EmitQuantized(ops::Conv2D{.activation = op.activation},
                                    InputsWith(node, 0, picked), node.output()->quantization()));
}

void PointwiseByGroups(const Node& node, const ops::Conv2D& op, Patch& patch) {
  const std::optional<Weighted> layer = Weighted::Of(node);
  if (!layer || !IsPointwiseWithInt8Weights(node) || !layer->is_constant() || layer->groups() < 2)
    return;
  const QuantizationPtr& parameters = node.output()->quantization();
  const int64_t width = layer->outputs / layer->groups();
  Values parts;
  for (int64_t group = 0; group < layer->groups(); ++group) {
    Values operands{
        patch.Emit(ops::Slice{}, {layer->input(), patch.IntVector({0, 0, 0, group * layer->depth}),
                                  patch.IntVector({-1, -1, -1, layer->depth})})};
    for (const Value* whole : {layer->weights(), layer->bias()}) {
      if (whole == nullptr) continue;
      operands.push_back(patch.Constant(ChannelsOf(*whole->constant(), group * width, width)));
    }
    parts.push_back(patch.EmitQuantized(op, operands, parameters));
  }
  patch.Replace(patch.EmitQuantized(ops::Concat{3}, parts, parameters));
}

void StoreGroupedFilterInFloat(const Node& node, Patch& patch) {
  const std::optional<Weighted> layer = Weighted::Of(node);
  if (!layer || !layer->slides()) return;
  const Value* filter = Int8Behind(layer->weights());
  const bool is_plain =
      layer->kind == Weighted::kDepthwise ? layer->outputs == layer->inputs : layer->groups() == 1;
  if (filter == nullptr || is_plain) return;
  patch.Replace(
      patch.Emit(node.op(), InputsWith(node, 1, patch.Constant(RealTensor(*filter->constant())))));
}

}  // namespace flatlite::gpu
