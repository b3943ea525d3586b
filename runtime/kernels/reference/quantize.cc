// Kernels that go between real numbers and levels.
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/operators.h"
#include "runtime/kernels/reference/quantized_params.h"
#include "runtime/kernels/reference/unary.h"

namespace flatlite::reference {
namespace {

// Calls body(channel, first, end) for each run of elements that lie at one index of `axis`.
template <class Body>
void ForEachChannelRun(const Tensor& tensor, bool per_channel, int axis, Body body) {
  const AroundAxis around = per_channel ? Around(tensor, axis) : AroundAxis{1, 1, tensor.size()};
  for (int64_t first = 0; first < tensor.size();) {
    for (int64_t channel = 0; channel < around.size; ++channel, first += around.inner) {
      body(channel, first, first + around.inner);
    }
  }
}

template <class T>
void QuantizeReals(const Call& call) {
  const Quantization& q = *call.output().quantization();
  const auto* x = call.input(0).data<float>();
  T* y = call.output().mutable_data<T>();
  ForEachChannelRun(call.output(), q.per_channel(), q.axis,
                    [&](int64_t channel, int64_t first, int64_t end) {
                      const float scale = q.scale(channel);
                      const auto zero_point = static_cast<double>(q.zero_point(channel));
                      for (int64_t i = first; i < end; ++i) {
                        y[i] = SaturatingCast<T>(std::round(x[i] / scale) + zero_point);
                      }
                    });
}

template <class T>
void DequantizeLevels(const Call& call) {
  const Quantization& q = *call.input(0).quantization();
  const T* x = call.input(0).data<T>();
  auto* y = call.output().mutable_data<float>();
  ForEachChannelRun(call.input(0), q.per_channel(), q.axis,
                    [&](int64_t channel, int64_t first, int64_t end) {
                      const double scale = q.scale(channel);
                      const auto zero_point = static_cast<double>(q.zero_point(channel));
                      for (int64_t i = first; i < end; ++i) {
                        y[i] = static_cast<float>(scale * (static_cast<double>(x[i]) - zero_point));
                      }
                    });
}

// A bias is int32 or int64. Its scales are checked only here, since other kernels ignore them.
bool IsQuantizedBias(const Tensor& tensor) {
  const Quantization* q = tensor.quantization().get();
  if (q == nullptr || !IsIndex(tensor.dtype()) || q->scales.size() != q->zero_points.size()) {
    return false;
  }
  return q->scales.size() == 1 || (q->per_channel() && q->axis >= 0 && q->axis < tensor.rank() &&
                                   tensor.dim(q->axis) == q->scales.size());
}

// LiteRT goes between int32 and narrower levels too.
bool HasOneScale(const Tensor& tensor) {
  const Quantization* q = tensor.quantization().get();
  return IsPerTensor(tensor) ||
         (tensor.dtype() == DType::kI32 && q != nullptr && !q->per_channel() && q->scale() > 0);
}

void RequantizeWide(Multiplier ratio, const Call& call) {
  const Integers x(call.input(0));
  const int64_t from = call.input(0).quantization()->zero_point();
  Tensor& y = call.output();
  const int64_t to = y.quantization()->zero_point();
  const auto store = [&]<class T>(T) {
    for (int64_t i = 0; i < y.size(); ++i) {
      const int64_t level = Rescale(static_cast<int32_t>(x[i] - from), ratio) + to;
      y.mutable_data<T>()[i] = SaturatingCast<T>(static_cast<double>(level));
    }
  };
  y.dtype() == DType::kI32 ? store(int32_t{}) : VisitQuantized(y.dtype(), store);
}

absl::Status RunFakeQuant(const ops::FakeQuant& op, const Call& call) {
  const Tensor& x = call.input(0);
  const int64_t ranges = call.input(1).size();
  int axis = 0;
  if (ranges != 1) {
    FL_ASSIGN_OR_RETURN(axis, AxisOf(op.axis, x.rank()));
  }
  const float lowest = op.narrow_range ? 1 : 0;
  const float highest = std::ldexp(1.0F, op.bits) - 1;
  const auto* reals = x.data<float>();
  auto* y = call.output().mutable_data<float>();
  ForEachChannelRun(x, ranges != 1, axis, [&](int64_t channel, int64_t first, int64_t end) {
    const float min = call.input(1).data<float>()[channel];
    const float max = call.input(2).data<float>()[channel];
    if (min == 0 && max == 0) return std::fill(y + first, y + end, 0.0F);
    const float scale = (max - min) / (highest - lowest);
    const float inverse = (highest - lowest) / (max - min);
    const float zero_point =
        std::round(std::fmin(std::fmax(lowest - min / scale, lowest), highest));
    const float lo = (lowest - zero_point) * scale;
    const float hi = (highest - zero_point) * scale;
    const float steps_to_zero = std::floor(-lo * inverse + 0.5F);
    for (int64_t i = first; i < end; ++i) {
      const float steps = (std::max(std::min(reals[i], hi), lo) - lo) * inverse;
      y[i] = std::floor(steps - steps_to_zero + 0.5F) * scale;
    }
  });
  return absl::OkStatus();
}

}  // namespace

Prepared Prepare(const ops::Quantize&, Setup& setup) {
  const Tensor& x = setup.input(0);
  const Tensor& y = setup.output();
  if (x.dtype() == DType::kF32 && IsQuantized(y)) {
    return Infallible(VisitQuantized(y.dtype(), []<class T>(T) { return &QuantizeReals<T>; }));
  }
  if (!HasOneScale(x) || !HasOneScale(y)) return NoKernel(setup);
  const Multiplier ratio =
      QuantizeMultiplier(double{x.quantization()->scale()} / y.quantization()->scale());
  if (x.dtype() == DType::kI32 || y.dtype() == DType::kI32) {
    return Infallible([ratio](const Call& call) { RequantizeWide(ratio, call); });
  }
  const OutputStage output = MakeOutputStage(y.dtype(), *y.quantization());
  const int32_t zero_point = ZeroPointOf(x);
  return LevelMapKernel([=](int32_t level) { return output(Rescale(level - zero_point, ratio)); },
                        setup);
}

Prepared Prepare(const ops::Dequantize&, Setup& setup) {
  const Tensor& x = setup.input(0);
  if (x.dtype() == DType::kF16) return MapKernel<uint16_t, float>(&HalfToFloat);
  if (IsQuantizedBias(x)) {
    return Infallible(x.dtype() == DType::kI32 ? &DequantizeLevels<int32_t>
                                               : &DequantizeLevels<int64_t>);
  }
  if (!IsQuantized(x)) return NoKernel(setup);
  return Infallible(VisitQuantized(x.dtype(), []<class T>(T) { return &DequantizeLevels<T>; }));
}

Prepared Prepare(const ops::FakeQuant& op, Setup&) {
  return Kernel([op](const Call& call) { return RunFakeQuant(op, call); });
}

}  // namespace flatlite::reference
