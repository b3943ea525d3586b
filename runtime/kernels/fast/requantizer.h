#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/kernels/fast/routines.h"

namespace flatlite::fast {

// Owns the arrays of a Requantization.
class Requantizer {
 public:
  Requantizer() = default;
  Requantizer(std::span<const Multiplier> multipliers, OutputStage output) : output_(output) {
    int32_t largest_shift = kIdleShift;
    for (const Multiplier multiplier : multipliers) {
      fractions_.push_back(multiplier.fraction);
      // A zero multiplier works with any shift, so pick one that keeps the other channels fast.
      shifts_.push_back(multiplier.fraction == 0 ? kIdleShift : multiplier.shift);
      largest_shift = std::max(largest_shift, shifts_.back());
    }
    if (largest_shift < -1 && output.lo >= output.zero_point) {
      rescaling_ = Rescaling::kRectified;
    } else if (largest_shift < 0) {
      rescaling_ = Rescaling::kBelowHalf;
    }
    fractions_.resize(multipliers.size() + kWidestPanel, 0);
    shifts_.resize(multipliers.size() + kWidestPanel, kIdleShift);
  }

  Requantization From(int64_t channel) const {
    return {fractions_.data() + channel, shifts_.data() + channel, rescaling_, output_};
  }

 private:
  static constexpr int32_t kIdleShift = -2;

  std::vector<int32_t> fractions_;
  std::vector<int32_t> shifts_;
  Rescaling rescaling_ = Rescaling::kAny;
  OutputStage output_;
};

}  // namespace flatlite::fast
