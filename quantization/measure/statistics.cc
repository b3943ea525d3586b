#include "quantization/measure/statistics.h"

#include <algorithm>

namespace flatlite::quantization {
namespace {

// Few channels are gathered several rows at a time, so that vectors stay full.
constexpr int64_t kNarrowestSweep = 64;

void SweepRanges(const float* x, int64_t size, int64_t width, float* lo, float* hi) {
  int64_t start = 0;
  for (; start + 4 * width <= size; start += 4 * width) {
    const float* row = x + start;
#pragma omp simd
    for (int64_t c = 0; c < width; ++c) {
      const float a = row[c], b = row[width + c], d = row[2 * width + c], e = row[3 * width + c];
      float least = lo[c], most = hi[c];
      least = a < least ? a : least;
      most = a > most ? a : most;
      least = b < least ? b : least;
      most = b > most ? b : most;
      least = d < least ? d : least;
      most = d > most ? d : most;
      lo[c] = e < least ? e : least;
      hi[c] = e > most ? e : most;
    }
  }
  for (; start < size; start += width) {
    const float* row = x + start;
    const int64_t count = std::min(width, size - start);
#pragma omp simd
    for (int64_t c = 0; c < count; ++c) {
      lo[c] = row[c] < lo[c] ? row[c] : lo[c];
      hi[c] = row[c] > hi[c] ? row[c] : hi[c];
    }
  }
}

void SweepSums(const float* x, int64_t size, int64_t width, float* sums, float* squares) {
  for (int64_t start = 0; start < size; start += width) {
    const float* row = x + start;
    const int64_t count = std::min(width, size - start);
#pragma omp simd
    for (int64_t c = 0; c < count; ++c) {
      sums[c] += row[c];
      squares[c] += row[c] * row[c];
    }
  }
}

}  // namespace

void ValueStatistics::Add(const ValueStatistics& other) {
  range = range.Union(other.range);
  samples += other.samples;
  elements += other.elements;
  rows += other.rows;
  summed_rows += other.summed_rows;
  channels.resize(std::max(channels.size(), other.channels.size()));
  for (size_t c = 0; c < other.channels.size(); ++c) {
    channels[c].range = channels[c].range.Union(other.channels[c].range);
    channels[c].sum += other.channels[c].sum;
    channels[c].squares += other.channels[c].squares;
  }
  patches.Add(other.patches);
  lowest_peak = std::min(lowest_peak, other.lowest_peak);
  fixed_signal += other.fixed_signal;
  fixed_noise += other.fixed_noise;
  probes.insert(probes.end(), other.probes.begin(), other.probes.end());
}

double ValueStatistics::Variance(int64_t channel) const {
  const double count = static_cast<double>(std::max<int64_t>(summed_rows, 1));
  const double mean = channels[channel].sum / count;
  return std::max(channels[channel].squares / count - mean * mean, 0.0);
}

void ValueStatistics::Clamp(Range bounds) {
  range = range.Within(bounds);
  for (ChannelStatistics& channel : channels) channel.range = channel.range.Within(bounds);
}

void ValueStatistics::Multiply(const std::vector<float>& factors) {
  range = {};
  needed = kAllNumbers;
  for (size_t c = 0; c < channels.size(); ++c) {
    ChannelStatistics& channel = channels[c];
    channel.range = {channel.range.lo * factors[c], channel.range.hi * factors[c]};
    channel.sum *= factors[c];
    channel.squares *= factors[c] * factors[c];
    range = range.Union(channel.range);
  }
}

void Observe(const Tensor& tensor, bool by_channel, bool with_sums, ValueStatistics& statistics) {
  statistics.samples = 1;
  statistics.elements += tensor.size();
  if (tensor.size() == 0) {
    statistics.range = statistics.range.WithZero();
    return;
  }
  const int64_t channels = by_channel ? tensor.dim(-1) : 1;
  const int64_t width = channels * ((kNarrowestSweep + channels - 1) / channels);
  std::vector<float> lo(width, kInfinity);
  std::vector<float> hi(width, -kInfinity);
  SweepRanges(tensor.data<float>(), tensor.size(), width, lo.data(), hi.data());
  for (int64_t c = 0; c < width; ++c) statistics.range = statistics.range.Union({lo[c], hi[c]});
  if (!by_channel) return;

  std::vector<float> sums(width);
  std::vector<float> squares(width);
  statistics.rows += tensor.size() / channels;
  if (with_sums) {
    SweepSums(tensor.data<float>(), tensor.size(), width, sums.data(), squares.data());
    statistics.summed_rows += tensor.size() / channels;
  }
  statistics.channels.resize(channels);
  for (int64_t start = 0; start < width; start += channels) {
    for (int64_t c = 0; c < channels; ++c) {
      ChannelStatistics& channel = statistics.channels[c];
      channel.range = channel.range.Union({lo[start + c], hi[start + c]});
      channel.sum += sums[start + c];
      channel.squares += squares[start + c];
    }
  }
}

}  // namespace flatlite::quantization
