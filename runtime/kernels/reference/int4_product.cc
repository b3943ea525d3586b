#include "runtime/kernels/reference/int4_product.h"

#include <algorithm>
#include <span>

#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/quantized_params.h"

namespace flatlite::reference {
namespace {

// Of the weights from `first` on with the levels, each less the zero point.
int64_t DotWithNibbles(const Tensor& weights, int64_t first, std::span<const int8_t> levels,
                       int32_t zero_point) {
  const std::byte* nibbles = weights.raw();
  int64_t sum = 0;
  for (const int8_t level : levels) sum += int64_t{level - zero_point} * NibbleAt(nibbles, first++);
  return sum;
}

// In steps of the input. Blocks are added up in the order and precision of LiteRT's own kernel.
float SumOfRow(const Tensor& weights, int64_t row, std::span<const int8_t> levels,
               int32_t zero_point) {
  const Quantization& parameters = *weights.quantization();
  const int64_t depth = weights.dim(1);
  const int64_t block = parameters.block_size;
  if (block == 0) {
    return static_cast<float>(DotWithNibbles(weights, row * depth, levels, zero_point)) *
           parameters.scale(row);
  }
  float sum = 0;
  for (int64_t start = 0; start < depth; start += block) {
    const int64_t first = row * depth + start;
    sum += static_cast<float>(DotWithNibbles(weights, first, levels.subspan(start, block), 0)) *
           parameters.scale(first / block);
  }
  return sum - static_cast<float>(zero_point) * RealRowSum(weights, row);
}

}  // namespace

float RealRowSum(const Tensor& weights, int64_t row) {
  const Quantization& parameters = *weights.quantization();
  const int64_t block = parameters.block_size;
  const std::byte* nibbles = weights.raw();
  float sum = 0;
  for (int64_t first = row * weights.dim(1); first < (row + 1) * weights.dim(1); first += block) {
    int64_t levels = 0;
    for (int64_t i = first; i < first + block; ++i) levels += NibbleAt(nibbles, i);
    sum += parameters.scale(first / block) * static_cast<float>(levels);
  }
  return sum;
}

Prepared PrepareInt4Product(const ops::FullyConnected& op, Setup& setup) {
  const Tensor* given_bias = setup.optional_input(2);
  if (given_bias != nullptr && given_bias->dtype() != DType::kF32) return NoKernel(setup);
  const int64_t depth = setup.input(1).dim(1);
  const bool asymmetric = op.asymmetric_inputs || setup.input(1).quantization()->block_size != 0;
  setup.ReserveScratch(depth);
  return Infallible([depth, asymmetric, bounds = BoundsOf(op.activation)](const Call& call) {
    const Tensor& weights = call.input(1);
    const Tensor* bias = call.optional_input(2);
    const std::span levels(reinterpret_cast<int8_t*>(call.scratch()), depth);
    auto* y = call.output().mutable_data<float>();
    for (int64_t start = 0; start < call.input(0).size(); start += depth) {
      const std::span<const float> x = call.input(0).values<float>().subspan(start, depth);
      float lo = 0;
      float hi = 0;
      for (const float number : x) {
        lo = std::min(lo, number);
        hi = std::max(hi, number);
      }
      const BlockQuantizer quantize(lo, hi, asymmetric);
      std::transform(x.begin(), x.end(), levels.begin(), quantize);
      for (int64_t row = 0; row < weights.dim(0); ++row) {
        const float sum = SumOfRow(weights, row, levels, quantize.zero_point()) * quantize.scale();
        *y++ = std::clamp(sum + (bias ? bias->data<float>()[row] : 0), bounds.lo, bounds.hi);
      }
    }
  });
}

}  // namespace flatlite::reference
