// Rounds weights to int4 so that their errors cancel on the inputs that they really get.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "quantization/int4/levels.h"
#include "quantization/tune/covariance.h"

namespace flatlite::quantization {

class Compensation {
 public:
  // Whether the inputs have enough rows, and are not too wide to process.
  static bool MayLearnFrom(const Tensor& inputs);

  // With biases, the error at the mean input is corrected in those. The rows of a tied table are
  // also used as embeddings, so they are kept closer to their float values.
  static absl::StatusOr<Compensation> For(const Tensor& inputs, bool has_biases, bool is_tied);

  // Sets `bias_change` if the layers have biases.
  absl::StatusOr<Tensor> Round(const Tensor& matrix, Int4Form form,
                               std::vector<double>& bias_change) const;

 private:
  Compensation(std::vector<float> means, std::vector<float> importance, std::vector<int64_t> order,
               Covariance covariance)
      : means_(std::move(means)),
        importance_(std::move(importance)),
        order_(std::move(order)),
        covariance_(std::move(covariance)) {}

  std::vector<float> means_;       // Empty without biases.
  std::vector<float> importance_;  // Of each input.
  // The strongest inputs go first, while others can still compensate.
  std::vector<int64_t> order_;
  Covariance covariance_;  // In that order.
};

}  // namespace flatlite::quantization
