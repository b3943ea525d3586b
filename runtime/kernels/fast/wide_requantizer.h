#pragma once

#include <cstdint>
#include <vector>

#include "runtime/kernels/fast/weighted.h"
#include "runtime/kernels/reference/elements.h"

namespace flatlite::fast {

// Adds the bias to the sums of an int16 layer, and takes them to its result.
class WideRequantizer {
 public:
  WideRequantizer(const WeightedOperator& op, const Call& call)
      : bias_(op.bias),
        multipliers_(MultipliersOf(op, call)),
        output_(MakeOutputStage(DType::kI16, *call.output().quantization(), op.bounds)) {}

  int64_t channels() const { return std::ssize(multipliers_); }

  // `sum_of` takes a channel.
  template <class SumOf>
  void FinishPixel(const Call& call, int64_t pixel, const SumOf& sum_of) const {
    const Tensor* bias = call.optional_input(bias_);
    // LiteRT rescales in another way where the bias is int32.
    const bool narrow = bias != nullptr && bias->dtype() == DType::kI32;
    const std::byte* terms = bias != nullptr ? bias->raw() : nullptr;
    int16_t* y = call.output().mutable_data<int16_t>() + pixel * channels();
    for (int64_t channel = 0; channel < channels(); ++channel) {
      uint64_t sum = sum_of(channel);
      if (terms != nullptr) {
        sum += narrow ? reference::LoadElement<int32_t>(terms, channel)
                      : reference::LoadElement<int64_t>(terms, channel);
      }
      const Multiplier multiplier = multipliers_[channel];
      y[channel] = static_cast<int16_t>(
          output_(narrow ? Rescale(static_cast<int32_t>(sum), multiplier)
                         : RescaleWide(static_cast<int64_t>(sum), multiplier)));
    }
  }

 private:
  int bias_;
  std::vector<Multiplier> multipliers_;
  OutputStage output_;
};

}  // namespace flatlite::fast
