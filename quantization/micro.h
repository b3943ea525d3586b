// Where TFLite Micro's integer kernels fall short of LiteRT's, as measured one operator at a time.
#pragma once

#include "absl/status/status.h"
#include "graph/model.h"
#include "quantization/measure/statistics.h"

namespace flatlite::quantization {

// For a float node that LiteRT can run in integers of this type.
bool HasMicroKernel(const Node& node, DType dtype, const FunctionStatistics& statistics);

// Its RELU6 takes the result's scale to be the operand's, so the operand is rescaled first.
absl::Status RescaleAheadOfRelu6(Model& model);

}  // namespace flatlite::quantization
