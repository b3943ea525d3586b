// The modes that need no samples: they shrink constants, and leave activations in float.
#pragma once

#include <set>

#include "absl/status/status.h"
#include "graph/model.h"
#include "quantization/modes.h"
#include "quantization/plan/plan.h"
#include "quantization/plan/tied_tables.h"
#include "quantization/rewrite/balancing.h"

namespace flatlite::quantization {

// Whether the mode would shrink one of the node's constants, unless a rule or a guard spares it.
bool HasShrinkableConstant(const Node& node, QuantizeMode mode);

// The layers and gathers of a float model that no rule or guard keeps from being hybrid.
class HybridReaders {
 public:
  HybridReaders(const Model& model, const Policy& policy);
  bool Contains(const Node& node) const { return nodes_.contains(&node); }
  bool AreAll(const Matrix& matrix) const;

 private:
  std::set<const Node*> nodes_;
};

// At the nodes for which `applies` holds, to float16 or else to int8. Given the `means` of the
// layers' inputs, it corrects their biases for the rounding. `tied_before` is for a model that is
// partly quantized already.
absl::Status ShrinkWeights(Model& model, QuantizeMode mode, const Policy& policy,
                           NodeFilter applies, const Statistics* means = nullptr,
                           const TiedTables* tied_before = nullptr);

// Undoes kFloat16, so that such a file can be quantized further.
void WidenHalfConstants(Model& model);

}  // namespace flatlite::quantization
