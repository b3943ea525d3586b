// SVDF: in float, with weights in bytes, and in int8 with an int16 memory.
#include <algorithm>
#include <cstdint>

#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/fixed_point.h"
#include "runtime/kernels/reference/operators.h"
#include "runtime/kernels/reference/recurrent_steps.h"

namespace flatlite::reference {
namespace {

// Drops the oldest of a filter's features, and gives them all.
template <class T>
const T* RememberFeature(const Call& call, int64_t row, int64_t filter, T feature) {
  const Tensor& time = call.input(2);
  T* memory = call.output(1).mutable_data<T>() + row * time.size() + filter * time.dim(1);
  *std::copy(memory + 1, memory + time.dim(1), memory) = feature;
  return memory;
}

void RunRealSvdf(const ops::Svdf& op, const Call& call) {
  const Tensor& x = call.input(0);
  const Tensor& time = call.input(2);
  const Tensor* bias = call.optional_input(3);
  const std::span features(reinterpret_cast<float*>(call.scratch()), time.dim(0));
  auto* const levels = reinterpret_cast<int8_t*>(features.data() + features.size());
  auto* y = call.output().mutable_data<float>();
  for (int64_t row = 0; row < x.dim(0); ++row) {
    std::ranges::fill(features, 0);
    AddRowProducts(call.input(1), x.data<float>() + row * x.dim(1), op.asymmetric_inputs, levels,
                   features.data());
    for (int64_t unit = 0; unit < call.output().dim(1); ++unit) {
      float sum = 0;
      for (int64_t filter = unit * op.rank; filter < (unit + 1) * op.rank; ++filter) {
        const float* memory = RememberFeature(call, row, filter, features[filter]);
        for (int64_t i = 0; i < time.dim(1); ++i) {
          sum += RealWeightAt(time, filter * time.dim(1) + i) * memory[i];
        }
      }
      *y++ = ActivateCell(op.activation, bias ? sum + bias->data<float>()[unit] : sum);
    }
  }
}

// LiteRT insists on a ReLU here, and leaves it to the result's range.
void RunIntegerSvdf(int rank, Multiplier to_memory, Multiplier to_result, const Call& call) {
  const Tensor& x = call.input(0);
  const Tensor& time = call.input(2);
  const Tensor* bias = call.optional_input(3);
  auto* y = call.output().mutable_data<int8_t>();
  for (int64_t row = 0; row < x.dim(0); ++row) {
    for (int64_t unit = 0; unit < call.output().dim(1); ++unit) {
      uint32_t sum = bias ? bias->data<int32_t>()[unit] : 0;
      for (int64_t filter = unit * rank; filter < (unit + 1) * rank; ++filter) {
        const int32_t feature =
            LevelDot(call.input(1), filter, x.data<int8_t>() + row * x.dim(1), ZeroPointOf(x));
        const int16_t* memory = RememberFeature(
            call, row, filter, SaturatingCast<int16_t>(Rescale(feature, to_memory)));
        const int16_t* factors = time.data<int16_t>() + filter * time.dim(1);
        for (int64_t i = 0; i < time.dim(1); ++i) sum += factors[i] * memory[i];
      }
      *y++ = SaturatingCast<int8_t>(1.0 * Rescale(static_cast<int32_t>(sum), to_result) +
                                    ZeroPointOf(call.output()));
    }
  }
}

}  // namespace

Prepared Prepare(const ops::Svdf& op, Setup& setup) {
  const Tensor& x = setup.input(0);
  const Tensor& time = setup.input(2);
  const Tensor& memory = setup.output(1);
  const auto has_bias_of = [&](DType dtype) {
    return setup.input_count() < 4 || setup.input(3).dtype() == dtype;
  };
  if (x.dtype() == DType::kF32 && IsRealWeights(setup.input(1)) && IsRealWeights(time) &&
      has_bias_of(DType::kF32) && memory.dtype() == DType::kF32) {
    setup.ReserveScratch(time.dim(0) * sizeof(float) + x.dim(1));
    return Infallible([op](const Call& call) { RunRealSvdf(op, call); });
  }
  if (x.dtype() != DType::kI8 || !AllPerTensor(setup, 2) || !has_bias_of(DType::kI32)) {
    return NoKernel(setup);
  }
  if (time.dtype() != DType::kI16 || memory.dtype() != DType::kI16 || !IsPerTensor(time) ||
      !IsPerTensor(memory) || op.activation.clamp != Activation::kRelu) {
    return Unsupported("an int8 SVDF needs int16 time weights, an int16 memory and a ReLU");
  }
  const auto ratio = [](const Tensor& a, const Tensor& b, const Tensor& result) {
    return QuantizeMultiplier(a.quantization()->scale() * b.quantization()->scale() /
                              result.quantization()->scale());
  };
  return Infallible([rank = op.rank, to_memory = ratio(x, setup.input(1), memory),
                     to_result = ratio(memory, time, setup.output())](const Call& call) {
    RunIntegerSvdf(rank, to_memory, to_result, call);
  });
}

}  // namespace flatlite::reference
