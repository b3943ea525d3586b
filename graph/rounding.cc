#include "graph/rounding.h"

#include <cmath>
#include <cstring>

namespace flatlite {
namespace {

// How many elements in a row share one channel's parameters.
int64_t ChannelRun(const Tensor& tensor, const QuantizationPtr& parameters) {
  if (parameters == nullptr || !parameters->per_channel()) return tensor.size();
  if (parameters->block_size != 0) return parameters->block_size;
  return Product(std::span(tensor.dims()).subspan(parameters->axis + 1));
}

template <class T>
void Round(const Tensor& real, const QuantizationPtr& parameters, Tensor& rounded) {
  const Levels levels = LevelsOf(rounded.dtype());
  const int64_t run = ChannelRun(real, parameters);
  const float* from = real.data<float>();
  T* to = rounded.mutable_data<T>();
  for (int64_t start = 0; start < real.size(); start += run) {
    const int64_t channel = start / run % parameters->scales.size();
    const float scale = parameters->scale(channel);
    const int zero = parameters->zero_point(channel);
    const float lowest = levels.lowest - zero;
    const float highest = levels.highest - zero;
#pragma omp simd
    for (int64_t i = start; i < start + run; ++i) {
      float steps = from[i] / scale;
      steps = steps > lowest ? steps : lowest;
      steps = steps < highest ? steps : highest;
      to[i] = static_cast<T>(static_cast<int>(steps + std::copysign(0.5F, steps)) + zero);
    }
  }
}

template <class T>
void Widen(const Tensor& tensor, Tensor& real) {
  const QuantizationPtr& parameters = tensor.quantization();
  const int64_t run = ChannelRun(tensor, parameters);
  const T* from = tensor.data<T>();
  float* to = real.mutable_data<float>();
  for (int64_t start = 0; start < tensor.size(); start += run) {
    const int64_t channel = start / run % parameters->scales.size();
    const float scale = parameters->scale(channel);
    const float zero = parameters->zero_point(channel);
#pragma omp simd
    for (int64_t i = start; i < start + run; ++i) {
      to[i] = (static_cast<float>(from[i]) - zero) * scale;
    }
  }
}

// A tensor that was always zero may not be on other data, so it gets an ordinary range.
float UsableScale(float width, float steps) {
  return std::max((width > 0 ? width : 1) / steps, kSmallestScale);
}

}  // namespace

Levels LevelsOf(DType dtype) {
  if (dtype == DType::kI16) return {INT16_MIN, INT16_MAX};
  return dtype == DType::kU8 ? Levels{0, UINT8_MAX} : Levels{INT8_MIN, INT8_MAX};
}

Range RangeOf(std::span<const float> numbers) {
  constexpr size_t kLanes = 16;
  float lo[kLanes];
  float hi[kLanes];
  std::fill_n(lo, kLanes, kInfinity);
  std::fill_n(hi, kLanes, -kInfinity);
  for (size_t start = 0; start < numbers.size(); start += kLanes) {
    const size_t count = std::min(kLanes, numbers.size() - start);
    const float* block = numbers.data() + start;
#pragma omp simd
    for (size_t i = 0; i < count; ++i) {
      lo[i] = block[i] < lo[i] ? block[i] : lo[i];
      hi[i] = block[i] > hi[i] ? block[i] : hi[i];
    }
  }
  return {*std::min_element(lo, lo + kLanes), *std::max_element(hi, hi + kLanes)};
}

Range RangeOf(const Tensor& tensor) { return RangeOf(tensor.Materialized().values<float>()); }

Range RangeOf(const Quantization& parameters, DType dtype) {
  const Levels levels = LevelsOf(dtype);
  return {parameters.scale() * static_cast<float>(levels.lowest - parameters.zero_point()),
          parameters.scale() * static_cast<float>(levels.highest - parameters.zero_point())};
}

QuantizationPtr ParametersFor(Range range, DType dtype) {
  if (dtype == DType::kI16) return SymmetricParametersFor(range, dtype);
  range = range.WithZero().Within({-kLargestMagnitude, kLargestMagnitude});
  const Levels levels = LevelsOf(dtype);
  const float scale = UsableScale(range.width(), levels.highest - levels.lowest);
  const int64_t zero = levels.lowest + std::llround(-range.lo / scale);
  return PerTensor(scale, std::min(zero, levels.highest));
}

QuantizationPtr SymmetricParametersFor(Range range, DType dtype) {
  const float magnitude = std::min(range.WithZero().magnitude(), kLargestMagnitude);
  return PerTensor(UsableScale(magnitude, LevelsOf(dtype).highest), 0);
}

Tensor QuantizeTensor(const Tensor& real, DType dtype, const QuantizationPtr& parameters) {
  Tensor rounded = Tensor::Uninitialized(dtype, real.dims());
  const Tensor source = real.Materialized();
  switch (dtype) {
    case DType::kI16: Round<int16_t>(source, parameters, rounded); break;
    case DType::kU8: Round<uint8_t>(source, parameters, rounded); break;
    default: Round<int8_t>(source, parameters, rounded);
  }
  return rounded.WithQuantization(parameters);
}

Tensor RealTensor(const Tensor& tensor) {
  if (tensor.dtype() == DType::kF32) return tensor;
  Tensor real = Tensor::Uninitialized(DType::kF32, tensor.dims());
  const bool quantized = tensor.quantization() != nullptr;
  if (quantized && tensor.dtype() == DType::kI8) {
    Widen<int8_t>(tensor, real);
  } else if (quantized && tensor.dtype() == DType::kI4) {
    Tensor bytes = Tensor::Uninitialized(DType::kI8, tensor.dims());
    const std::byte* nibbles = tensor.raw();
    auto* levels = bytes.mutable_data<int8_t>();
    for (int64_t i = 0; i < tensor.size(); ++i)
      levels[i] = static_cast<int8_t>(NibbleAt(nibbles, i));
    Widen<int8_t>(bytes.WithQuantization(tensor.quantization()), real);
  } else if (quantized && tensor.dtype() == DType::kU8) {
    Widen<uint8_t>(tensor, real);
  } else if (quantized && tensor.dtype() == DType::kI16) {
    Widen<int16_t>(tensor, real);
  } else if (quantized && tensor.dtype() == DType::kI32) {
    Widen<int32_t>(tensor, real);
  } else {
    float* to = real.mutable_data<float>();
    for (int64_t i = 0; i < tensor.size(); ++i) to[i] = static_cast<float>(tensor.NumberAt(i));
  }
  return real;
}

}  // namespace flatlite
