#include "quantization/rewrite/table_rows.h"

#include <algorithm>
#include <map>

#include "graph/ops/elementwise.h"
#include "graph/ops/indexing.h"
#include "graph/rounding.h"
#include "quantization/plan/weights.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

Value* GatherLevels(Builder& builder, const Tensor& table, Value* ids) {
  return builder.EmitQuantized(ops::Gather{}, {builder.Constant(table), ids}, table.quantization());
}

// What the highest level stands for in each row.
Tensor RowExtentsOf(const Tensor& table) {
  std::vector<float> extents = table.quantization()->scales;
  for (float& extent : extents) extent *= kWeightLevels;
  return Tensor::Of({table.dim(0), 1}, extents);
}

// Float16 is far finer than the levels that these multiply. A row of zeros may lose its extent.
Value* ExtentsAsConstant(Builder& builder, const Tensor& extents) {
  const auto fits = [](float extent) {
    return extent <= kWeightLevels * kSmallestScale ||
           (extent >= kSmallestNormalHalf && extent <= kLargestHalf);
  };
  if (!std::ranges::all_of(extents.values<float>(), fits)) return builder.Constant(extents);
  Tensor halves = Tensor::Uninitialized(DType::kF16, extents.dims());
  std::ranges::transform(extents.values<float>(), halves.mutable_data<uint16_t>(), FloatToHalf);
  return builder.Emit(ops::Dequantize{}, {builder.Constant(halves)});
}

// The same in integers, with the type and parameters of `result`.
Value* GatherIntegerRows(Builder& builder, const Tensor& table, Value* ids, const Value& result) {
  const DType dtype = result.dtype();
  const OriginPtr origin = builder.origin();
  const bool by_rows = table.quantization()->per_channel();
  builder.SetOrigin(AsPart(origin, Origin::Part::kRescaled));
  Value* rows = GatherLevels(
      builder, by_rows ? table.WithQuantization(PerTensor(1 / kWeightLevels, 0)) : table, ids);
  if (!by_rows) return builder.EmitQuantized(ops::Quantize{dtype}, {rows}, result.quantization());
  if (dtype == DType::kI16) {
    rows =
        builder.EmitQuantized(ops::Quantize{dtype}, {rows}, PerTensor(1 / kWeightLevels / 256, 0));
  }
  builder.SetOrigin(AsPart(origin, Origin::Part::kFactors));
  const Tensor extents = RowExtentsOf(table);
  Value* factors = GatherLevels(
      builder, QuantizeTensor(extents, dtype, ParametersFor(RangeOf(extents), dtype)), ids);
  builder.SetOrigin(origin);
  return builder.EmitQuantized(ops::Binary{ops::Binary::kMul}, {rows, factors},
                               result.quantization());
}

}  // namespace

Value* GatherScaledRows(Builder& builder, const Tensor& table, Value* ids) {
  const OriginPtr origin = builder.origin();
  builder.SetOrigin(AsPart(origin, Origin::Part::kRescaled));
  Value* levels =
      GatherLevels(builder, table.WithQuantization(PerTensor(1 / kWeightLevels, 0)), ids);
  Value* rows = builder.Emit(ops::Dequantize{}, {levels});
  builder.SetOrigin(AsPart(origin, Origin::Part::kFactors));
  Value* scales = builder.Gather(ExtentsAsConstant(builder, RowExtentsOf(table)), ids);
  builder.SetOrigin(origin);
  return builder.Mul(rows, scales);
}

absl::Status ShareTiedTables(const Model& real, const TiedTables& tied, Model& quantized) {
  for (const auto& function : quantized.functions()) {
    std::map<int, const Node*> gathers;  // Of the real model, by their result.
    for (const Node& node : real.FindFunction(function->name())->nodes()) {
      if (tied.Find(node).value_or(LayerRule::Action::kKeepFloat) !=
          LayerRule::Action::kKeepFloat) {
        gathers[node.output()->id()] = &node;
      }
    }
    if (gathers.empty()) continue;
    Builder builder(*function);
    for (Node* node = function->first_node(); node != nullptr; node = node->next()) {
      const auto gather =
          node->outputs().empty() ? gathers.end() : gathers.find(node->output()->id());
      if (gather == gathers.end() || node->output()->quantization() == nullptr) continue;
      const bool per_tensor = tied.Find(*gather->second) == LayerRule::Action::kPerTensor;
      const Tensor table = RoundRows(*gather->second->input(0)->constant(), per_tensor);
      builder.InsertBefore(node);
      builder.SetOrigin(node->origin());
      function->ReplaceUses(node->output(),
                            GatherIntegerRows(builder, table, node->input(1), *node->output()));
    }
    FL_RETURN_IF_ERROR(builder.status());
    function->RemoveDeadNodes();
  }
  return absl::OkStatus();
}

}  // namespace flatlite::quantization
