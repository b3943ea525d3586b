#include "quantization/matrices.h"

#include <map>

#include "graph/compose/weighted.h"
#include "graph/ops/indexing.h"
#include "graph/ops/neural.h"
#include "quantization/disjoint_sets.h"
#include "quantization/layer.h"

namespace flatlite::quantization {
namespace {

bool IsLargeMatrix(const Value* value) {
  return value != nullptr && value->constant() != nullptr && value->dtype() == DType::kF32 &&
         value->rank() == 2 && value->constant()->size() >= kFewestInt8Weights;
}

bool MultipliesRows(const Node& node) {
  const std::optional<Weighted> layer = Weighted::Of(node);
  return layer && layer->kind == Weighted::kDense && layer->input()->constant() == nullptr &&
         layer->input()->dtype() == DType::kF32;
}

}  // namespace

MatrixKey KeyOf(const Tensor& constant) {
  const Lineage lineage = constant.lineage();
  return {lineage.source, lineage.recipe, constant.size(), constant.rank() ? constant.dim(0) : 0};
}

std::vector<MatrixReader> Matrix::readers() const {
  std::vector<MatrixReader> all = lookups;
  all.insert(all.end(), products.begin(), products.end());
  return all;
}

bool LooksUpRows(const Node& node) {
  const auto* gather = node.As<ops::Gather>();
  return gather != nullptr && node.input(0)->rank() == 2 && gather->batch_dims == 0 &&
         (gather->axis == 0 || gather->axis == -2);
}

std::vector<Matrix> FindMatrices(const Model& model) {
  std::vector<Matrix> matrices;
  std::map<MatrixKey, size_t> positions;
  for (const auto& function : model.functions()) {
    for (Node* node = function->first_node(); node != nullptr; node = node->next()) {
      for (int i = 0; i < node->input_count(); ++i) {
        if (!IsLargeMatrix(node->input(i))) continue;
        const Tensor& weights = *node->input(i)->constant();
        const auto [entry, is_new] = positions.try_emplace(KeyOf(weights), matrices.size());
        if (is_new) matrices.push_back({weights});
        Matrix& matrix = matrices[entry->second];
        if (i == 0 && LooksUpRows(*node)) {
          matrix.lookups.push_back({function.get(), node});
        } else if (i == Weighted::kWeightsIndex && MultipliesRows(*node)) {
          matrix.products.push_back({function.get(), node});
        } else {
          matrix.has_other_readers = true;
        }
      }
    }
  }
  std::erase_if(matrices, [](const Matrix& matrix) { return matrix.readers().empty(); });
  return matrices;
}

std::vector<InputGroup> GroupByInput(const std::vector<Matrix>& matrices) {
  const auto count = static_cast<int>(matrices.size());
  DisjointSets sets(count);
  std::map<std::pair<const Value*, int64_t>, int> first_readers;
  for (int i = 0; i < count; ++i) {
    for (const MatrixReader& product : matrices[i].products) {
      const std::pair input{product.node->input(0), matrices[i].weights.dim(1)};
      sets.Join(first_readers.try_emplace(input, i).first->second, i);
    }
  }
  std::vector<InputGroup> groups;
  std::map<int, size_t> positions;
  for (int i = 0; i < count; ++i) {
    const auto [entry, is_new] = positions.try_emplace(sets.Find(i), groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(i);
  }
  return groups;
}

}  // namespace flatlite::quantization
