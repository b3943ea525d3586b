// The constants of quantized kernels, derived from scales in the very precision that LiteRT uses.
// Every quantization here must be one that PrepareReferenceKernel accepts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "graph/ops/activation.h"
#include "graph/type.h"
#include "runtime/kernels/reference/fixed_point.h"

namespace flatlite {

// How a rescaled value becomes an element of the result.
struct OutputStage {
  int32_t zero_point = 0;
  int32_t lo = 0;
  int32_t hi = 0;

  int32_t operator()(int32_t rescaled) const {
    return std::clamp(rescaled, lo - zero_point, hi - zero_point) + zero_point;
  }
};

// For a result of int8, uint8 or int16, clamped to the real `bounds`.
OutputStage MakeOutputStage(DType dtype, const Quantization& result, Bounds bounds = {});

// input scale * weight scale / result scale, for each of `channels` output channels.
// For the three kinds of convolution:
std::vector<Multiplier> ConvolutionMultipliers(const Quantization& input,
                                               const Quantization& weights,
                                               const Quantization& result, int64_t channels);
// For fully connected and batched products, which round a per-tensor product of scales to float32:
std::vector<Multiplier> MatrixMultipliers(const Quantization& input, const Quantization& weights,
                                          const Quantization& result, int64_t channels);

// Sums and differences bring both operands to one fine scale first.
struct AddParams {
  int32_t a_zero_point = 0;
  int32_t b_zero_point = 0;
  int left_shift = 0;
  Multiplier a_multiplier;  // These two are at most one half.
  Multiplier b_multiplier;
  Multiplier result_multiplier;
  OutputStage output;

  int32_t ScaleA(int32_t a) const {
    return Rescale((a - a_zero_point) * (1 << left_shift), a_multiplier);
  }
  int32_t ScaleB(int32_t b) const {
    return Rescale((b - b_zero_point) * (1 << left_shift), b_multiplier);
  }
  int32_t Add(int32_t a, int32_t b) const {
    return output(Rescale(ScaleA(a) + ScaleB(b), result_multiplier));
  }
  int32_t Sub(int32_t a, int32_t b) const {
    return output(Rescale(ScaleA(a) - ScaleB(b), result_multiplier));
  }
  int32_t SquaredDifference(int32_t a, int32_t b) const {
    const int64_t difference = ScaleA(a) - ScaleB(b);
    const auto square = static_cast<int32_t>(std::min<int64_t>(difference * difference, INT32_MAX));
    return output(Rescale(square, result_multiplier));
  }
};

AddParams MakeAddParams(DType dtype, const Quantization& a, const Quantization& b,
                        const Quantization& result, Activation activation);
AddParams MakeSquaredDifferenceParams(DType dtype, const Quantization& a, const Quantization& b,
                                      const Quantization& result);

struct MulParams {
  int32_t a_zero_point = 0;
  int32_t b_zero_point = 0;
  Multiplier multiplier;
  OutputStage output;

  int32_t Mul(int32_t a, int32_t b) const {
    const auto product = static_cast<int32_t>(int64_t{a - a_zero_point} * (b - b_zero_point));
    return output(Rescale(product, multiplier));
  }
};

MulParams MakeMulParams(DType dtype, const Quantization& a, const Quantization& b,
                        const Quantization& result, Activation activation);

// Takes the sum of `count` elements, less their zero points, to their mean at the result's scale.
Multiplier MeanMultiplier(const Quantization& input, const Quantization& result, int64_t count);

// How a hybrid kernel quantizes a block of its float input: a row of a matrix, or a whole image.
class BlockQuantizer {
 public:
  // For elements from `lo` to `hi`, a range that holds zero.
  BlockQuantizer(float lo, float hi, bool asymmetric);

  float scale() const { return scale_; }
  float inverse_scale() const { return inverse_scale_; }
  int32_t zero_point() const { return zero_point_; }
  int8_t operator()(float real) const;

 private:
  float scale_;
  float inverse_scale_;
  int32_t zero_point_;
};

}  // namespace flatlite
