#include "quantization/tune/rounding.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "quantization/plan/weights.h"

namespace flatlite::quantization {
namespace {

// Longer rows are rounded in parts, since the work grows with the square of a part.
constexpr int64_t kLongestPart = 256;

// The inputs' covariance for some columns of one group's rows, as U D U' with U unit upper
// triangular. The error of a row e is then the sum over j of D[j] (e . U[:, j])^2, whose term j
// involves only the columns up to j.
class Covariance {
 public:
  Covariance(const Layer& layer, std::span<const float> patches, int64_t group, int64_t first,
             int64_t size)
      : size_(size), lower_(size * size), diagonal_(size) {
    const int64_t patch_size = layer.taps() * layer.inputs;
    const auto count = static_cast<int64_t>(patches.size()) / patch_size;
    // Centred, since the bias takes care of the mean.
    std::vector<float> columns(size * count);
    for (int64_t j = 0; j < size; ++j) {
      const int64_t k = first + j;
      const int64_t offset = k / layer.depth * layer.inputs + group * layer.depth + k % layer.depth;
      float* column = columns.data() + j * count;
      double sum = 0;
      for (int64_t i = 0; i < count; ++i) sum += column[i] = patches[i * patch_size + offset];
      const auto mean = static_cast<float>(sum / static_cast<double>(count));
      for (int64_t i = 0; i < count; ++i) column[i] -= mean;
    }
    double trace = 0;
    for (int64_t j = 0; j < size; ++j) {
      for (int64_t i = 0; i <= j; ++i)
        At(j, i) = Dot(&columns[i * count], &columns[j * count], count);
      trace += At(j, j);
    }
    // The fewer the patches, the less their covariance is trusted.
    const double doubt = 0.5 * static_cast<double>(size) / static_cast<double>(count);
    for (int64_t j = 0; j < size; ++j) {
      At(j, j) +=
          doubt * At(j, j) + (0.002 + 0.1 * doubt) * trace / static_cast<double>(size) + 1e-30;
    }
    Factor();
  }

  // Returns the error that remains.
  double Round(const float* weights, float scale, int8_t* rounded) const {
    std::vector<double> errors(size_);
    double cost = 0;
    for (int64_t j = 0; j < size_; ++j) {
      const double* coupling = &lower_[j * size_];
      double inherited = 0;
#pragma omp simd reduction(+ : inherited)
      for (int64_t i = 0; i < j; ++i) inherited += errors[i] * coupling[i];
      const double exact = static_cast<double>(weights[j]) / scale;
      const double level =
          std::fmin(std::fmax(std::round(exact + inherited), -kWeightLevels), kWeightLevels);
      rounded[j] = static_cast<int8_t>(level);
      errors[j] = exact - level;
      cost += diagonal_[j] * (errors[j] + inherited) * (errors[j] + inherited);
    }
    return cost * scale * scale;
  }

 private:
  static double Dot(const float* a, const float* b, int64_t count) {
    float sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(16)
    for (int64_t i = 0; i < count; ++i) sum += a[i] * b[i];
    return sum;
  }

  double& At(int64_t row, int64_t column) { return lower_[row * size_ + column]; }

  // Leaves column j of U in row j.
  void Factor() {
    for (int64_t j = size_ - 1; j >= 0; --j) {
      diagonal_[j] = At(j, j);
      const double* pivot = &At(j, 0);
      for (int64_t row = 0; row < j; ++row) {
        const double factor = pivot[row] / diagonal_[j];
        double* target = &At(row, 0);
#pragma omp simd
        for (int64_t i = 0; i <= row; ++i) target[i] -= factor * pivot[i];
      }
      for (int64_t i = 0; i < j; ++i) At(j, i) /= diagonal_[j];
    }
  }

  int64_t size_;
  std::vector<double> lower_;
  std::vector<double> diagonal_;
};

float BestCompensatedScale(const Covariance& covariance, std::span<const float> row, float least) {
  least = std::max(least, RangeOf(row).WithZero().magnitude() / kWeightLevels);
  std::vector<int8_t> scratch(row.size());
  std::pair<double, float> best{kInfinity, least};
  for (int trial = 0; trial < kTrialScales; ++trial) {
    const float scale = TrialScale(least, trial);
    best = std::min(best, {covariance.Round(row.data(), scale, scratch.data()), scale});
  }
  return best.second;
}

}  // namespace

Tensor RoundWithCompensation(const Layer& layer, const Tensor& rows, std::span<const float> patches,
                             const Tensor& nearest, std::span<const float> least_scales,
                             ThreadPool& threads) {
  Quantization parameters = *nearest.quantization();
  const int64_t length = layer.row_size();
  const int64_t parts = (length + kLongestPart - 1) / kLongestPart;
  const int64_t rows_per_group = layer.outputs / layer.groups();
  Tensor rounded = Tensor::Uninitialized(DType::kI8, rows.dims());
  threads.ParallelFor(layer.groups() * parts, [&](int64_t task, int) {
    const int64_t group = task / parts;
    const int64_t first = task % parts * length / parts;
    const int64_t size = (task % parts + 1) * length / parts - first;
    const Covariance covariance(layer, patches, group, first, size);
    for (int64_t row = group * rows_per_group; row < (group + 1) * rows_per_group; ++row) {
      const std::span<const float> weights =
          rows.values<float>().subspan(row * length + first, size);
      if (parameters.per_channel() && length <= kShortRow) {
        parameters.scales[row] = BestCompensatedScale(covariance, weights, least_scales[row]);
      }
      covariance.Round(weights.data(), parameters.scale(row),
                       rounded.mutable_data<int8_t>() + row * length + first);
    }
  });
  return layer.FromRows(rounded).WithQuantization(std::make_shared<const Quantization>(parameters));
}

}  // namespace flatlite::quantization
