#include "quantization/int4/levels.h"

#include <algorithm>
#include <cmath>

#include "graph/rounding.h"

namespace flatlite::quantization {
namespace {

constexpr float kSmallestHalf = 0x1p-24F;
constexpr float kMostUnits = 255;
// The largest weight of each row must lie between these for its blocks' scales to be float16.
constexpr Range kRowsThatBlocksHold{1e-5F, 1e5F};
// Trial scales shrink from the one that clips nothing. A long row gains by clipping more.
constexpr int kInt4Trials = 14;
constexpr float kRowTrialRatio = 0.93F;
constexpr float kBlockTrialRatio = 0.97F;

float Int4Error(std::span<const float> weights, const float* importance, float scale,
                float lowest) {
  const float* numbers = weights.data();
  const float inverse = 1 / scale;
  const size_t count = weights.size();
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t i = 0; i < count; ++i) {
    const float error = numbers[i] * inverse - Int4Level(numbers[i] * inverse, lowest);
    sum += importance[i] * error * error;
  }
  return sum;
}

float LeastErrorScale(std::span<const float> weights, const float* importance, Int4Form form) {
  const Range range = RangeOf(weights).WithZero();
  const float widest =
      std::max({range.hi / Int4Form::kHighest, range.lo / form.lowest, kSmallestScale});
  const float ratio = form.block_size != 0 ? kBlockTrialRatio : kRowTrialRatio;
  std::pair<float, float> best{kInfinity, widest};
  float share = form.block_size != 0 ? 1 / (ratio * ratio * ratio) : 1;
  for (int trial = 0; trial < kInt4Trials; ++trial, share *= ratio) {
    const float error = Int4Error(weights, importance, widest * share, form.lowest);
    best = std::min(best, {error * share * share, widest * share});
  }
  return best.second;
}

bool BlocksHold(const Tensor& matrix) {
  for (int64_t start = 0; start < matrix.size(); start += matrix.dim(1)) {
    const float largest = RangeOf(matrix.values<float>().subspan(start, matrix.dim(1))).magnitude();
    if (largest != 0 && (largest < kRowsThatBlocksHold.lo || largest > kRowsThatBlocksHold.hi))
      return false;
  }
  return true;
}

}  // namespace

Int4Form Int4Form::For(const Tensor& matrix, int64_t block_size, bool is_multiplied) {
  if (block_size != 0 && matrix.dim(1) % block_size == 0 && BlocksHold(matrix.Materialized())) {
    return {block_size};
  }
  // Before LiteRT 2.4, the dense kernel for one scale a row lets -8 spill into its neighbour.
  return {.lowest = is_multiplied ? -7.0F : -8.0F};
}

float UnitOfBlockScales(std::span<const float> scales) {
  float unit = kSmallestHalf;
  for (const float largest = RangeOf(scales).hi; largest > kMostUnits * unit;) unit *= 2;
  return unit;
}

QuantizationPtr ChooseInt4Scales(const Tensor& matrix, Int4Form form,
                                 std::span<const float> importance) {
  const Tensor whole = matrix.Materialized();
  const int64_t width = whole.dim(1);
  const std::vector<float> ones(importance.empty() ? width : 0, 1);
  if (importance.empty()) importance = ones;
  const int64_t run = form.block_size != 0 ? form.block_size : width;
  std::vector<float> scales;
  for (int64_t start = 0; start < whole.size(); start += run) {
    scales.push_back(LeastErrorScale(whole.values<float>().subspan(start, run),
                                     &importance[start % width], form));
  }
  if (form.block_size == 0) return PerChannel(std::move(scales), 0);
  for (size_t first = 0; first < scales.size(); first += width / run) {
    const std::span<float> row = std::span(scales).subspan(first, width / run);
    const float unit = UnitOfBlockScales(row);
    // A scale of zero would make XNNPACK refuse the whole file.
    for (float& scale : row) scale = std::max(std::round(scale / unit), 1.0F) * unit;
  }
  return InBlocks(std::move(scales), static_cast<int>(run));
}

Tensor RoundToInt4(const Tensor& matrix, Int4Form form) {
  const QuantizationPtr parameters = ChooseInt4Scales(matrix, form, {});
  const auto fill = [matrix, form, parameters](Tensor& rounded) {
    const Tensor whole = matrix.Materialized();
    const float* numbers = whole.data<float>();
    std::byte* nibbles = rounded.mutable_raw();
    std::fill_n(nibbles, rounded.byte_size(), std::byte{0});
    const int64_t run = whole.size() / std::ssize(parameters->scales);
    int64_t i = 0;
    for (const float scale : parameters->scales) {
      for (const int64_t end = i + run; i < end; ++i) {
        SetNibble(nibbles, i, static_cast<int>(Int4Level(numbers[i] / scale, form.lowest)));
      }
    }
  };
  return Tensor::Deferred(DType::kI4, matrix.dims(), matrix.deferred_depth() + 1, fill)
      .WithQuantization(parameters);
}

}  // namespace flatlite::quantization
