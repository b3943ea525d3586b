// The tables that a dense layer reads too. Both readers round such a table as the layer needs it,
// so that they get the same bytes and the file holds those once.
#pragma once

#include <map>
#include <optional>

#include "quantization/matrices.h"
#include "quantization/modes.h"
#include "quantization/plan/plan.h"

namespace flatlite::quantization {

class TiedTables {
 public:
  // `activations` is what the dense layers will read.
  TiedTables(const Model& model, const Policy& policy, DType activations);

  // For a gather from such a table, what becomes of the layer's weights: they stay in float, or get
  // one scale, or by default one for each row. Empty for any other node.
  std::optional<LayerRule::Action> Find(const Node& node) const;

 private:
  std::map<MatrixKey, LayerRule::Action> tables_;
};

}  // namespace flatlite::quantization
