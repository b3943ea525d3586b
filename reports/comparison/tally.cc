#include "reports/comparison/tally.h"

#include <algorithm>
#include <cmath>

#include "graph/rounding.h"

namespace flatlite {

bool IsReal(const Type& type) { return IsFloat(type.dtype) || type.quantization != nullptr; }

double ToDecibels(double signal, double noise) {
  if (noise == 0) return kMaxSqnr;
  if (!std::isfinite(noise) || signal == 0) return -kMaxSqnr;
  return std::clamp(10 * std::log10(signal / noise), -kMaxSqnr, kMaxSqnr);
}

void Tally::AddNumber(double expected, double actual) {
  if (std::isfinite(expected)) {
    signal_ += expected * expected;
    difference_.max_magnitude = std::max(difference_.max_magnitude, std::abs(expected));
  }
  if (expected == actual || (std::isnan(expected) && std::isnan(actual))) return;
  const double error = std::isnan(expected - actual) ? kInfinity : std::abs(expected - actual);
  noise_ += error * error;
  difference_.max_error = std::max(difference_.max_error, error);
  ++difference_.unequal;
}

// The quick way, for float32 tensors. Adds nothing and returns false unless all is finite.
bool Tally::AddFinite(const Tensor& expected, const Tensor& actual) {
  const float* a = expected.data<float>();
  const float* b = actual.data<float>();
  const int64_t size = expected.size();
  double signal = 0;
  double noise = 0;
  float magnitude = 0;
  float largest = 0;
  int64_t unequal = 0;
#pragma omp simd reduction(+ : signal, noise, unequal) reduction(max : magnitude, largest)
  for (int64_t i = 0; i < size; ++i) {
    const float error = std::abs(a[i] - b[i]);
    const float absolute = std::abs(a[i]);
    signal += static_cast<double>(absolute) * absolute;
    noise += static_cast<double>(error) * error;
    magnitude = absolute > magnitude ? absolute : magnitude;
    largest = error > largest ? error : largest;
    unequal += error > 0 ? 1 : 0;
  }
  if (!std::isfinite(signal + noise)) return false;
  signal_ += signal;
  noise_ += noise;
  difference_.max_magnitude = std::max<double>(difference_.max_magnitude, magnitude);
  difference_.max_error = std::max<double>(difference_.max_error, largest);
  difference_.unequal += unequal;
  return true;
}

void Tally::Add(const Tensor& expected, const Tensor& actual) {
  const int64_t size = expected.size();
  const auto either = [&](DType dtype) {
    return expected.dtype() == dtype || actual.dtype() == dtype;
  };
  const bool numbers = !either(DType::kString) && !either(DType::kC64);
  if (size != actual.size() || (!numbers && expected.dtype() != actual.dtype())) {
    difference_.elements += std::max(size, actual.size());
    difference_.unequal += std::max(size, actual.size());
    difference_.max_error = noise_ = kInfinity;
    return;
  }
  difference_.elements += size;
  if (either(DType::kString)) {
    for (int64_t i = 0; i < size; ++i) AddNumber(1, expected.StringAt(i) == actual.StringAt(i));
  } else if (either(DType::kC64)) {
    for (int64_t i = 0; i < 2 * size; ++i) {
      AddNumber(expected.data<float>()[i], actual.data<float>()[i]);
    }
  } else if (IsReal(expected.type()) || IsReal(actual.type())) {
    const Tensor a = RealTensor(expected);
    const Tensor b = RealTensor(actual);
    if (AddFinite(a, b)) return;
    for (int64_t i = 0; i < size; ++i) AddNumber(a.data<float>()[i], b.data<float>()[i]);
  } else {
    for (int64_t i = 0; i < size; ++i) AddNumber(expected.NumberAt(i), actual.NumberAt(i));
  }
}

void Tally::AddRescaled(const Tensor& expected, const Tensor& actual) {
  if (expected.size() == 0 || expected.rank() == 0) return;
  const Tensor a = RealTensor(expected);
  const Tensor b = RealTensor(actual);
  const int64_t width = expected.dim(-1);
  channels_.resize(std::max<size_t>(channels_.size(), width));
  std::vector<float> sums(3 * width);
  float* sum = sums.data();
  for (int64_t start = 0; start < a.size(); start += width) {
    const float* x = a.data<float>() + start;
    const float* y = b.data<float>() + start;
#pragma omp simd
    for (int64_t c = 0; c < width; ++c) {
      sum[c] += x[c] * x[c];
      sum[width + c] += x[c] * y[c];
      sum[2 * width + c] += y[c] * y[c];
    }
  }
  for (int64_t c = 0; c < width; ++c) {
    channels_[c].expected += sum[c];
    channels_[c].mixed += sum[width + c];
    channels_[c].actual += sum[2 * width + c];
  }
  difference_.elements += a.size();
}

void Tally::Add(const Tally& other) {
  signal_ += other.signal_;
  noise_ += other.noise_;
  difference_.max_error = std::max(difference_.max_error, other.difference_.max_error);
  difference_.max_magnitude = std::max(difference_.max_magnitude, other.difference_.max_magnitude);
  difference_.elements += other.difference_.elements;
  difference_.unequal += other.difference_.unequal;
  channels_.resize(std::max(channels_.size(), other.channels_.size()));
  for (size_t c = 0; c < other.channels_.size(); ++c) {
    channels_[c].expected += other.channels_[c].expected;
    channels_[c].mixed += other.channels_[c].mixed;
    channels_[c].actual += other.channels_[c].actual;
  }
}

Difference Tally::difference() const {
  double signal = signal_;
  double noise = noise_;
  for (const ChannelProducts& channel : channels_) {
    const double explained =
        channel.actual > 0 ? channel.mixed * channel.mixed / channel.actual : 0;
    signal += channel.expected;
    noise += std::max(channel.expected - explained, 0.0);
  }
  Difference result = difference_;
  result.sqnr = ToDecibels(signal, noise);
  return result;
}

}  // namespace flatlite
