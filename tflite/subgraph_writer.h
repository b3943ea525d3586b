// Turns one function into a subgraph of a file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/model.h"
#include "tflite/file_tables.h"
#include "tflite/sparse_constant.h"
#include "tflite/writer.h"

namespace flatlite {

struct WrittenSubgraph {
  Offset<schema::SubGraph> table;
  std::vector<int32_t> inputs;  // Tensor indices, as are the outputs.
  std::vector<int32_t> outputs;
  std::string offline_plan;  // Empty unless the options have one.
};

// `signature` is null for a function that only others call.
absl::StatusOr<WrittenSubgraph> WriteSubgraph(FileTables& file, const Function& function,
                                              const Signature* signature,
                                              const WriteOptions& options);

// Null unless the constant came sparse, and no rewrite has handed it to another kind of operator.
const SparseConstant* SparseFormOf(const Model& model, const Value& value);

}  // namespace flatlite
