#include "quantization/tune/clipping.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace flatlite::quantization {
namespace {

constexpr int kLevelCount = 256;
// The most elements to count for one value. More would cost time and tell little.
constexpr int64_t kMostCounted = 1 << 21;
// With fewer, the extremes that were seen understate the tails.
constexpr int64_t kFewestCounted = 1 << 13;
// A range grows by this over sqrt(count): by 60% for 25 numbers, and by 6% for 2,500.
constexpr double kHeadroom = 3;
// A histogram says too little about ranges of fewer of its levels.
constexpr int kNarrowestLevels = 16;

// For each level, the squared error of moving all those before it up to it, times `caution`.
template <class Iterator>
std::vector<double> CostsOfClipping(Iterator counts, double caution) {
  std::vector<double> costs(kLevelCount);
  int64_t clipped = 0;
  int64_t distances = 0;
  int64_t squares = 0;
  for (int edge = 1; edge < kLevelCount; ++edge) {
    clipped += counts[edge - 1];
    squares += 2 * distances + clipped;
    distances += clipped;
    costs[edge] = caution * static_cast<double>(squares);
  }
  return costs;
}

}  // namespace

void LevelCounts::Add(const Tensor& tensor, int64_t tensors) {
  parameters = tensor.quantization();
  counts.resize(kLevelCount);
  int64_t stride = 1 + tensor.size() * tensors / kMostCounted;
  // Every channel gets its turn.
  while (stride > 1 && std::gcd(stride, tensor.dim(-1)) > 1) ++stride;
  const int8_t* levels = tensor.data<int8_t>();
  // Runs of one level, such as a ReLU's zero, would make each count wait for the one before it.
  std::array<std::array<int32_t, kLevelCount>, 4> parts{};
  const int64_t size = tensor.size();
  int64_t i = 0;
  for (; i + 3 * stride < size; i += 4 * stride) {
    ++parts[0][levels[i] + 128];
    ++parts[1][levels[i + stride] + 128];
    ++parts[2][levels[i + 2 * stride] + 128];
    ++parts[3][levels[i + 3 * stride] + 128];
  }
  for (; i < size; i += stride) ++counts[levels[i] + 128];
  for (int level = 0; level < kLevelCount; ++level)
    counts[level] += parts[0][level] + parts[1][level] + parts[2][level] + parts[3][level];
}

Range LeastErrorRange(const LevelCounts& levels, double caution) {
  const std::vector<int64_t>& counts = levels.counts;
  const int zero = static_cast<int>(levels.parameters->zero_point()) + 128;
  const int64_t total = std::accumulate(counts.begin(), counts.end(), int64_t{0});
  if (total < kFewestCounted) return kAllNumbers;
  // What clipping at each level costs, on that level's side of zero.
  const std::vector<double> below = CostsOfClipping(counts.begin(), caution);
  std::vector<double> above = CostsOfClipping(counts.rbegin(), caution);
  std::ranges::reverse(above);
  // A ReLU's zeros are exact at any scale.
  const auto rounded = static_cast<double>(total - (zero == 0 ? counts[0] : 0));
  const auto cost = [&](int lo, int hi) {
    const double step = (hi - lo) / 255.0;
    return below[lo] + above[hi] + rounded * step * step / 12;
  };
  int best_lo = 0;
  int best_hi = kLevelCount - 1;
  double least = cost(best_lo, best_hi);
  for (int lo = 0; lo <= zero; ++lo) {
    for (int hi = std::max(zero, lo + kNarrowestLevels); hi < kLevelCount; ++hi) {
      if (cost(lo, hi) < least) {
        least = cost(lo, hi);
        best_lo = lo;
        best_hi = hi;
      }
    }
  }
  const float scale = levels.parameters->scale();
  return {best_lo == 0 ? -kInfinity : static_cast<float>(best_lo - zero) * scale,
          best_hi == kLevelCount - 1 ? kInfinity : static_cast<float>(best_hi - zero) * scale};
}

bool AddHeadroom(const Model& model, DType activations, Statistics& statistics) {
  bool widened = false;
  for (const auto& function : model.functions()) {
    FunctionStatistics& values = statistics[*function];
    for (const Node& node : function->nodes()) {
      for (const Value* result : node.outputs()) {
        ValueStatistics& seen = values[result->id()];
        const bool spare = activations == DType::kI16;
        if (seen.elements == 0 || (seen.elements >= kFewestCounted && !spare)) continue;
        const auto factor =
            static_cast<float>(spare ? 2 : 1 + kHeadroom / std::sqrt(seen.elements));
        seen.range = Range{seen.range.lo * factor, seen.range.hi * factor}
                         .Within(seen.needed)
                         .Union(seen.range);
        widened = true;
      }
    }
  }
  return widened;
}

void ClipRanges(const Model& model, const ValueTable<LevelCounts>& levels, double caution,
                Statistics& statistics) {
  for (const auto& function : model.functions()) {
    FunctionStatistics& values = statistics[*function];
    const std::vector<LevelCounts>& counted = levels.at(*function);
    for (size_t id = 0; id < std::min(values.size(), counted.size()); ++id) {
      if (counted[id].parameters) values[id].Clamp(LeastErrorRange(counted[id], caution));
    }
  }
}

}  // namespace flatlite::quantization
