// Gives each matrix of a model its int4 form, where it can have one.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "quantization/matrices.h"
#include "quantization/measure/calibration.h"
#include "quantization/plan/plan.h"

namespace flatlite::quantization {

struct Int4Matrix {
  MatrixKey key;
  Tensor levels;
  std::vector<double> bias_change;  // Makes up for the rounding at the mean input. May be empty.
  // The squared error of plain rounding, relative to the weights' sum of squares.
  double error = 0;
  int64_t bytes_to_widen = 0;  // About what the file grows by if it is int8 instead.
  bool is_compensated = false;
  bool is_pinned = false;     // Whether a rule fixes its width.
  bool gives_output = false;  // Whether no other layer lies between it and an output.
};

struct Int4Weights {
  std::vector<Int4Matrix> matrices;                 // In the order in which they are first read.
  std::map<MatrixKey, std::string_view> obstacles;  // Why each of the others stays int8.
};

// With a calibration, which may be null, each weight's rounding error is compensated in the weights
// not yet rounded, as far as their inputs correlate with its own.
absl::StatusOr<Int4Weights> RoundMatrices(const Model& model, const Policy& policy,
                                          const Calibration* calibration, Monitor& monitor);

}  // namespace flatlite::quantization
