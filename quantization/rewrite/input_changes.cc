#include "quantization/rewrite/input_changes.h"

#include <algorithm>

#include "graph/builder.h"
#include "graph/compose/matching.h"
#include "graph/compose/weighted.h"
#include "quantization/rewrite/balancing.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

// Whether it is a constant for each channel, and changes no shape.
bool IsRowOfChannels(const WithConstant& step, int64_t channels) {
  return step && step.constant->shape() == Shape{channels} && step.x->dim(-1) == channels;
}

// Folds the change into the constants of a preceding normalization, if nothing else reads it.
Value* ChangedInput(Builder& builder, Value* x, const InputChange& change, bool has_other_readers) {
  const auto channels = std::ssize(change.factors.empty() ? change.shifts : change.factors);
  std::vector<float> factors = change.factors;
  std::vector<float> addends = change.shifts;
  for (float& addend : addends) addend = -addend;
  bool is_own = !has_other_readers;
  if (const WithConstant shift = ShiftOf(x); is_own && IsRowOfChannels(shift, channels)) {
    addends.resize(channels);
    for (int64_t c = 0; c < channels; ++c)
      addends[c] += shift.constant->constant()->data<float>()[c];
    x = shift.x;
    is_own = HasOneUse(x);
  }
  for (size_t c = 0; c < std::min(addends.size(), factors.size()); ++c) addends[c] *= factors[c];
  if (const WithConstant scale = ScaleOf(x);
      is_own && IsRowOfChannels(scale, std::ssize(factors))) {
    for (int64_t c = 0; c < channels; ++c)
      factors[c] *= scale.constant->constant()->data<float>()[c];
    x = scale.x;
  }
  if (!factors.empty()) x = builder.Mul(x, builder.Constant(Tensor::Of({channels}, factors)));
  return addends.empty() ? x : builder.Add(x, builder.Constant(Tensor::Of({channels}, addends)));
}

absl::Status ChangeGroupInputs(const std::vector<Matrix>& matrices, const InputGroup& group,
                               const InputChange& change, Statistics& statistics) {
  std::map<std::pair<std::string, int>, std::vector<MatrixReader>> by_input;
  for (const int index : group) {
    for (const MatrixReader& product : matrices[index].products) {
      by_input[{product.function->name(), product.node->input(0)->id()}].push_back(product);
    }
  }
  for (const auto& [key, products] : by_input) {
    Function& function = *products[0].function;
    Value* x = products[0].node->input(0);
    Builder builder(function);
    builder.InsertBefore(x->producer() != nullptr ? x->producer()->next() : function.first_node());
    Origin origin = *products[0].node->origin();
    origin.composite.clear();
    origin.part = Origin::Part::kFactors;
    builder.SetOrigin(std::make_shared<const Origin>(std::move(origin)));
    Value* changed = ChangedInput(builder, x, change, x->uses().size() > products.size());
    FL_RETURN_IF_ERROR(builder.status());
    for (const MatrixReader& product : products) {
      function.SetInput(*product.node, 0, changed);
      PatchSum& patches = statistics[function][product.node->output()->id()].patches;
      for (size_t c = 0; c < patches.sums.size(); ++c) {
        if (!change.shifts.empty())
          patches.sums[c] -= change.shifts[c] * static_cast<double>(patches.count);
        if (!change.factors.empty()) patches.sums[c] *= change.factors[c];
      }
    }
  }
  return absl::OkStatus();
}

absl::Status ChangeProduct(const MatrixReader& product, const Tensor& weights,
                           const std::vector<double>& response) {
  const auto [function, node] = product;
  function->SetInput(*node, Weighted::kWeightsIndex, function->AddConstant(weights));
  if (response.empty()) return absl::OkStatus();
  Weighted layer = *Weighted::Of(*node);
  std::vector<double> bias = layer.BiasNumbers();
  for (size_t c = 0; c < bias.size(); ++c) bias[c] += response[c];
  Value* shifted = function->AddConstant(Tensor::OfNumbers(DType::kF32, {layer.outputs}, bias));
  if (layer.bias() != nullptr) {
    function->SetInput(*node, layer.bias_index(), shifted);
    return absl::OkStatus();
  }
  Builder builder(*function);
  builder.InsertBefore(node);
  builder.SetOrigin(node->origin());
  layer.SetBias(shifted);
  function->ReplaceUses(node->output(), layer.Emit(builder));
  return builder.status();
}

absl::Status ChangeLookup(const MatrixReader& lookup, const Tensor& table,
                          const std::vector<float>& factors) {
  const auto [function, node] = lookup;
  Builder builder(*function);
  builder.InsertBefore(node);
  builder.SetOrigin(AsPart(node->origin(), Origin::Part::kRescaled));
  Value* rows = builder.Gather(builder.Constant(table), node->input(1));
  builder.SetOrigin(node->origin());
  function->ReplaceUses(node->output(),
                        builder.Mul(rows, builder.Constant(Tensor::Of({table.dim(1)}, factors))));
  return builder.status();
}

absl::Status ChangeMatrix(const Matrix& matrix, const InputChange& change) {
  const Tensor weights =
      change.factors.empty() ? matrix.weights : DividedBy(matrix.weights, change.factors, false);
  std::vector<double> response;
  if (!change.shifts.empty()) {
    const std::vector<double> shifts(change.shifts.begin(), change.shifts.end());
    response = Weighted::Of(*matrix.products[0].node)->Apply(matrix.weights.Materialized(), shifts);
  }
  for (const MatrixReader& product : matrix.products) {
    FL_RETURN_IF_ERROR(ChangeProduct(product, weights, response));
  }
  if (change.factors.empty()) return absl::OkStatus();
  for (const MatrixReader& lookup : matrix.lookups) {
    FL_RETURN_IF_ERROR(ChangeLookup(lookup, weights, change.factors));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ChangeInputs(Model& model, const InputChanges& changes, Statistics& statistics) {
  const std::vector<Matrix> matrices = FindMatrices(model);
  for (const InputGroup& group : GroupByInput(matrices)) {
    const auto change = changes.find(KeyOf(matrices[group[0]].weights));
    if (change == changes.end()) continue;
    FL_RETURN_IF_ERROR(ChangeGroupInputs(matrices, group, change->second, statistics));
    for (const int index : group) FL_RETURN_IF_ERROR(ChangeMatrix(matrices[index], change->second));
  }
  for (const auto& function : model.functions()) {
    function->RemoveDeadNodes();
    statistics[*function];
  }
  return absl::OkStatus();
}

}  // namespace flatlite::quantization
