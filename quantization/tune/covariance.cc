#include "quantization/tune/covariance.h"

#include <cmath>
#include <utility>

#include "graph/builder.h"
#include "graph/ops/neural.h"
#include "quantization/plan/weights.h"
#include "runtime/node_runner.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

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
  Factor();
}

void Covariance::Factor() {
  for (int64_t j = size_ - 1; j >= 0; --j) {
    diagonal_[j] = At(j, j);
    for (int64_t row = 0; row < j; ++row) {
      SubtractMultiple(At(j, row) / diagonal_[j], &At(j, 0), row + 1, &At(row, 0));
    }
    for (int64_t i = 0; i < j; ++i) At(j, i) /= diagonal_[j];
  }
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
