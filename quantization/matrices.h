// The constant matrices of a model, each with all of its readers. The signatures and loops of a
// decoder share their weights, and a table may both embed tokens and score them. Whatever changes
// such a matrix must change it for every reader alike, or the file holds it twice.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "graph/model.h"

namespace flatlite::quantization {

// Equal for equal constants, in any copy of a model.
using MatrixKey = std::tuple<const void*, uint64_t, int64_t, int64_t>;
MatrixKey KeyOf(const Tensor& constant);

struct MatrixReader {
  Function* function = nullptr;
  Node* node = nullptr;
};

struct Matrix {
  Tensor weights;                      // float32 [rows, columns].
  std::vector<MatrixReader> products;  // Dense layers.
  std::vector<MatrixReader> lookups;   // Gathers of whole rows.
  bool has_other_readers = false;

  bool is_tied() const { return !products.empty() && !lookups.empty(); }
  std::vector<MatrixReader> readers() const;
};

// Whether it gathers whole rows of a matrix.
bool LooksUpRows(const Node& node);

// In the order in which they are first read.
std::vector<Matrix> FindMatrices(const Model& model);

// Indices of matrices that multiply the same input, as attention's query, key and value weights do.
using InputGroup = std::vector<int>;
std::vector<InputGroup> GroupByInput(const std::vector<Matrix>& matrices);

}  // namespace flatlite::quantization
