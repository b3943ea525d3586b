#pragma once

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
    for (const Multiplier multiplier : multipliers) {
      fractions_.push_back(multiplier.fraction);
      // Zero is zero at any shift, and a dead channel should not slow the others.
      shifts_.push_back(multiplier.fraction == 0 ? -1 : multiplier.shift);
      all_below_half_ = all_below_half_ && shifts_.back() < 0;
    }
    fractions_.resize(multipliers.size() + kWidestPanel, 0);
    shifts_.resize(multipliers.size() + kWidestPanel, -1);
  }

  Requantization From(int64_t channel) const {
    return {fractions_.data() + channel, shifts_.data() + channel, all_below_half_, output_};
  }

 private:
  std::vector<int32_t> fractions_;
  std::vector<int32_t> shifts_;
  bool all_below_half_ = true;
  OutputStage output_;
};

}  // namespace flatlite::fast
