#include "quantization/tune/outlier_factors.h"

#include <algorithm>
#include <utility>

#include "graph/builder.h"
#include "quantization/layer.h"
#include "quantization/plan/kernels.h"

namespace flatlite::quantization {
namespace {

constexpr std::string_view kFactorsOperation = "ChannelFactors";

bool IsOtherArithmetic(const Node* node) {
  return node != nullptr && !IsComposite(*node) && !MovesData(*node) && !OnlyCarriesData(*node);
}

bool IsLayerInput(const Use& use) {
  const std::optional<Weighted> layer =
      use.node != nullptr ? Weighted::Of(*use.node) : std::nullopt;
  return layer && use.index == layer->input_index();
}

// Inserts a multiplication by ones between the value and these uses.
void Interpose(Value* value, const std::vector<Use>& uses, Origin::Part part, Builder& builder,
               Statistics& statistics) {
  Function& function = builder.function();
  const auto channels = std::ssize(statistics[function][value->id()].channels);
  if (uses.empty() || channels < 2) return;
  Origin origin = *value->producer()->origin();
  origin.part = part;
  origin.operation = kFactorsOperation;
  origin.composite.clear();
  builder.SetOrigin(std::make_shared<const Origin>(std::move(origin)));
  builder.InsertBefore(value->producer()->next());
  Value* product =
      builder.Mul(value, builder.Constant(Tensor::Of({channels}, std::vector<float>(channels, 1))));
  if (!builder.ok()) return;
  FunctionStatistics& values = statistics[function];
  values[product->id()] = values[value->id()];
  values[product->id()].patches = {};
  for (const Use& use : uses) function.SetInput(*use.node, use.index, product);
}

}  // namespace

absl::Status AddOutlierFactors(Model& model, Statistics& statistics) {
  for (const auto& function : model.functions()) {
    Builder builder(*function);
    for (Node* next = function->first_node(); next != nullptr;) {
      const Node& node = *std::exchange(next, next->next());
      if (node.outputs().size() != 1 || !IsActivation(node.output())) continue;
      std::vector<Use> uses = node.output()->uses();
      if (IsOtherArithmetic(&node)) {
        std::erase_if(uses, [](const Use& use) { return !IsLayerInput(use); });
        Interpose(node.output(), uses, Origin::Part::kFactors, builder, statistics);
      } else if (Weighted::Of(node) && std::all_of(uses.begin(), uses.end(), [](const Use& use) {
                   return IsOtherArithmetic(use.node);
                 })) {
        Interpose(node.output(), uses, Origin::Part::kWhole, builder, statistics);
      }
    }
    if (!builder.ok()) return builder.status();
  }
  return absl::OkStatus();
}

void RemoveIdleFactors(Model& model) {
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      if (node.origin()->operation != kFactorsOperation || node.input_count() != 2) continue;
      const Tensor* factors = node.input(1)->constant();
      if (factors != nullptr && RangeOf(*factors).lo == 1 && RangeOf(*factors).hi == 1) {
        function->ReplaceUses(node.output(), node.input(0));
      }
    }
    function->RemoveDeadNodes();
  }
}

}  // namespace flatlite::quantization
