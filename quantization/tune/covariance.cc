#include "quantization/tune/covariance.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "graph/builder.h"
#include "graph/ops/neural.h"
#include "quantization/plan/weights.h"
#include "runtime/node_runner.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

// Large matrices are worked in panels, so that most of the work is a product in float32.
constexpr int64_t kLargestInOnePanel = 384;
constexpr int64_t kPanelRows = 96;

template <class Expression>
absl::StatusOr<Tensor> Evaluate(const std::vector<Tensor>& operands, Expression expression) {
  Model model;
  Builder builder(model.AddFunction("expression"));
  Values inputs;
  for (const Tensor& operand : operands) {
    inputs.push_back(builder.function().AddInput("", operand.type()));
  }
  const Value* result = expression(builder, inputs);
  FL_RETURN_IF_ERROR(builder.status());
  FL_ASSIGN_OR_RETURN(std::vector<Tensor> results, NodeRunner(*result->producer()).Run(operands));
  return std::move(results[0]);
}

double Dot(const double* a, const double* b, int64_t count) {
  double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
  for (int64_t i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

void SubtractMultiple(double factor, const double* from, int64_t count, double* target) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) target[i] -= factor * from[i];
}

}  // namespace

absl::StatusOr<Tensor> RowProducts(const Tensor& a, const Tensor& b) {
  return Evaluate({a, b}, [](Builder& builder, const Values& inputs) {
    return builder.Emit(ops::FullyConnected{}, inputs);
  });
}

absl::StatusOr<Tensor> Transposed(const Tensor& matrix) {
  return Evaluate({matrix}, [](Builder& builder, const Values& inputs) {
    return builder.Transpose(inputs[0], {1, 0});
  });
}

Covariance::Covariance(const Tensor& products, int64_t count)
    : size_(products.dim(0)),
      lower_(products.values<float>().begin(), products.values<float>().end()),
      diagonal_(size_) {
  double mean = 0;
  for (int64_t j = 0; j < size_; ++j) mean += At(j, j) / static_cast<double>(size_);
  const double doubt = 0.5 * static_cast<double>(size_) / static_cast<double>(count);
  for (int64_t j = 0; j < size_; ++j) {
    At(j, j) += (1e-4 + doubt * doubt) * At(j, j) + (1e-4 + 0.1 * doubt * doubt) * mean + 1e-30;
  }
}

absl::StatusOr<Covariance> Covariance::Of(const Tensor& products, int64_t count) {
  Covariance covariance(products, count);
  const int64_t step = covariance.size_ <= kLargestInOnePanel ? covariance.size_ : kPanelRows;
  for (int64_t end = covariance.size_; end > 0; end -= step) {
    covariance.FactorRows(std::max<int64_t>(end - step, 0), end);
    if (end > step) FL_RETURN_IF_ERROR(covariance.UpdateRowsBefore(end - step, end));
  }
  return covariance;
}

void Covariance::FactorRows(int64_t begin, int64_t end) {
  for (int64_t j = end - 1; j >= begin; --j) {
    diagonal_[j] = At(j, j);
    for (int64_t row = begin; row < j; ++row) {
      SubtractMultiple(At(j, row) / diagonal_[j], &At(j, 0), row + 1, &At(row, 0));
    }
    for (int64_t i = 0; i < j; ++i) At(j, i) /= diagonal_[j];
  }
}

absl::Status Covariance::UpdateRowsBefore(int64_t begin, int64_t end) {
  Tensor panel = Tensor::Uninitialized(DType::kF32, {begin, end - begin});
  float* to = panel.mutable_data<float>();
  for (int64_t j = begin; j < end; ++j) {
    const double root = std::sqrt(std::max(diagonal_[j], 0.0));
    for (int64_t row = 0; row < begin; ++row) {
      to[row * (end - begin) + j - begin] = static_cast<float>(At(j, row) * root);
    }
  }
  FL_ASSIGN_OR_RETURN(const Tensor products, RowProducts(panel, panel));
  for (int64_t row = 0; row < begin; ++row) {
    const float* from = products.data<float>() + row * begin;
    double* target = &At(row, 0);
#pragma omp simd
    for (int64_t i = 0; i <= row; ++i) target[i] -= from[i];
  }
  return absl::OkStatus();
}

absl::Status Covariance::RoundAll(const Tensor& transposed,
                                  absl::FunctionRef<void(int64_t, std::span<float>)> round) const {
  const int64_t count = transposed.dim(1);
  Tensor wanted = transposed.Clone();
  const auto add_multiple = [count](float factor, const float* from, float* to) {
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) to[i] += factor * from[i];
  };
  for (int64_t begin = 0; begin < size_; begin += kPanelRows) {
    const int64_t end = std::min(begin + kPanelRows, size_);
    Tensor errors = Tensor::Uninitialized(DType::kF32, {end - begin, count});
    for (int64_t j = begin; j < end; ++j) {
      float* weights = wanted.mutable_data<float>() + j * count;
      for (int64_t i = begin; i < j; ++i) {
        add_multiple(static_cast<float>(lower_[j * size_ + i]),
                     errors.data<float>() + (i - begin) * count, weights);
      }
      round(j, std::span(weights, count));
      float* error = errors.mutable_data<float>() + (j - begin) * count;
      std::copy_n(transposed.data<float>() + j * count, count, error);
      add_multiple(-1, weights, error);
    }
    if (end == size_) break;
    Tensor shares = Tensor::Uninitialized(DType::kF32, {size_ - end, end - begin});
    for (int64_t j = end; j < size_; ++j) {
      std::copy_n(&lower_[j * size_ + begin], end - begin,
                  shares.mutable_data<float>() + (j - end) * (end - begin));
    }
    FL_ASSIGN_OR_RETURN(errors, Transposed(errors));
    FL_ASSIGN_OR_RETURN(const Tensor inherited, RowProducts(shares, errors));
    for (int64_t j = end; j < size_; ++j) {
      add_multiple(1, inherited.data<float>() + (j - end) * count,
                   wanted.mutable_data<float>() + j * count);
    }
  }
  return absl::OkStatus();
}

void Covariance::Solve(std::span<double> vector) const {
  for (int64_t j = size_ - 1; j > 0; --j) {
    SubtractMultiple(vector[j], &lower_[j * size_], j, vector.data());
  }
  for (int64_t j = 0; j < size_; ++j) {
    vector[j] = vector[j] / diagonal_[j] - Dot(&lower_[j * size_], vector.data(), j);
  }
}

double Covariance::Round(std::span<const float> weights, float scale, int8_t* rounded) const {
  std::vector<double> errors(size_);
  double cost = 0;
  for (int64_t j = 0; j < size_; ++j) {
    const double inherited = Dot(errors.data(), &lower_[j * size_], j);
    const double exact = static_cast<double>(weights[j]) / scale;
    const double level =
        std::fmin(std::fmax(std::round(exact + inherited), -kWeightLevels), kWeightLevels);
    rounded[j] = static_cast<int8_t>(level);
    errors[j] = exact - level;
    cost += diagonal_[j] * (errors[j] + inherited) * (errors[j] + inherited);
  }
  return cost * scale * scale;
}

}  // namespace flatlite::quantization
