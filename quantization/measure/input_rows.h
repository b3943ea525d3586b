// Draws some of the rows that dense layers are fed, in loops and in every signature too.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "quantization/matrices.h"
#include "quantization/measure/calibration.h"

namespace flatlite::quantization {

struct RowDraw {
  int64_t rows = 0;     // The most for one group, from each signature.
  int64_t samples = 0;  // The most of each signature's fitting samples to run.
  int threads = 1;
};

// A float32 matrix for each group, with no rows where no sample reached it. A row that is far
// longer than the others, as a transformer's first token's is, is shortened: the normalization
// behind it does the same to its error.
absl::StatusOr<std::vector<Tensor>> DrawInputRows(const Model& model,
                                                  const Calibration& calibration,
                                                  const std::vector<Matrix>& matrices,
                                                  std::span<const InputGroup> groups, RowDraw draw);

std::vector<float> ColumnMeans(const Tensor& matrix);

}  // namespace flatlite::quantization
