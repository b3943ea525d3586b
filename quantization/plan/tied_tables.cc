#include "quantization/plan/tied_tables.h"

#include "quantization/layer_patterns.h"

namespace flatlite::quantization {
namespace {

// A smaller table, or one of shorter rows, would not repay the operators and scales of sharing.
constexpr int64_t kFewestTiedWeights = 4096;
constexpr int64_t kShortestTiedRow = 16;

}  // namespace

TiedTables::TiedTables(const Model& model, const Policy& policy, DType activations) {
  for (const Matrix& matrix : FindMatrices(model)) {
    const Node* dense = matrix.is_tied() ? matrix.products[0].node : nullptr;
    if (dense == nullptr || matrix.weights.size() < kFewestTiedWeights ||
        matrix.weights.dim(1) < kShortestTiedRow || policy.carried->Find(*dense->input(1))) {
      continue;
    }
    LayerRule::Action action = ActionFor(policy.rules, *dense);
    if (action != LayerRule::Action::kKeepFloat &&
        policy.TargetNeedsOneScale(*dense, activations)) {
      action = LayerRule::Action::kPerTensor;
    }
    tables_[KeyOf(matrix.weights)] = action;
  }
}

std::optional<LayerRule::Action> TiedTables::Find(const Node& node) const {
  if (!LooksUpRows(node) || node.input(0)->constant() == nullptr) return std::nullopt;
  const auto found = tables_.find(KeyOf(*node.input(0)->constant()));
  return found != tables_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace flatlite::quantization
