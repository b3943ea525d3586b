#include "runtime/kernels/reference/fixed_functions.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>

#include "runtime/kernels/reference/elements.h"

namespace flatlite::reference {
namespace {

constexpr int32_t kRootOfHalf = 1518500250;  // In Q0.

int32_t SaturatingShiftLeft(int32_t x, int shift) {
  return static_cast<int32_t>(std::clamp<int64_t>(x * (int64_t{1} << shift), INT32_MIN, INT32_MAX));
}

// Of a sum above zero, with ties rounded up.
int32_t HalfSum(int32_t a, int32_t b) { return static_cast<int32_t>((int64_t{a} + b + 1) / 2); }

int LeadingZeros(int32_t x) { return std::countl_zero(static_cast<uint32_t>(x)); }

// e^x for x in [-1/4, 0), in Q0: four terms of the Taylor series around -1/8.
int32_t ExpOfSmallNegative(int32_t x) {
  constexpr int32_t kExpOfCentre = 1895147668;
  constexpr int32_t kThird = 715827883;
  const int32_t d = x + (1 << 28);
  const int32_t d2 = HighProduct(d, d);
  const int32_t d3 = HighProduct(d2, d);
  const int32_t d4 = HighProduct(d2, d2);
  const int32_t higher_terms =
      RoundingShiftRight(HighProduct(RoundingShiftRight(d4, 2) + d3, kThird) + d2, 1);
  return kExpOfCentre + HighProduct(kExpOfCentre, d + higher_terms);
}

// The logistic function at steps of 1/24, in units of 2^-16. Each sample takes on half of the error
// of interpolating in the middle of its segment.
std::array<uint16_t, 256> SampleLogistic() {
  const auto at = [](double step) { return 65536 / (1 + std::exp(-step / 24)); };
  std::array<uint16_t, 256> samples;
  for (int i = 0; i < 255; ++i) {
    const double error = (at(i) + at(i + 1)) / 2 - at(i + 0.5);
    samples[i] = static_cast<uint16_t>(std::round(at(i) - error / 2));
  }
  samples[255] = UINT16_MAX;
  return samples;
}

// Between the samples, which lie 2^bits apart. In units of 2^-(16 + bits).
int32_t InterpolateLogistic(int64_t x, int bits, int32_t beyond) {
  static const std::array<uint16_t, 256> kLogisticSamples = SampleLogistic();
  const int64_t index = x >> bits;
  if (index >= 255) return beyond;
  const int32_t left = kLogisticSamples[index];
  const auto past = static_cast<int32_t>(x - (index << bits));
  return (left << bits) + past * (kLogisticSamples[index + 1] - left);
}

}  // namespace

int32_t ExpOfNegative(int32_t x) {
  if (x == 0) return INT32_MAX;
  constexpr int kQuarterBit = 24;
  constexpr int32_t kQuarter = 1 << kQuarterBit;
  // e^(-1/4), e^(-1/2), and so on to e^-16.
  constexpr std::array<int32_t, 7> kFactors{1672461947, 1302514674, 790015084, 290630308,
                                            39332535,   720401,     242};
  const int32_t small = (x & (kQuarter - 1)) - kQuarter;
  int32_t quarters = (small - x) >> kQuarterBit;
  int32_t result = ExpOfSmallNegative(small * 32);
  for (const int32_t factor : kFactors) {
    if (quarters % 2 != 0) result = HighProduct(result, factor);
    quarters /= 2;
  }
  return result;
}

int32_t OneOverOnePlus(int32_t x) {
  // Newton's method in Q2, from the line 48/17 - 32/17 * half.
  const int32_t half = HalfSum(x, INT32_MAX);
  int32_t estimate = 1515870810 + HighProduct(half, -1010580540);
  for (int step = 0; step < 3; ++step) {
    const int32_t error = (1 << 29) - HighProduct(half, estimate);
    estimate += SaturatingShiftLeft(HighProduct(estimate, error), 2);
  }
  return SaturatingShiftLeft(estimate, 1);
}

int32_t LogOfSum(int32_t x) {
  // Writes x as r * 2^exponent with r near 2^(-1/4), in the better of two ways. Exponents are Q6.
  constexpr int32_t kOne = 1 << 25;
  const int zeros = LeadingZeros(x);
  const int scaled_zeros = LeadingZeros(HighProduct(x, kRootOfHalf)) - 1;
  const int32_t r =
      std::min(SaturatingShiftLeft(HighProduct(SaturatingShiftLeft(x, zeros - 1), kRootOfHalf), 1),
               SaturatingShiftLeft(x, scaled_zeros));
  const int32_t exponent =
      std::max((12 - zeros) * kOne + kOne / 4, (12 - scaled_zeros) * kOne - kOne / 4);

  // A rational approximation of the logarithm around 2^(-1/4).
  constexpr int32_t kCentre = 1805811301;
  constexpr int32_t kLogOfTwo = 1488522236;
  const int32_t mean = HalfSum(r, kCentre);
  const int32_t d = 2 * (r - kCentre);
  const int32_t d2 = HighProduct(d, d);
  const int32_t numerator = HighProduct(d, r) + HighProduct(HighProduct(d, d2), 117049297);
  const int32_t denominator_less_one =
      HighProduct(mean, 1057819769 + d + HighProduct(127690142, d2)) + HighProduct(638450708, d);
  const int32_t ratio =
      HighProduct(RoundingShiftRight(numerator, 6), OneOverOnePlus(denominator_less_one));
  return SaturatingShiftLeft(HighProduct(exponent, kLogOfTwo) + ratio, 1);
}

Multiplier InverseSqrt(int32_t x) {
  if (x <= 1) return {INT32_MAX, 0};
  // Powers of four bring x into [2^27, 2^29).
  int shift = -11;
  for (; x >= 1 << 29; x /= 4) --shift;
  for (; x < 1 << 27; x *= 4) ++shift;
  // Newton's method in Q3, from one.
  const int32_t half = RoundingShiftRight(x / 2, 1);
  int32_t estimate = 1 << 28;
  for (int step = 0; step < 5; ++step) {
    const int32_t cube =
        SaturatingShiftLeft(HighProduct(HighProduct(estimate, estimate), estimate), 6);
    estimate = SaturatingShiftLeft(HighProduct(3 << 27, estimate) - HighProduct(half, cube), 3);
  }
  return {SaturatingShiftLeft(HighProduct(estimate, kRootOfHalf), std::max(shift, 0)),
          std::min(shift, 0)};
}

int32_t Logistic16(int64_t x) {
  const int32_t positive = (InterpolateLogistic(std::abs(x), 9, INT16_MAX << 10) + 512) >> 10;
  return x >= 0 ? positive : 32768 - positive;
}

int32_t Tanh16(int64_t x) {
  const int32_t positive = (InterpolateLogistic(std::abs(x), 8, UINT16_MAX << 8) + 128) >> 8;
  return x >= 0 ? positive - 32768 : 32768 - positive;
}

template <class Real>
InterpolatedTable::InterpolatedTable(const std::function<Real(Real)>& function, Real input_scale,
                                     int32_t input_zero_point, Real output_scale) {
  const Real first = input_scale * static_cast<Real>(INT16_MIN - input_zero_point);
  const Real last = input_scale * static_cast<Real>(INT16_MAX - input_zero_point);
  const Real step = (last - first) / kSegments;
  const Real levels_per_unit = 65536 / (output_scale * INT16_MAX - output_scale * INT16_MIN);
  const auto level = [&](Real x) { return function(x) * levels_per_unit; };
  // TensorFlow's source leaves it to the compiler whether to fuse these products with their sums,
  // which moves about one sample in a thousand by a level. Builds for processors with FMA do.
  const auto point = [&](int i) { return std::fma(static_cast<Real>(i), step, first); };
  for (int i = 0; i < kSegments; ++i) {
    const Real x = point(i);
    const Real sample = std::round(level(x));
    // The sample takes on half of the error in the middle of its segment.
    const Real chord = std::round(std::fma(function(point(i + 1)), levels_per_unit, sample) / 2);
    const Real error = chord - std::round(level(x + step / 2));
    samples_[i] = SaturatingCast<int16_t>(sample - std::round(error / 2));
  }
  samples_[kSegments] = SaturatingCast<int16_t>(std::round(level(last)));
}

template InterpolatedTable::InterpolatedTable(const std::function<float(float)>&, float, int32_t,
                                              float);
template InterpolatedTable::InterpolatedTable(const std::function<double(double)>&, double, int32_t,
                                              double);

int32_t InterpolatedTable::operator()(int64_t level) const {
  const auto position = static_cast<int>(std::clamp<int64_t>(level, INT16_MIN, INT16_MAX) + 32768);
  const int16_t left = samples_[position / 128];
  const auto rise = static_cast<int16_t>(samples_[position / 128 + 1] - left);
  return static_cast<int16_t>(left + ((rise * (position % 128) + 64) >> 7));
}

}  // namespace flatlite::reference
