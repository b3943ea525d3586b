// The steps of softmax on levels of 8 bits.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "runtime/kernels/reference/fixed_functions.h"

namespace flatlite::reference {

// A table of exponentials, indexed by how far a level lies below the largest of its row. `scale` is
// the levels' scale times beta.
class Exponentials {
 public:
  explicit Exponentials(double scale) : multiplier_(QuantizeMultiplier(scale * 0x1p26)) {
    // Beyond this distance the exponent does not fit, and the exponential counts as zero.
    reach_ = (31 << 26) >> multiplier_.left_shift();
    for (int below = 0; below <= std::min(reach_, 255); ++below) {
      table_[below] = ExpOfNegative(Exponent(below));
    }
  }

  Multiplier multiplier() const { return multiplier_; }
  int32_t reach() const { return reach_; }
  // In Q5.
  int32_t Exponent(int32_t below) const { return Rescale(-below, multiplier_); }
  // In Q0.
  int32_t operator[](int32_t below) const { return table_[below]; }

  // In Q12, but held in 64 bits.
  template <class T>
  int64_t Sum(std::span<const T> row, T largest) const {
    int64_t sum = 0;
    for (const T level : row) sum += RoundingShiftRight(table_[largest - level], 12);
    return sum;
  }

 private:
  Multiplier multiplier_;
  int32_t reach_;
  std::array<int32_t, 256> table_{};
};

// Takes an exponential to its share of their sum, in units of 1/256.
inline Multiplier ShareMultiplier(uint64_t sum) {
  // The sum is (1 + fraction) * 2^(bits - 20).
  const int bits = static_cast<int>(std::bit_width(sum));
  const auto fraction = static_cast<int32_t>((sum << (64 - bits) >> 32) & INT32_MAX);
  return {OneOverOnePlus(fraction), -std::min(bits + 3, 62)};
}

}  // namespace flatlite::reference
