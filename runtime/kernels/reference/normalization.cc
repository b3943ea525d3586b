// Kernels that normalize along the last axis.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>

#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/exponentials.h"
#include "runtime/kernels/reference/fixed_functions.h"
#include "runtime/kernels/reference/operators.h"
#include "runtime/kernels/reference/quantized_params.h"

namespace flatlite::reference {
namespace {

// The kernel that calls normalize(row of the operand, row of the result).
template <class T, class Result = T, class Normalize>
Kernel RowKernel(Normalize normalize) {
  return Infallible([normalize = std::move(normalize)](const Call& call) {
    const Tensor& x = call.input(0);
    const int64_t width = x.dim(-1);
    for (int64_t first = 0; first < x.size(); first += width) {
      normalize(x.values<T>().subspan(first, width), call.output().mutable_data<Result>() + first);
    }
  });
}

template <class T>
T Largest(std::span<const T> row) {
  return *std::max_element(row.begin(), row.end());
}

// These kernels dictate the parameters of their result.
absl::Status RequireResult(const Call& call, float scale, int32_t signed_zero_point) {
  const Tensor& y = call.output();
  const int32_t zero_point = signed_zero_point + (y.dtype() == DType::kU8 ? 128 : 0);
  if (std::abs(y.quantization()->scale() - scale) <= scale / 1000 && ZeroPointOf(y) == zero_point) {
    return absl::OkStatus();
  }
  return Unsupported("its result must have scale ", scale, " and zero point ", zero_point);
}

OutputStage ResultStage(const Call& call) {
  return MakeOutputStage(call.output().dtype(), *call.output().quantization());
}

template <class T, class Result = T>
Kernel NarrowSoftmax(const Exponentials& exps, OutputStage output) {
  return RowKernel<T, Result>([=](std::span<const T> row, Result* y) {
    const T largest = Largest(row);
    Multiplier share = ShareMultiplier(exps.Sum(row, largest));
    share.shift += 8 * (sizeof(Result) - 1);
    for (const T level : row)
      *y++ = static_cast<Result>(output(Rescale(exps[largest - level], share)));
  });
}

Kernel WideSoftmax(float scale) {
  // Exponents from -10 to 0, and sums from 1 to 2, each span the levels of int16.
  static const InterpolatedTable kExp(std::function([](double x) { return std::exp(x); }),
                                      10.0 / UINT16_MAX, INT16_MAX, 2.0 / UINT16_MAX);
  static const InterpolatedTable kReciprocal(std::function([](double x) { return 1 / (1 + x); }),
                                             1.0 / UINT16_MAX, INT16_MIN, 2.0 / UINT16_MAX);
  const Multiplier multiplier = QuantizeMultiplier(scale / (10.0 / UINT16_MAX));
  return RowKernel<int16_t>([multiplier](std::span<const int16_t> row, int16_t* y) {
    const int16_t largest = Largest(row);
    int64_t sum = 0;
    for (size_t i = 0; i < row.size(); ++i) {
      y[i] = static_cast<int16_t>(kExp(int64_t{Rescale(row[i] - largest, multiplier)} + INT16_MAX));
      sum += y[i];
    }
    const int bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(sum)));
    const int64_t leading = ((sum << (62 - bits)) + (int64_t{1} << 44)) >> 45;
    const int64_t reciprocal = kReciprocal(leading - (3 << 15));
    for (int16_t& level : std::span(y, row.size())) {
      const int64_t share = (level * reciprocal + (int64_t{1} << (bits - 2))) >> (bits - 1);
      level = static_cast<int16_t>(std::clamp<int64_t>(share, 0, INT16_MAX));
    }
  });
}

template <class T>
Kernel NarrowLogSoftmax(const Exponentials& exps, OutputStage output) {
  const Multiplier to_levels = QuantizeMultiplier(std::ldexp(1.0, 31 - exps.multiplier().shift) /
                                                  exps.multiplier().fraction);
  return RowKernel<T>([=](std::span<const T> row, T* y) {
    const T largest = Largest(row);
    const int32_t log_sum =
        LogOfSum(static_cast<int32_t>(std::min<int64_t>(exps.Sum(row, largest), INT32_MAX)));
    // From this far below on, the difference of the logarithms would not fit Q5.
    const int32_t room = Rescale(std::max(log_sum, 0) + INT32_MIN, to_levels);
    for (const T level : row) {
      const int32_t below = largest - level;
      const int64_t difference = int64_t{exps.Exponent(below)} - log_sum;
      const bool fits = below <= exps.reach() && -below > room;
      *y++ = static_cast<T>(fits ? output(RoundingShiftRight(static_cast<int32_t>(difference), 22))
                                 : output.lo);
    }
  });
}

template <class T>
Kernel NarrowL2Normalize(int32_t zero_point, OutputStage output) {
  return RowKernel<T>([=](std::span<const T> row, T* y) {
    int64_t squares = 0;
    for (const T level : row) squares += (level - zero_point) * (level - zero_point);
    Multiplier inverse = InverseSqrt(static_cast<int32_t>(std::min<int64_t>(squares, INT32_MAX)));
    // LiteRT multiplies by 128 before the product for uint8, and after it for int8.
    const int32_t factor = std::is_signed_v<T> ? 1 : 128;
    if (std::is_signed_v<T>) inverse.shift += 7;
    for (const T level : row) {
      *y++ = static_cast<T>(output(Rescale((level - zero_point) * factor, inverse)));
    }
  });
}

bool IsNarrow(const Call& call) {
  return AllPerTensor(call, 1) && call.output().dtype() != DType::kI16;
}

}  // namespace

Prepared Prepare(const ops::Softmax& op, Setup& setup) {
  const Tensor& x = setup.input(0);
  if (x.dtype() == DType::kF32) {
    return RowKernel<float>([beta = op.beta](std::span<const float> row, float* y) {
      const float largest = Largest(row);
      double sum = 0;
      for (size_t i = 0; i < row.size(); ++i) {
        sum += y[i] = static_cast<float>(std::exp(double{(row[i] - largest) * beta}));
      }
      for (size_t i = 0; i < row.size(); ++i) y[i] /= static_cast<float>(sum);
    });
  }
  if (!AllPerTensor(setup, 1)) return NoKernel(setup);
  if (!(op.beta > 0)) return Unsupported("a quantized softmax needs a beta above 0");
  const float scale = x.quantization()->scale();
  if (x.dtype() == DType::kI16) {
    FL_RETURN_IF_ERROR(RequireResult(setup, 1.0F / 32768, 0));
    return WideSoftmax(scale * op.beta);
  }
  FL_RETURN_IF_ERROR(RequireResult(setup, 1.0F / 256, INT8_MIN));
  const auto kernel = x.dtype() == DType::kI8 ? NarrowSoftmax<int8_t> : NarrowSoftmax<uint8_t>;
  return kernel(Exponentials(double{scale} * op.beta), ResultStage(setup));
}

Prepared Prepare(const ops::SoftmaxToInt16& op, Setup& setup) {
  const Tensor& x = setup.input(0);
  if (!IsPerTensor(x) || x.dtype() == DType::kI16 || !IsPerTensor(setup.output())) {
    return NoKernel(setup);
  }
  if (!(op.beta > 0)) return Unsupported("a quantized softmax needs a beta above 0");
  FL_RETURN_IF_ERROR(RequireResult(setup, 1.0F / 65536, INT16_MIN));
  const auto kernel =
      x.dtype() == DType::kI8 ? NarrowSoftmax<int8_t, int16_t> : NarrowSoftmax<uint8_t, int16_t>;
  return kernel(Exponentials(double{x.quantization()->scale()} * op.beta), ResultStage(setup));
}

Prepared Prepare(const ops::LogSoftmax&, Setup& setup) {
  const Tensor& x = setup.input(0);
  if (x.dtype() == DType::kF32) {
    return RowKernel<float>([](std::span<const float> row, float* y) {
      const float largest = Largest(row);
      double sum = 0;
      for (const float element : row)
        sum += static_cast<float>(std::exp(double{element - largest}));
      const auto log_sum = static_cast<float>(std::log(sum));
      for (const float element : row) *y++ = element - largest - log_sum;
    });
  }
  if (!IsNarrow(setup)) return NoKernel(setup);
  FL_RETURN_IF_ERROR(RequireResult(setup, 1.0F / 16, INT8_MAX));
  const auto kernel =
      x.dtype() == DType::kI8 ? NarrowLogSoftmax<int8_t> : NarrowLogSoftmax<uint8_t>;
  return kernel(Exponentials(x.quantization()->scale()), ResultStage(setup));
}

Prepared Prepare(const ops::L2Normalize&, Setup& setup) {
  const Tensor& x = setup.input(0);
  if (x.dtype() == DType::kF32) {
    return RowKernel<float>([](std::span<const float> row, float* y) {
      double squares = 0;
      for (const float element : row) squares += element * element;
      const float norm = std::max(static_cast<float>(std::sqrt(squares)), 1e-6F);
      for (const float element : row) *y++ = element / norm;
    });
  }
  if (!IsNarrow(setup)) return NoKernel(setup);
  FL_RETURN_IF_ERROR(RequireResult(setup, 1.0F / 128, 0));
  const auto kernel =
      x.dtype() == DType::kI8 ? NarrowL2Normalize<int8_t> : NarrowL2Normalize<uint8_t>;
  return kernel(ZeroPointOf(x), ResultStage(setup));
}

Prepared Prepare(const ops::LocalResponseNorm& op, Setup& setup) {
  if (setup.input(0).dtype() != DType::kF32) return NoKernel(setup);
  return RowKernel<float>([op](std::span<const float> row, float* y) {
    const auto width = static_cast<int64_t>(row.size());
    for (int64_t channel = 0; channel < width; ++channel) {
      float squares = 0;
      const int64_t end = std::min(channel + op.radius + 1, width);
      for (int64_t i = std::max<int64_t>(channel - op.radius, 0); i < end; ++i) {
        squares += row[i] * row[i];
      }
      const double base = op.bias + op.alpha * squares;
      y[channel] = row[channel] * static_cast<float>(std::pow(base, double{-op.beta}));
    }
  });
}

}  // namespace flatlite::reference
