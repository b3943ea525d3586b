#include "runtime/kernels/reference/weighted_sums.h"

#include <algorithm>
#include <array>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/quantized_params.h"

namespace flatlite::reference {
namespace {

// Subtracts a zero point, which floats do not have.
template <class T>
auto Centred(T element, int32_t zero_point) {
  if constexpr (std::is_integral_v<T>) {
    return element - zero_point;
  } else {
    return element;
  }
}

struct ZeroPoints {
  int32_t input = 0;
  int32_t weights = 0;
};

// Adds x . w to `sum`, where both are contiguous.
template <class X, class W>
void AddDotProduct(const X* x, const W* w, int64_t count, ZeroPoints zeros, int64_t& sum) {
  int64_t dot = 0;
  for (int64_t i = 0; i < count; ++i) dot += int64_t{x[i] - zeros.input} * (w[i] - zeros.weights);
  sum += dot;
}

// In several partial sums, which is both quicker and more precise than one.
void AddDotProduct(const float* x, const float* w, int64_t count, ZeroPoints, float& sum) {
  std::array<float, 4> partial{};
  int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
    for (int lane = 0; lane < 4; ++lane) partial[lane] += x[i + lane] * w[i + lane];
  }
  for (; i < count; ++i) partial[0] += x[i] * w[i];
  sum += (partial[0] + partial[1]) + (partial[2] + partial[3]);
}

template <class X, class W, class Sum>
void Mix(const Mixing mixing, const X* x, const W* w, ZeroPoints zeros, Sum* sums) {
  const bool dots =
      mixing.depth > 1 && mixing.input_depth_stride == 1 && mixing.weight_depth_stride == 1;
  for (int64_t group = 0; group < mixing.groups; ++group) {
    const int64_t first = group * mixing.channels;
    const int64_t end = first + mixing.channels;
    for (int64_t channel = first; dots && channel < end; ++channel) {
      AddDotProduct(x + group * mixing.depth, w + channel * mixing.weight_channel_stride,
                    mixing.depth, zeros, sums[channel]);
    }
    for (int64_t i = 0; !dots && i < mixing.depth; ++i) {
      const Sum element =
          Centred(x[(group * mixing.depth + i) * mixing.input_depth_stride], zeros.input);
      const W* row = w + i * mixing.weight_depth_stride;
      for (int64_t channel = first; channel < end; ++channel) {
        sums[channel] +=
            element * Centred(row[channel * mixing.weight_channel_stride], zeros.weights);
      }
    }
  }
}

struct WeightedPlan {
  WeightedLayer layer;
  std::vector<Multiplier> multipliers;  // One, or one for each channel.
  OutputStage output;
  bool wide_sums = false;  // Whether LiteRT sums in 64 bits, and so rescales in another way.

  int64_t channels() const { return layer.mixing.groups * layer.mixing.channels; }
};

// Sums products of an input of X and weights of W in the scratch memory.
template <class X, class W>
class SumsOf : public WeightedSums {
 public:
  using Sum = std::conditional_t<std::is_integral_v<X>, int64_t, float>;

  SumsOf(const WeightedPlan& plan, const Call& call)
      : plan_(plan),
        input_(call.input(plan.layer.input)),
        weights_(call.input(plan.layer.weights)),
        bias_(call.optional_input(plan.layer.bias)),
        result_(call.output().mutable_raw()),
        zeros_{ZeroPointOf(input_), ZeroPointOf(weights_)},
        mixing_(plan.layer.mixing),
        sums_(reinterpret_cast<Sum*>(call.scratch()), plan.channels()) {
    std::fill(sums_.begin(), sums_.end(), 0);
  }

  void SelectBlock(int64_t first) override {
    if (mixing_.depth > 0) block_ = input_.data<X>() + first;
  }

  void Add(int64_t position, int64_t first_weight) final {
    if (mixing_.depth == 0) return;
    Mix(mixing_, block_ + position, weights_.data<W>() + first_weight, zeros_, sums_.data());
  }

 protected:
  // `real` gives the value of a channel's sum.
  template <class Real>
  void EmitReals(Real real) {
    const Bounds bounds = BoundsOf(plan_.layer.activation);
    const float* bias = bias_ != nullptr ? bias_->data<float>() : nullptr;
    for (size_t channel = 0; channel < sums_.size(); ++channel) {
      const float sum = real(std::exchange(sums_[channel], 0), channel);
      StoreElement(result_, emitted_++,
                   std::clamp(bias != nullptr ? sum + bias[channel] : sum, bounds.lo, bounds.hi));
    }
  }

  const WeightedPlan& plan_;
  const Tensor& input_;
  const Tensor& weights_;
  const Tensor* bias_;
  std::byte* result_;
  int64_t emitted_ = 0;
  ZeroPoints zeros_;
  Mixing mixing_;
  const X* block_ = nullptr;
  std::span<Sum> sums_;
};

class FloatSums final : public SumsOf<float, float> {
 public:
  using SumsOf::SumsOf;

  void Emit() override {
    EmitReals([](float sum, int64_t) { return sum; });
  }
};

template <class X, class W, class Y = X>
class IntegerSums final : public SumsOf<X, W> {
 public:
  using SumsOf<X, W>::SumsOf;

  void Emit() override {
    const WeightedPlan& plan = this->plan_;
    for (size_t channel = 0; channel < this->sums_.size(); ++channel) {
      uint64_t sum = std::exchange(this->sums_[channel], 0);
      if (this->bias_ != nullptr) sum += Integers(*this->bias_)[channel];
      const Multiplier multiplier = plan.multipliers[plan.multipliers.size() > 1 ? channel : 0];
      const int32_t rescaled = plan.wide_sums ? RescaleWide(static_cast<int64_t>(sum), multiplier)
                                              : Rescale(static_cast<int32_t>(sum), multiplier);
      StoreElement(this->result_, this->emitted_++, static_cast<Y>(plan.output(rescaled)));
    }
  }
};

class HybridSums final : public SumsOf<int8_t, int8_t> {
 public:
  HybridSums(const WeightedPlan& plan, const Call& call)
      : SumsOf(plan, call),
        levels_(reinterpret_cast<int8_t*>(call.scratch() + sums_.size_bytes()), plan.layer.block) {
    block_ = levels_.data();
    mixing_.input_depth_stride = 1;
  }

  void SelectBlock(int64_t first) override {
    const auto* x = input_.data<float>();
    const int64_t stride = plan_.layer.mixing.input_depth_stride;
    float lo = 0;
    float hi = 0;
    for (size_t i = 0; i < levels_.size(); ++i) {
      lo = std::min(lo, x[first + i * stride]);
      hi = std::max(hi, x[first + i * stride]);
    }
    const BlockQuantizer quantize(lo, hi, plan_.layer.asymmetric_block);
    scale_ = quantize.scale();
    zeros_.input = quantize.zero_point();
    for (size_t i = 0; i < levels_.size(); ++i) levels_[i] = quantize(x[first + i * stride]);
  }

  void Emit() override {
    const Quantization& weights = *weights_.quantization();
    EmitReals([&](int64_t sum, int64_t channel) {
      return static_cast<float>(sum) * weights.scale(channel) * scale_;
    });
  }

 private:
  std::span<int8_t> levels_;
  float scale_ = 1;
};

using Geometry = std::function<void(WeightedSums&)>;
using WeightedRun = void (*)(const WeightedPlan&, const Geometry&, const Call&);

template <class Sums>
void RunWeighted(const WeightedPlan& plan, const Geometry& geometry, const Call& call) {
  Sums sums(plan, call);
  geometry(sums);
}

// Null where there is none.
WeightedRun FindWeightedRun(const Tensor& x, const Tensor& w, const Tensor* bias, const Tensor& y) {
  const auto types = [&](DType input, DType weights, DType result, DType bias_type) {
    return x.dtype() == input && w.dtype() == weights && y.dtype() == result &&
           (bias == nullptr || bias->dtype() == bias_type);
  };
  using enum DType;
  if (types(kF32, kF32, kF32, kF32)) return RunWeighted<FloatSums>;
  if (!IsQuantized(w)) return nullptr;
  if (types(kF32, kI8, kF32, kF32)) return RunWeighted<HybridSums>;
  if (!IsPerTensor(x) || !IsPerTensor(y)) return nullptr;
  if (types(kI8, kI8, kI8, kI32)) return RunWeighted<IntegerSums<int8_t, int8_t>>;
  if (types(kU8, kU8, kU8, kI32)) return RunWeighted<IntegerSums<uint8_t, uint8_t>>;
  if (types(kI16, kI8, kI16, kI32) || types(kI16, kI8, kI16, kI64)) {
    return RunWeighted<IntegerSums<int16_t, int8_t>>;
  }
  if (types(kI16, kI16, kI16, kI64)) return RunWeighted<IntegerSums<int16_t, int16_t>>;
  return nullptr;
}

absl::Status CheckWeightQuantization(const WeightedLayer& layer, const Tensor& x, const Tensor& w) {
  const Quantization& q = *w.quantization();
  if (q.per_channel() && q.axis != layer.channel_axis) {
    return Unsupported("the weights have scales along axis ", q.axis,
                       ", but their output channels are along axis ", layer.channel_axis);
  }
  const bool may_be_asymmetric =
      IsQuantized(x) && !q.per_channel() && (layer.is_matrix_product || w.dtype() == DType::kU8);
  for (const int64_t zero_point : q.zero_points) {
    if (zero_point != 0 && !may_be_asymmetric) {
      return Unsupported("the weights must have a zero point of 0, not ", zero_point);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Kernel> PrepareWeighted(const WeightedLayer& layer, Setup& setup,
                                       Geometry geometry) {
  const Tensor& x = setup.input(layer.input);
  const Tensor& w = setup.input(layer.weights);
  const Tensor* bias = setup.optional_input(layer.bias);
  const Tensor& y = setup.output();
  const WeightedRun run = FindWeightedRun(x, w, bias, y);
  if (run == nullptr) return NoKernel(setup);
  WeightedPlan plan{.layer = layer};
  if (IsQuantized(w)) FL_RETURN_IF_ERROR(CheckWeightQuantization(layer, x, w));
  if (IsQuantized(x)) {
    const auto multipliers = layer.is_matrix_product || w.dtype() == DType::kU8
                                 ? MatrixMultipliers
                                 : ConvolutionMultipliers;
    plan.multipliers = multipliers(*x.quantization(), *w.quantization(), *y.quantization(),
                                   static_cast<int64_t>(w.quantization()->scales.size()));
    plan.output = MakeOutputStage(y.dtype(), *y.quantization(), BoundsOf(layer.activation));
    plan.wide_sums = x.dtype() == DType::kI16 && (bias == nullptr || bias->dtype() == DType::kI64);
  }
  const bool hybrid = IsQuantized(w) && !IsQuantized(x);
  setup.ReserveScratch(plan.channels() * sizeof(int64_t) + (hybrid ? layer.block : 0));
  return Infallible([run, plan = std::move(plan), geometry = std::move(geometry)](
                        const Call& call) { run(plan, geometry, call); });
}

}  // namespace flatlite::reference
