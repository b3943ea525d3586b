// CMSIS-NN has plain kernels, kernels for the DSP extension, and kernels for Helium. Each asks for
// other scratch, and the largest counts.
#include <algorithm>

#include "graph/compose/weighted.h"
#include "graph/ops/carried.h"
#include "graph/ops/neural.h"
#include "graph/ops/opaque.h"
#include "targets/micro/kernel_memory.h"

namespace flatlite::micro {
namespace {

// Its record of a node holds the reference kernel's, and this much more at most.
constexpr uint64_t kLargerRecordBytes = 32;
constexpr uint64_t kSumBytes = sizeof(int32_t);

// Helium's four columns of patches, which are never smaller than the others' two widened ones.
uint64_t ColumnBytes(const Weighted& layer) {
  return 4 * Aligned(layer.taps() * layer.inputs * SizeOf(layer.input()->dtype()));
}

uint64_t ConvolutionBytes(const Weighted& layer) {
  const bool is_pointwise = layer.taps() == 1 && layer.window.dilations == Ints{1, 1};
  return is_pointwise && layer.input()->dtype() == DType::kI8 ? kSumBytes * layer.inputs
                                                              : ColumnBytes(layer);
}

uint64_t DepthwiseBytes(const Weighted& layer) {
  constexpr int64_t kHeliumChannels = 124;
  if (layer.input()->dtype() == DType::kI16) return 8 * layer.taps() * layer.inputs + 8;
  const uint64_t patch = layer.taps() * std::max(4 * kHeliumChannels, 2 * layer.inputs);
  // With one input channel, Helium runs a plain convolution with transposed weights.
  const uint64_t plain = layer.inputs == 1 ? ColumnBytes(layer) + layer.taps() * layer.outputs : 0;
  return std::max(layer.inputs == layer.outputs ? patch : 0, plain);
}

std::vector<uint64_t> TransposedBlocks(const Weighted& layer) {
  constexpr int64_t kMostInputsByRows = 16;
  const Ints& strides = layer.window.strides;
  if (std::max(strides[0], strides[1]) <= 2 && layer.inputs > kMostInputsByRows) {
    return {ColumnBytes(layer), static_cast<uint64_t>(layer.row_size() * layer.outputs)};
  }
  const int64_t width =
      (layer.input()->dim(2).number() - 1) * strides[1] + std::max(layer.width, strides[0]);
  return {kSumBytes * width * layer.outputs * std::max(layer.height, strides[0])};
}

}  // namespace

KernelMemory CmsisNnMemoryOf(const Node& node) {
  KernelMemory memory = KernelMemoryOf(node);
  const std::optional<Weighted> layer = Weighted::Of(node);
  const auto* pool = node.As<ops::Pool2D>();
  const bool is_product = node.op().Is<ops::BatchMatMul>();
  if (layer || pool != nullptr || is_product || node.op().Is<ops::Softmax>()) {
    memory.kept += kLargerRecordBytes;
  }
  if (node.outputs().empty() || node.output()->quantization() == nullptr) return memory;

  const uint64_t channel_sums = kSumBytes * node.output()->dim(-1).number_or(0);
  if (is_product || (pool != nullptr && pool->kind == ops::Pool2D::kAverage)) {
    memory.scratch = {channel_sums};
  }
  // It keeps the sums of each matrix's rows, and a record of each gate.
  if (MeaningOf(node).Is<ops::Lstm>()) {
    memory.kept += 2 * ops::Lstm::kGateCount * (Aligned(channel_sums) + 2 * kLargerRecordBytes);
  }
  if (const auto* svdf = MeaningOf(node).As<ops::Svdf>()) {
    memory.kept += Aligned(channel_sums * svdf->rank) + kLargerRecordBytes;
  }
  if (!layer) return memory;
  switch (layer->kind) {
    case Weighted::kDense:
      // Built for speed, it keeps these sums.
      memory.kept += Aligned(channel_sums);
      if (node.output()->rank() > 2) memory.scratch = {kSumBytes * layer->inputs};
      break;
    case Weighted::kConvolution: memory.scratch = {ConvolutionBytes(*layer)}; break;
    case Weighted::kDepthwise: memory.scratch = {DepthwiseBytes(*layer)}; break;
    case Weighted::kTransposed:
      if (node.output()->dtype() == DType::kI8) memory.scratch = TransposedBlocks(*layer);
      break;
  }
  return memory;
}

}  // namespace flatlite::micro
