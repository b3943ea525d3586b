// Gathers from an int8 table that has a scale for each row, which no GATHER takes.
#pragma once

#include "absl/status/status.h"
#include "graph/builder.h"
#include "quantization/plan/tied_tables.h"

namespace flatlite::quantization {

// Gathers the int8 rows and their scales separately, and gives their product in float32.
Value* GatherScaledRows(Builder& builder, const Tensor& table, Value* ids);

// Makes the integer gathers of `quantized` read the bytes that its dense layers do. `quantized` is
// `real` with a plan applied.
absl::Status ShareTiedTables(const Model& real, const TiedTables& tied, Model& quantized);

}  // namespace flatlite::quantization
