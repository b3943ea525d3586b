// The steps are those of fixed_functions.cc. Here "Qn" has n integer bits and 15 - n others.
#include "runtime/kernels/reference/gate_functions.h"

#include <algorithm>
#include <cstdlib>

#include "runtime/kernels/reference/fixed_point.h"

namespace flatlite::reference {
namespace {

int32_t ToShort(int32_t x) { return std::clamp(x, INT16_MIN, INT16_MAX); }

int32_t ShortProduct(int32_t a, int32_t b) { return ToShort((a * b + (1 << 14)) >> 15); }

// e^-magnitude in Q0.
int32_t ShortExp(int32_t magnitude, int integer_bits) {
  if (magnitude == 0) return INT16_MAX;
  const int quarter_bit = 13 - integer_bits;
  const int32_t quarter = 1 << quarter_bit;
  if (magnitude > 128 * quarter) return 0;
  const int32_t small = (-magnitude & (quarter - 1)) - quarter;

  constexpr int32_t kExpOfCentre = 28918;  // e^(-1/8)
  constexpr int32_t kThird = 10923;
  const int32_t d = small * (1 << integer_bits) + (1 << 12);
  const int32_t d2 = ShortProduct(d, d);
  const int32_t d3 = ShortProduct(d2, d);
  const int32_t d4 = ShortProduct(d2, d2);
  const int32_t higher_terms =
      RoundingShiftRight(ShortProduct(RoundingShiftRight(d4, 2) + d3, kThird) + d2, 1);
  int32_t result = ToShort(kExpOfCentre + ShortProduct(kExpOfCentre, d + higher_terms));

  int32_t quarters = (small + magnitude) >> quarter_bit;
  // e^(-1/4), e^(-1/2), and so on to e^-16.
  for (const int32_t factor : {25520, 19875, 12055, 4435, 600, 11, 0}) {
    if (quarters % 2 != 0) result = ShortProduct(result, factor);
    quarters /= 2;
  }
  return result;
}

// 2 / (1 + x), from Q0 to Q2.
int32_t TwoOverOnePlus(int32_t x) {
  const int32_t half = (x + INT16_MAX + 1) / 2;
  int32_t estimate = 23130 + ShortProduct(half, -15420);
  for (int step = 0; step < 3; ++step) {
    estimate += ToShort(4 * ShortProduct(estimate, (1 << 13) - ShortProduct(half, estimate)));
  }
  return estimate;
}

}  // namespace

int32_t GateLogistic(int32_t level, int integer_bits) {
  if (level == 0) return 1 << 14;
  const int32_t positive = ToShort(2 * TwoOverOnePlus(ShortExp(std::abs(level), integer_bits)));
  return level > 0 ? positive : INT16_MAX - positive;
}

int32_t GateTanh(int32_t level, int integer_bits) {
  if (level == 0) return 0;
  const int32_t ratio = TwoOverOnePlus(ShortExp(std::abs(level), integer_bits + 1));
  const int32_t positive = ToShort(4 * (ratio - (1 << 13)));
  return level > 0 ? positive : -positive;
}

}  // namespace flatlite::reference
