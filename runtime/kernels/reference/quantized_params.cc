#include "runtime/kernels/reference/quantized_params.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/kernels/reference/elements.h"

namespace flatlite {

OutputStage MakeOutputStage(DType dtype, const Quantization& result, Bounds bounds) {
  const double lowest = dtype == DType::kU8 ? 0 : dtype == DType::kI8 ? INT8_MIN : INT16_MIN;
  const double highest = lowest + (dtype == DType::kI16 ? UINT16_MAX : UINT8_MAX);
  const auto zero_point = static_cast<int32_t>(result.zero_point());
  const auto level = [&](float real) {
    const double steps = std::round(real / result.scale());
    return static_cast<int32_t>(std::fmin(std::fmax(steps + zero_point, lowest), highest));
  };
  const int32_t hi = level(bounds.hi);
  return {zero_point, std::min(level(bounds.lo), hi), hi};
}

std::vector<Multiplier> ConvolutionMultipliers(const Quantization& input,
                                               const Quantization& weights,
                                               const Quantization& result, int64_t channels) {
  std::vector<Multiplier> multipliers(channels);
  for (int64_t channel = 0; channel < channels; ++channel) {
    multipliers[channel] =
        QuantizeMultiplier(double{input.scale()} * weights.scale(channel) / result.scale());
  }
  return multipliers;
}

std::vector<Multiplier> MatrixMultipliers(const Quantization& input, const Quantization& weights,
                                          const Quantization& result, int64_t channels) {
  if (weights.per_channel()) return ConvolutionMultipliers(input, weights, result, channels);
  const double product = input.scale() * weights.scale();
  std::vector<Multiplier> multipliers(channels, QuantizeMultiplier(product / result.scale()));
  return multipliers;
}

AddParams MakeAddParams(DType dtype, const Quantization& a, const Quantization& b,
                        const Quantization& result, Activation activation) {
  const int left_shift = dtype == DType::kI16 ? 15 : 20;
  const double common_scale = 2.0 * std::max(a.scale(), b.scale());
  return {.a_zero_point = static_cast<int32_t>(a.zero_point()),
          .b_zero_point = static_cast<int32_t>(b.zero_point()),
          .left_shift = left_shift,
          .a_multiplier = QuantizeMultiplier(a.scale() / common_scale),
          .b_multiplier = QuantizeMultiplier(b.scale() / common_scale),
          .result_multiplier =
              QuantizeMultiplier(common_scale / std::ldexp(double{result.scale()}, left_shift)),
          .output = MakeOutputStage(dtype, result, BoundsOf(activation))};
}

AddParams MakeSquaredDifferenceParams(DType dtype, const Quantization& a, const Quantization& b,
                                      const Quantization& result) {
  AddParams params = MakeAddParams(dtype, a, b, result, Activation::kNone);
  params.left_shift = dtype == DType::kI16 ? 0 : 7;
  const double common_scale = 2.0 * std::max(a.scale(), b.scale());
  params.result_multiplier = QuantizeMultiplier(
      common_scale * common_scale / std::ldexp(double{result.scale()}, 2 * params.left_shift));
  return params;
}

MulParams MakeMulParams(DType dtype, const Quantization& a, const Quantization& b,
                        const Quantization& result, Activation activation) {
  return {.a_zero_point = static_cast<int32_t>(a.zero_point()),
          .b_zero_point = static_cast<int32_t>(b.zero_point()),
          .multiplier = QuantizeMultiplier(a.scale() * b.scale() / result.scale()),
          .output = MakeOutputStage(dtype, result, BoundsOf(activation))};
}

Multiplier MeanMultiplier(const Quantization& input, const Quantization& result, int64_t count) {
  const Multiplier ratio = QuantizeMultiplier(double{input.scale()} / result.scale());
  if (count < 1) return ratio;
  const int log_count = static_cast<int>(std::bit_width(static_cast<uint64_t>(count))) - 1;
  const int shift = std::min({log_count, 32, 31 + ratio.shift});
  return {static_cast<int32_t>((int64_t{ratio.fraction} << shift) / count), ratio.shift - shift};
}

BlockQuantizer::BlockQuantizer(float lo, float hi, bool asymmetric) {
  const double scale = asymmetric ? (double{hi} - lo) / 255 : std::max(hi, -lo) / 127.0;
  scale_ = scale > 0 ? static_cast<float>(scale) : 1;
  inverse_scale_ = asymmetric || scale == 0 ? 1 / scale_ : 127 / std::max(hi, -lo);
  zero_point_ =
      asymmetric ? reference::SaturatingCast<int8_t>(std::round(INT8_MIN - lo / scale)) : 0;
}

int8_t BlockQuantizer::operator()(float real) const {
  const float level = static_cast<float>(zero_point_) + real * inverse_scale_;
  return reference::SaturatingCast<int8_t>(std::round(level));
}

}  // namespace flatlite
