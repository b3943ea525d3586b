#include "quantization/tune/rounding.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "quantization/plan/weights.h"
#include "quantization/tune/covariance.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

// Longer rows are fitted in parts, since the work grows with the square of a part.
constexpr int64_t kLongestPart = 384;
constexpr int64_t kFewestToLearnFrom = 16;
// Sums of products must stay finite in float32.
constexpr float kLargestFitted = 1e12F;
// The results' scales leave the kernels' multipliers room to double.
constexpr float kMostScaleGrowth = 1.5F;

// The patches are split in two, so that a fit to one half can be tested on the other.
using Halves = std::array<Tensor, 2>;

// Returns matrices with a row for each patch element, centred because the bias corrects the mean.
absl::StatusOr<Halves> CentredHalves(std::vector<float> patches, int64_t patch_size) {
  const int64_t count = std::ssize(patches) / patch_size / 2;
  std::vector<double> sums(patch_size);
  for (const float* patch = patches.data(); patch < patches.data() + 2 * count * patch_size;
       patch += patch_size) {
#pragma omp simd
    for (int64_t i = 0; i < patch_size; ++i) sums[i] += patch[i];
  }
  Halves halves;
  for (const int half : {0, 1}) {
    const auto part = std::span(patches).subspan(half * count * patch_size, count * patch_size);
    FL_ASSIGN_OR_RETURN(halves[half], Transposed(Tensor::View(DType::kF32, {count, patch_size},
                                                              std::as_bytes(part), nullptr)));
    for (int64_t i = 0; i < patch_size; ++i) {
      const auto mean = static_cast<float>(sums[i] / static_cast<double>(2 * count));
      float* row = halves[half].mutable_data<float>() + i * count;
#pragma omp simd
      for (int64_t j = 0; j < count; ++j) row[j] -= mean;
    }
  }
  return halves;
}

// a + factor * b
Tensor PlusMultiple(const Tensor& a, float factor, const Tensor& b) {
  Tensor result = Tensor::Uninitialized(DType::kF32, a.dims());
  const float* x = a.data<float>();
  const float* y = b.data<float>();
  float* sum = result.mutable_data<float>();
  const int64_t size = a.size();
#pragma omp simd
  for (int64_t i = 0; i < size; ++i) sum[i] = x[i] + factor * y[i];
  return result;
}

std::span<const float> RowOf(const Tensor& matrix, int64_t row) {
  return matrix.values<float>().subspan(row * matrix.dim(1), matrix.dim(1));
}

double SumOfProducts(const Tensor& a, const Tensor& b) {
  double sum = 0;
  for (int64_t i = 0; i < a.size(); ++i) sum += double{a.data<float>()[i]} * b.data<float>()[i];
  return sum;
}

Tensor SolveRows(const Covariance& covariance, const Tensor& rows) {
  Tensor result = Tensor::Uninitialized(DType::kF32, rows.dims());
  for (int64_t row = 0; row < rows.dim(0); ++row) {
    std::vector<double> vector(RowOf(rows, row).begin(), RowOf(rows, row).end());
    covariance.Solve(vector);
    std::copy(vector.begin(), vector.end(), result.mutable_data<float>() + row * rows.dim(1));
  }
  return result;
}

// Some columns of the rows that read the same inputs.
struct Part {
  int64_t group = 0;
  int64_t first = 0;
  int64_t size = 0;
};

class Refitter {
 public:
  Refitter(const Weighted& layer, const Tensor& rows, Halves exact, Halves rounded,
           const Tensor& nearest, std::span<const float> least_scales)
      : layer_(layer),
        rows_(rows),
        exact_(std::move(exact)),
        rounded_(std::move(rounded)),
        least_scales_(least_scales),
        group_rows_(layer.outputs / layer.groups()),
        parameters_(*nearest.quantization()),
        levels_(Tensor::Uninitialized(DType::kI8, rows.dims())) {}

  // Groups share nothing, and may be fitted side by side.
  absl::Status FitGroup(int64_t group) {
    const int64_t length = layer_.row_size();
    const Part whole{group, 0, length};
    Halves misses;  // What each row's result lacks, for each patch.
    for (const int half : {0, 1}) {
      const Tensor errors =
          PlusMultiple(InputsOf(exact_[half], whole), -1, InputsOf(rounded_[half], whole));
      FL_ASSIGN_OR_RETURN(misses[half], Results(WeightsOf(whole), errors));
    }
    const int64_t parts = (length + kLongestPart - 1) / kLongestPart;
    for (int64_t i = 0; i < parts; ++i) {
      const int64_t first = i * length / parts;
      FL_RETURN_IF_ERROR(FitPart({group, first, (i + 1) * length / parts - first}, misses));
    }
    return absl::OkStatus();
  }

  Tensor Finish() const {
    return layer_.FromRows(levels_).WithQuantization(
        std::make_shared<const Quantization>(parameters_));
  }

 private:
  static absl::StatusOr<Tensor> Results(const Tensor& weights, const Tensor& inputs) {
    FL_ASSIGN_OR_RETURN(const Tensor patches, Transposed(inputs));
    return RowProducts(weights, patches);
  }

  Tensor InputsOf(const Tensor& all, Part part) const {
    Tensor inputs = Tensor::Uninitialized(DType::kF32, {part.size, all.dim(1)});
    for (int64_t j = 0; j < part.size; ++j) {
      const int64_t k = part.first + j;
      const int64_t row =
          k / layer_.depth * layer_.inputs + part.group * layer_.depth + k % layer_.depth;
      std::ranges::copy(RowOf(all, row), inputs.mutable_data<float>() + j * all.dim(1));
    }
    return inputs;
  }

  Tensor WeightsOf(Part part) const {
    Tensor weights = Tensor::Uninitialized(DType::kF32, {group_rows_, part.size});
    for (int64_t i = 0; i < group_rows_; ++i) {
      std::ranges::copy(RowOf(rows_, part.group * group_rows_ + i).subspan(part.first, part.size),
                        weights.mutable_data<float>() + i * part.size);
    }
    return weights;
  }

  // The share of a least-squares change to apply. The change is fitted on one half and its best
  // share found on the other, then raised because both halves together have half the noise.
  absl::StatusOr<float> Trust(const Halves& products, const Halves& gradients) const {
    FL_ASSIGN_OR_RETURN(const Covariance first, Covariance::Of(products[0], rounded_[0].dim(1)));
    const Tensor change = SolveRows(first, gradients[0]);
    FL_ASSIGN_OR_RETURN(const Tensor effect, RowProducts(change, products[1]));
    const double best = SumOfProducts(change, gradients[1]) / SumOfProducts(change, effect);
    return best > 0 ? static_cast<float>(std::min(2 / (1 + 1 / best), 1.0)) : 0.0F;
  }

  absl::Status FitPart(Part part, Halves& misses) {
    Halves inputs;
    Halves products;
    Halves gradients;
    for (const int half : {0, 1}) {
      inputs[half] = InputsOf(rounded_[half], part);
      FL_ASSIGN_OR_RETURN(products[half], RowProducts(inputs[half], inputs[half]));
      FL_ASSIGN_OR_RETURN(gradients[half], RowProducts(misses[half], inputs[half]));
    }
    FL_ASSIGN_OR_RETURN(
        const Covariance covariance,
        Covariance::Of(PlusMultiple(products[0], 1, products[1]), 2 * inputs[0].dim(1)));
    FL_ASSIGN_OR_RETURN(const float trust, Trust(products, gradients));
    const Tensor weights = WeightsOf(part);
    const Tensor fitted = PlusMultiple(
        weights, trust, SolveRows(covariance, PlusMultiple(gradients[0], 1, gradients[1])));
    const Tensor change = PlusMultiple(Round(part, fitted, covariance), -1, weights);
    if (part.first + part.size == layer_.row_size()) return absl::OkStatus();
    for (const int half : {0, 1}) {
      FL_ASSIGN_OR_RETURN(const Tensor gained, Results(change, inputs[half]));
      misses[half] = PlusMultiple(misses[half], -1, gained);
    }
    return absl::OkStatus();
  }

  // Returns the real numbers that the levels stand for.
  Tensor Round(Part part, const Tensor& weights, const Covariance& covariance) {
    Tensor real = Tensor::Uninitialized(DType::kF32, weights.dims());
    for (int64_t i = 0; i < group_rows_; ++i) {
      const int64_t row = part.group * group_rows_ + i;
      if (parameters_.per_channel() && part.size == layer_.row_size()) {
        parameters_.scales[row] = BestScale(row, RowOf(weights, i), covariance);
      }
      const float scale = parameters_.scale(row);
      int8_t* levels = levels_.mutable_data<int8_t>() + row * layer_.row_size() + part.first;
      covariance.Round(RowOf(weights, i), scale, levels);
      std::transform(levels, levels + part.size, real.mutable_data<float>() + i * part.size,
                     [&](int8_t level) { return scale * static_cast<float>(level); });
    }
    return real;
  }

  float BestScale(int64_t row, std::span<const float> weights, const Covariance& covariance) const {
    const float least = std::max(least_scales_[row],
                                 std::min(RangeOf(weights).WithZero().magnitude() / kWeightLevels,
                                          kMostScaleGrowth * parameters_.scale(row)));
    if (std::ssize(weights) > kShortRow) return least;
    std::vector<int8_t> scratch(weights.size());
    std::pair<double, float> best{kInfinity, least};
    for (int trial = 0; trial < kTrialScales; ++trial) {
      const float scale = TrialScale(least, trial);
      best = std::min(best, {covariance.Round(weights, scale, scratch.data()), scale});
    }
    return best.second;
  }

  const Weighted& layer_;
  const Tensor& rows_;
  Halves exact_;
  Halves rounded_;
  std::span<const float> least_scales_;
  int64_t group_rows_;
  Quantization parameters_;
  Tensor levels_;
};

}  // namespace

absl::StatusOr<std::optional<Tensor>> RefitWeights(const Weighted& layer, const Tensor& rows,
                                                   PatchPairs patches, const Tensor& nearest,
                                                   std::span<const float> least_scales,
                                                   ThreadPool& threads) {
  const int64_t patch_size = layer.taps() * layer.inputs;
  const float magnitude = RangeOf(patches.exact).magnitude() * (1 + RangeOf(rows).magnitude());
  if (std::ssize(patches.exact) < kFewestToLearnFrom * patch_size ||
      !(magnitude < kLargestFitted)) {
    return std::nullopt;
  }
  FL_ASSIGN_OR_RETURN(Halves exact, CentredHalves(std::move(patches.exact), patch_size));
  FL_ASSIGN_OR_RETURN(Halves rounded, CentredHalves(std::move(patches.rounded), patch_size));
  Refitter refitter(layer, rows, std::move(exact), std::move(rounded), nearest, least_scales);
  std::vector<absl::Status> statuses(layer.groups());
  threads.ParallelFor(layer.groups(),
                      [&](int64_t group, int) { statuses[group] = refitter.FitGroup(group); });
  for (const absl::Status& status : statuses) FL_RETURN_IF_ERROR(status);
  return refitter.Finish();
}

}  // namespace flatlite::quantization
