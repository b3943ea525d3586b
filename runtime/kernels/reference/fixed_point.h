// The integer arithmetic of quantized kernels, with the two roundings of TensorFlow 2.19's
// reference kernels on every device. Defined for every input: what overflows wraps around.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace flatlite {

// Stands for fraction * 2^(shift - 31).
struct Multiplier {
  int32_t fraction = 0;
  int32_t shift = 0;  // From -62 to 30. QuantizeMultiplier gives none below -31.

  int left_shift() const { return std::max(shift, 0); }
  int right_shift() const { return std::max(-shift, 0); }
};

// What is too small, or not a number, gives zero. What is too large saturates.
inline Multiplier QuantizeMultiplier(double real) {
  if (real == 0 || std::isnan(real)) return {};
  int exponent = 0;
  const double mantissa = std::frexp(std::clamp(real, -0x1p31, 0x1p31), &exponent);
  auto fraction = static_cast<int64_t>(std::round(mantissa * 0x1p31));
  if (fraction == int64_t{1} << 31) {
    fraction /= 2;
    ++exponent;
  }
  if (exponent < -31) return {};
  if (exponent > 30) return {real < 0 ? -INT32_MAX : INT32_MAX, 30};
  return {static_cast<int32_t>(fraction), exponent};
}

// a * b / 2^31, with ties rounded up. Saturates.
inline int32_t HighProduct(int32_t a, int32_t b) {
  const int64_t rounded = (int64_t{a} * b + (int64_t{1} << 30)) >> 31;
  return static_cast<int32_t>(std::min<int64_t>(rounded, INT32_MAX));
}

// x / 2^shift, with ties rounded away from zero. The shift is from 0 to 62.
inline int32_t RoundingShiftRight(int32_t x, int shift) {
  if (shift == 0) return x;
  return static_cast<int32_t>((x + (int64_t{1} << (shift - 1)) - (x < 0 ? 1 : 0)) >> shift);
}

// x * multiplier.
inline int32_t Rescale(int32_t x, Multiplier multiplier) {
  const auto shifted = static_cast<int32_t>(static_cast<uint32_t>(x) << multiplier.left_shift());
  return RoundingShiftRight(HighProduct(shifted, multiplier.fraction), multiplier.right_shift());
}

// x * multiplier for the 64-bit sums of int16 kernels: 16 bits of the fraction, and one rounding.
inline int32_t RescaleWide(int64_t x, Multiplier multiplier) {
  const int64_t fraction = std::min<int64_t>((int64_t{multiplier.fraction} + 0x8000) >> 16, 0x7FFF);
  const int shift = std::max(15 - multiplier.shift, 1);
  const uint64_t product = static_cast<uint64_t>(x) * fraction + (uint64_t{1} << (shift - 1));
  return static_cast<int32_t>(static_cast<int64_t>(product) >> shift);
}

}  // namespace flatlite
