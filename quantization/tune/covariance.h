// The linear algebra behind refitting weights. Matrices are float32 tensors of rank 2.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "graph/tensor.h"

namespace flatlite::quantization {

// Both run on the runtime's kernels. The first gives a times the transpose of b.
absl::StatusOr<Tensor> RowProducts(const Tensor& a, const Tensor& b);
absl::StatusOr<Tensor> Transposed(const Tensor& matrix);

// The covariance of some of a layer's inputs, as U D U' with U unit upper triangular. The error of
// a row e is then the sum over j of D[j] (e . U[:, j])^2, whose term j involves only the columns up
// to j.
class Covariance {
 public:
  // From the inputs' products, summed over `count` patches. The fewer, the less they are trusted.
  static absl::StatusOr<Covariance> Of(const Tensor& products, int64_t count);

  // Multiplies by the inverse.
  void Solve(std::span<double> vector) const;

  // Rounds to symmetric int8, passing each weight's error on to those that are not yet rounded, as
  // far as their inputs move together with its own. Returns the error that remains.
  double Round(std::span<const float> weights, float scale, int8_t* rounded) const;

  // The same for many rows at once, given as the columns of `transposed`. For each input in turn,
  // `round` gets the numbers that its weights should now be, and rounds them in place.
  absl::Status RoundAll(
      const Tensor& transposed,
      absl::FunctionRef<void(int64_t input, std::span<float> weights)> round) const;

 private:
  Covariance(const Tensor& products, int64_t count);
  double& At(int64_t row, int64_t column) { return lower_[row * size_ + column]; }
  void FactorRows(int64_t begin, int64_t end);
  absl::Status UpdateRowsBefore(int64_t begin, int64_t end);

  int64_t size_;
  std::vector<double> lower_;  // Row j holds column j of U.
  std::vector<double> diagonal_;
};

}  // namespace flatlite::quantization
