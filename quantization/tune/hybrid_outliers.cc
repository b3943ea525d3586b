#include "quantization/tune/hybrid_outliers.h"

#include <algorithm>
#include <cmath>

#include "graph/compose/weighted.h"
#include "quantization/measure/input_rows.h"
#include "quantization/plan/weights.h"
#include "quantization/rewrite/weights_only.h"
#include "support/status.h"
#include "support/thread_pool.h"

namespace flatlite::quantization {
namespace {

constexpr RowDraw kOutlierDraw{.rows = 384, .samples = 12};
constexpr int64_t kFewestOutlierRows = 8;
constexpr int64_t kJudgedWeightRows = 192;
// An added operator is worth its run time only if at most this share of the error remains.
constexpr double kWorthAnOperator = 0.8;
// A channel that is small on the samples may be larger on other data, so each counts as at least
// this share of the median.
constexpr float kQuietest = 0.25F;
// Steps of int4 in a row's largest weight, allowing for some clipping.
constexpr float kInt4Steps = 8;

using Channels = std::vector<float>;

// The root of the mean of each column's square or fourth power, around `centres`.
Channels ColumnSizes(const Tensor& matrix, const Channels& centres, int power) {
  const int64_t width = matrix.dim(1);
  std::vector<double> sums(width);
  for (int64_t start = 0; start < matrix.size(); start += width) {
    const float* row = matrix.data<float>() + start;
    for (int64_t c = 0; c < width; ++c) {
      const double distance = row[c] - (centres.empty() ? 0 : centres[c]);
      sums[c] += power == 2 ? distance * distance : distance * distance * distance * distance;
    }
  }
  for (double& sum : sums) sum = std::pow(sum / static_cast<double>(matrix.dim(0)), 1.0 / power);
  return {sums.begin(), sums.end()};
}

Channels AgainstTheMedian(Channels sizes) {
  Channels sorted = sizes;
  std::erase(sorted, 0.0F);
  std::sort(sorted.begin(), sorted.end());
  const float median = sorted.empty() ? 1 : sorted[sorted.size() / 2];
  for (float& size : sizes) size = std::max(size / median, kQuietest);
  return sizes;
}

// Estimates the error that rounding its inputs and weights gives a group's results.
class GroupError {
 public:
  GroupError(const std::vector<Matrix>& matrices, const InputGroup& group, Tensor inputs)
      : inputs_(std::move(inputs)),
        means_(ColumnMeans(inputs_)),
        spreads_(ColumnSizes(inputs_, means_, 2)) {
    const int64_t width = inputs_.dim(1);
    std::vector<float> rows;
    for (const int index : group) {
      const Tensor whole = matrices[index].weights.Materialized();
      const int64_t count = std::min(whole.dim(0), kJudgedWeightRows / std::ssize(group) + 1);
      for (int64_t i = 0; i < count; ++i) {
        const float* row = whole.data<float>() + i * whole.dim(0) / count * width;
        rows.insert(rows.end(), row, row + width);
      }
      is_tied_ = is_tied_ || matrices[index].is_tied();
      for (const MatrixReader& product : matrices[index].products) {
        has_biases_ = has_biases_ && product.node->input(2) != nullptr;
      }
    }
    weights_ = Tensor::Of({std::ssize(rows) / width, width}, rows);
    columns_ = ColumnSizes(weights_, {}, 2);
  }

  const Channels& means() const { return means_; }

  // From moving nothing into the weights, at a strength of 0, to making all channels alike, at 1.
  Channels Factors(const Channels& shifts, float strength) const {
    Channels factors = AgainstTheMedian(ColumnSizes(inputs_, shifts, 4));
    const Channels columns = AgainstTheMedian(columns_);
    for (size_t c = 0; c < factors.size(); ++c) {
      factors[c] =
          std::pow(columns[c], std::min(strength, 1 - strength)) / std::pow(factors[c], strength);
    }
    return factors;
  }

  // Relative to the results' variance, with so many steps to the largest weight of each run.
  double With(const InputChange& change, float steps, int64_t run) const {
    const int64_t width = inputs_.dim(1);
    const Channels shifts = change.shifts.empty() ? Channels(width) : change.shifts;
    const Channels factors = change.factors.empty() ? Channels(width, 1) : change.factors;
    double signal = 0;
    double gain = 0;
    double table_signal = 0;
    Channels drives(width);
    for (int64_t c = 0; c < width; ++c) {
      const double squared = double{columns_[c]} * columns_[c];
      signal += squared * spreads_[c] * spreads_[c];
      gain += squared / (factors[c] * factors[c]);
      table_signal += squared;
    }
    for (int64_t c = 0; c < width; ++c) {
      // Bias correction cancels the error from the mean. A tied table's error also counts in
      // lookups.
      const double offset = has_biases_ ? 0 : means_[c] - shifts[c];
      const double power = (double{spreads_[c]} * spreads_[c] + offset * offset) / signal;
      drives[c] =
          static_cast<float>((power + (is_tied_ ? 1 / table_signal : 0)) * factors[c] * factors[c]);
    }
    return (InputSteps(shifts, factors) * gain / signal +
            WeightSteps(factors, drives, run) / (steps * steps)) /
           12;
  }

 private:
  // The mean square of the inputs' steps.
  double InputSteps(const Channels& shifts, const Channels& factors) const {
    Channels row(shifts.size());
    double sum = 0;
    for (int64_t start = 0; start < inputs_.size(); start += inputs_.dim(1)) {
      const float* x = inputs_.data<float>() + start;
      for (size_t c = 0; c < row.size(); ++c) row[c] = (x[c] - shifts[c]) * factors[c];
      sum += std::pow(RangeOf(row).WithZero().width() / 255, 2);
    }
    return sum / static_cast<double>(inputs_.dim(0));
  }

  // Over the runs of a mean row, the square of the largest weight times what drives the run.
  double WeightSteps(const Channels& factors, const Channels& drives, int64_t run) const {
    double sum = 0;
    for (int64_t start = 0; start < weights_.size(); start += run) {
      const float* weights = weights_.data<float>() + start;
      const int64_t first = start % weights_.dim(1);
      float largest = 0;
      float drive = 0;
      for (int64_t i = 0; i < run; ++i) {
        largest = std::max(largest, std::abs(weights[i]) / factors[first + i]);
        drive += drives[first + i];
      }
      sum += double{largest} * largest * drive;
    }
    return sum / static_cast<double>(weights_.dim(0));
  }

  Tensor inputs_;
  Channels means_;
  Channels spreads_;
  Tensor weights_;  // Some rows of each matrix.
  Channels columns_;
  bool is_tied_ = false;
  bool has_biases_ = true;
};

InputChange ChooseChange(const GroupError& error, bool int4, int64_t block_size) {
  const auto width = std::ssize(error.means());
  const int64_t run = block_size != 0 && width % block_size == 0 ? block_size : width;
  // Which width the weights get is not yet known, so the change must suit both.
  const auto cost_of = [&](const InputChange& change) {
    const double wide = error.With(change, kWeightLevels, width);
    const double both = int4 ? std::sqrt(wide * error.With(change, kInt4Steps, run)) : wide;
    return both / std::pow(kWorthAnOperator, !change.shifts.empty() + !change.factors.empty());
  };
  InputChange best;
  double least = cost_of(best);
  for (const Channels& shifts : {Channels(), error.means()}) {
    for (const float strength : {0.0F, 0.2F, 0.35F, 0.5F, 0.65F, 0.8F}) {
      InputChange change{shifts, strength > 0 ? error.Factors(shifts, strength) : Channels()};
      if (const double cost = cost_of(change); cost < least) {
        least = cost;
        best = std::move(change);
      }
    }
  }
  return best;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const InputChanges>> FindHybridOutliers(
    const Model& model, const Calibration& calibration, QuantizeMode mode, const Policy& policy) {
  const std::vector<Matrix> matrices = FindMatrices(model);
  const HybridReaders hybrid(model, policy);
  const auto may_change = [&](int index) {
    const Matrix& matrix = matrices[index];
    const auto reads_rows = [&](const MatrixReader& product) {
      const Weighted layer = *Weighted::Of(*product.node);
      return layer.is_constant() && layer.input()->dim(-1) == layer.depth;
    };
    return !matrix.products.empty() && hybrid.AreAll(matrix) &&
           std::ranges::all_of(matrix.products, reads_rows);
  };
  std::vector<InputGroup> groups = GroupByInput(matrices);
  std::erase_if(groups,
                [&](const InputGroup& group) { return !std::ranges::all_of(group, may_change); });
  RowDraw draw = kOutlierDraw;
  draw.threads = policy.threads;
  FL_ASSIGN_OR_RETURN(const std::vector<Tensor> inputs,
                      DrawInputRows(model, calibration, matrices, groups, draw));
  std::vector<InputChange> chosen(groups.size());
  ThreadPool(policy.threads).ParallelFor(std::ssize(groups), [&](int64_t i, int) {
    if (inputs[i].dim(0) < kFewestOutlierRows) return;
    chosen[i] = ChooseChange(GroupError(matrices, groups[i], inputs[i]),
                             ModeOf(mode).weights == DType::kI4, policy.block_size);
  });
  InputChanges changes;
  for (size_t i = 0; i < groups.size(); ++i) {
    if (chosen[i].shifts.empty() && chosen[i].factors.empty()) continue;
    changes[KeyOf(matrices[groups[i][0]].weights)] = std::move(chosen[i]);
  }
  return changes.empty() ? nullptr : std::make_shared<const InputChanges>(std::move(changes));
}

}  // namespace flatlite::quantization
