#include "quantization/int4/compensation.h"

#include <algorithm>
#include <numeric>

#include "quantization/measure/input_rows.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

constexpr int64_t kFewestRowsToLearn = 16;
// The covariance takes 12 bytes for each pair of inputs.
constexpr int64_t kWidestCompensated = 1 << 13;
// What is added to each input's power, as a share of the median's and of its own.
constexpr float kDamping = 0.03F;
constexpr float kTiedDamping = 1;
constexpr int64_t kRowsAtOnce = 512;

// The columns of some rows, in this order and less `centres`, as the rows of the result.
Tensor ReorderedColumns(const Tensor& matrix, int64_t first_row, int64_t count,
                        const std::vector<int64_t>& order, const std::vector<float>& centres) {
  constexpr int64_t kTile = 16;
  const int64_t width = matrix.dim(1);
  Tensor result = Tensor::Uninitialized(DType::kF32, {width, count});
  const float* from = matrix.data<float>() + first_row * width;
  float* to = result.mutable_data<float>();
  for (int64_t tile = 0; tile < count; tile += kTile) {
    for (int64_t j = 0; j < width; ++j) {
      const float centre = centres.empty() ? 0 : centres[order[j]];
      for (int64_t i = tile; i < std::min(tile + kTile, count); ++i) {
        to[j * count + i] = from[i * width + order[j]] - centre;
      }
    }
  }
  return result;
}

std::vector<float> MeanSquares(const Tensor& inputs, const std::vector<float>& centres) {
  const int64_t width = inputs.dim(1);
  std::vector<float> powers(width);
  for (int64_t start = 0; start < inputs.size(); start += width) {
    const float* row = inputs.data<float>() + start;
    for (int64_t c = 0; c < width; ++c) {
      const float distance = row[c] - (centres.empty() ? 0 : centres[c]);
      powers[c] += distance * distance / static_cast<float>(inputs.dim(0));
    }
  }
  return powers;
}

}  // namespace

bool Compensation::MayLearnFrom(const Tensor& inputs) {
  return inputs.dim(0) >= kFewestRowsToLearn && inputs.dim(1) <= kWidestCompensated;
}

absl::StatusOr<Compensation> Compensation::For(const Tensor& inputs, bool has_biases,
                                               bool is_tied) {
  const int64_t count = inputs.dim(0);
  const int64_t width = inputs.dim(1);
  std::vector<float> means = has_biases ? ColumnMeans(inputs) : std::vector<float>();
  std::vector<float> powers = MeanSquares(inputs, means);
  std::vector<int64_t> order(width);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int64_t a, int64_t b) { return powers[a] > powers[b]; });
  const float typical = std::max(powers[order[width / 2]], 1e-3F * powers[order[0]]);
  const float floor = (is_tied ? kTiedDamping : kDamping) * typical + 1e-30F;

  const Tensor columns = ReorderedColumns(inputs, 0, count, order, means);
  FL_ASSIGN_OR_RETURN(Tensor products, RowProducts(columns, columns));
  for (int64_t j = 0; j < width; ++j) {
    products.mutable_data<float>()[j * width + j] +=
        static_cast<float>(count) * (floor + kDamping * powers[order[j]]);
  }
  FL_ASSIGN_OR_RETURN(Covariance covariance, Covariance::Of(products, count));
  for (float& power : powers) power = (power + floor) / (typical + floor);
  return Compensation(std::move(means), std::move(powers), std::move(order), std::move(covariance));
}

absl::StatusOr<Tensor> Compensation::Round(const Tensor& matrix, Int4Form form,
                                           std::vector<double>& bias_change) const {
  const Tensor whole = matrix.Materialized();
  const int64_t width = whole.dim(1);
  const QuantizationPtr parameters = ChooseInt4Scales(whole, form, importance_);
  const int64_t run = form.block_size != 0 ? form.block_size : width;
  Tensor rounded = Tensor::Zeros(DType::kI4, whole.dims());
  std::byte* nibbles = rounded.mutable_raw();
  if (!means_.empty()) bias_change.assign(whole.dim(0), 0);
  for (int64_t first = 0; first < whole.dim(0); first += kRowsAtOnce) {
    const int64_t count = std::min(kRowsAtOnce, whole.dim(0) - first);
    const Tensor columns = ReorderedColumns(whole, first, count, order_, {});
    const auto round = [&](int64_t input, std::span<float> weights) {
      const int64_t column = order_[input];
      const float* scales = &parameters->scales[(first * width + column) / run];
      const int64_t blocks = width / run;
      const float* exact = columns.data<float>() + input * count;
      for (int64_t i = 0; i < count; ++i) {
        const float level = Int4Level(weights[i] / scales[i * blocks], form.lowest);
        SetNibble(nibbles, (first + i) * width + column, static_cast<int>(level));
        weights[i] = level * scales[i * blocks];
        if (!means_.empty()) bias_change[first + i] += (exact[i] - weights[i]) * means_[column];
      }
    };
    FL_RETURN_IF_ERROR(covariance_.RoundAll(columns, round));
  }
  return rounded.WithQuantization(parameters);
}

}  // namespace flatlite::quantization
