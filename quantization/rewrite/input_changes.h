// Shifts and scales the channels that dense layers read, and undoes that in their constants.
#pragma once

#include <map>
#include <vector>

#include "absl/status/status.h"
#include "quantization/matrices.h"
#include "quantization/measure/statistics.h"

namespace flatlite::quantization {

// A product then reads (x - shifts) * factors. Either may be empty.
struct InputChange {
  std::vector<float> shifts;
  std::vector<float> factors;
};
// By the first matrix of each group that reads the same inputs.
using InputChanges = std::map<MatrixKey, InputChange>;

// The float model's results stay the same. Updates the layers' mean inputs in `statistics`.
absl::Status ChangeInputs(Model& model, const InputChanges& changes, Statistics& statistics);

}  // namespace flatlite::quantization
