// Transcendental functions in integers, bit for bit as LiteRT approximates them. "Qn" is a signed
// 32-bit number with n integer bits and 31 - n fractional ones.
#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "runtime/kernels/reference/fixed_point.h"

namespace flatlite::reference {

// e^x, from Q5 at or below zero to Q0.
int32_t ExpOfNegative(int32_t x);

// 1 / (1 + x), from Q0 at or above zero to Q0.
int32_t OneOverOnePlus(int32_t x);

// ln x, from Q12 at or above one to Q5.
int32_t LogOfSum(int32_t x);

// 1 / sqrt(x) of an integer, where what is below one counts as one.
Multiplier InverseSqrt(int32_t x);

// The logistic function and tanh of x / (3 * 4096), in units of 2^-15.
int32_t Logistic16(int64_t x);
int32_t Tanh16(int64_t x);

// A function of int16, interpolated between 513 samples.
class InterpolatedTable {
 public:
  // Real is float or double: the precision in which the samples are taken.
  template <class Real>
  InterpolatedTable(const std::function<Real(Real)>& function, Real input_scale,
                    int32_t input_zero_point, Real output_scale);

  // Saturates `level` to int16 first.
  int32_t operator()(int64_t level) const;

 private:
  static constexpr int kSegments = 512;

  std::array<int16_t, kSegments + 1> samples_{};
};

}  // namespace flatlite::reference
