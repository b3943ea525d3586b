#include "quantization/rewrite/balancing.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "graph/builder.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/indexing.h"
#include "graph/ops/neural.h"
#include "graph/rounding.h"
#include "quantization/layer.h"
#include "quantization/plan/plan.h"

namespace flatlite::quantization {
namespace {

// By these ratios to the largest, the weakest column and the median row count as unlike.
constexpr float kUnlikeColumns = 16;
constexpr float kUnlikeRows = 2;
constexpr float kUnlikeFeatures = 64;
// Shorter rows would not repay a factor each.
constexpr int64_t kShortestBalancedRow = 16;

// The largest magnitude of each row and each column of a matrix.
struct Extents {
  std::vector<float> rows;
  std::vector<float> columns;
  float all = 0;
};

Extents ExtentsOf(const Tensor& constant) {
  const Tensor matrix = constant.Materialized();
  const int64_t width = matrix.dim(-1);
  Extents extents{.columns = std::vector<float>(width)};
  float* columns = extents.columns.data();
  for (int64_t start = 0; start < matrix.size(); start += width) {
    const float* row = matrix.data<float>() + start;
#pragma omp simd
    for (int64_t c = 0; c < width; ++c) {
      columns[c] = std::abs(row[c]) > columns[c] ? std::abs(row[c]) : columns[c];
    }
    extents.rows.push_back(RangeOf(std::span(row, width)).WithZero().magnitude());
  }
  extents.all = RangeOf(extents.rows).hi;
  return extents;
}

// The ratio of the largest extent to the one at this share of those that are not zero.
float SpreadOf(std::vector<float> extents, double share) {
  std::erase_if(extents, [](float extent) { return extent < kSmallestScale; });
  if (extents.empty()) return 1;
  std::sort(extents.begin(), extents.end());
  return extents.back() / extents[static_cast<size_t>(share * static_cast<double>(extents.size()))];
}

std::vector<float> FactorsFrom(std::vector<float> extents, float all) {
  for (float& extent : extents) extent = extent < kSmallestScale ? 1 : extent / all;
  return extents;
}

struct BalancedTable {
  Value* table = nullptr;  // Null if it stays as it is.
  Value* factors = nullptr;
  bool by_rows = false;
};

BalancedTable Balance(const Tensor& table, bool by_rows_too, Builder& builder) {
  const Extents extents = ExtentsOf(table);
  if (!(extents.all < kLargestMagnitude)) return {};
  const bool by_rows = SpreadOf(extents.columns, 0) < kUnlikeColumns;
  if (by_rows && (!by_rows_too || table.dim(1) < kShortestBalancedRow ||
                  SpreadOf(extents.rows, 0.5) < kUnlikeRows)) {
    return {};
  }
  const std::vector<float> factors =
      FactorsFrom(by_rows ? extents.rows : extents.columns, extents.all);
  const Ints dims = by_rows ? Ints{table.dim(0), 1} : Ints{table.dim(1)};
  return {builder.Constant(DividedBy(table, factors, by_rows)),
          builder.Constant(Tensor::Of(dims, factors)), by_rows};
}

}  // namespace

Tensor DividedBy(const Tensor& source, std::vector<float> factors, bool by_rows) {
  const auto fill = [source, factors = std::move(factors), by_rows](Tensor& result) {
    const Tensor whole = source.Materialized();
    const int64_t width = whole.dim(-1);
    const float* from = whole.data<float>();
    float* to = result.mutable_data<float>();
    for (int64_t row = 0; row < whole.size() / width; ++row) {
      for (int64_t c = 0; c < width; ++c) *to++ = *from++ / factors[by_rows ? row : c];
    }
  };
  return Tensor::Deferred(DType::kF32, source.dims(), source.deferred_depth() + 1, fill);
}

absl::Status BalanceTables(Function& function, bool by_rows_too, NodeFilter applies) {
  Builder builder(function);
  std::map<const Value*, BalancedTable> tables;
  for (Node* node = function.first_node(); node != nullptr; node = node->next()) {
    const auto* gather = node->As<ops::Gather>();
    const Tensor* table = gather != nullptr ? node->input(0)->constant() : nullptr;
    if (table == nullptr || table->dtype() != DType::kF32 || table->rank() != 2 ||
        table->size() == 0 || gather->axis != 0 || gather->batch_dims != 0 || !applies(*node)) {
      continue;
    }
    const auto [entry, is_new] = tables.try_emplace(node->input(0));
    if (is_new) entry->second = Balance(*table, by_rows_too, builder);
    const BalancedTable& balanced = entry->second;
    if (balanced.table == nullptr) continue;

    Value* indices = node->input(1);
    builder.InsertBefore(node);
    builder.SetOrigin(AsPart(node->origin(), Origin::Part::kRescaled));
    Value* rows = builder.Gather(balanced.table, indices);
    builder.SetOrigin(AsPart(node->origin(), Origin::Part::kFactors));
    Value* factors =
        balanced.by_rows ? builder.Gather(balanced.factors, indices) : balanced.factors;
    builder.SetOrigin(node->origin());
    function.ReplaceUses(node->output(), builder.Mul(rows, factors));
  }
  if (!tables.empty()) function.RemoveDeadNodes();
  return builder.status();
}

bool HasUnlikeColumns(const Tensor& table) {
  return SpreadOf(ExtentsOf(table).columns, 0) >= kUnlikeColumns;
}

bool ReadsUnlikeFeatures(const Node& dense, const std::vector<int>& depths) {
  if (depths[dense.output()->id()] != 1 || !IsEntryPoint(dense.function())) return false;
  const Extents extents = ExtentsOf(*dense.input(Weighted::kWeightsIndex)->constant());
  return extents.all < kLargestMagnitude && SpreadOf(extents.columns, 0) >= kUnlikeFeatures;
}

absl::Status BalanceInputColumns(Function& function, NodeFilter applies) {
  if (!IsEntryPoint(function)) return absl::OkStatus();
  const std::vector<int> depths = ProductDepths(function);
  Builder builder(function);
  for (Node* node = function.first_node(); node != nullptr; node = node->next()) {
    const std::optional<Weighted> layer = Weighted::Of(*node);
    if (!layer || layer->kind != Weighted::kDense || !layer->is_constant() ||
        !IsActivation(layer->input()) || layer->weights()->dtype() != DType::kF32 ||
        layer->input()->dim(-1) != layer->depth || !applies(*node) ||
        !ReadsUnlikeFeatures(*node, depths)) {
      continue;
    }
    const Tensor weights = *layer->weights()->constant();
    const Extents extents = ExtentsOf(weights);
    // Powers of two are exact in float16, which halves what they add to the file.
    std::vector<float> factors = FactorsFrom(extents.columns, extents.all);
    Tensor halves = Tensor::Uninitialized(DType::kF16, {layer->depth});
    for (int64_t c = 0; c < layer->depth; ++c) {
      factors[c] = std::ldexp(1.0F, std::max(std::ilogb(factors[c]) + 15, -14));
      halves.mutable_data<uint16_t>()[c] = FloatToHalf(factors[c]);
    }
    builder.InsertBefore(node);
    builder.SetOrigin(AsPart(node->origin(), Origin::Part::kFactors));
    Value* widened = builder.Emit(ops::Dequantize{}, {builder.Constant(halves)});
    function.SetInput(*node, 0, builder.Mul(layer->input(), widened));
    function.SetInput(*node, Weighted::kWeightsIndex,
                      builder.Constant(DividedBy(weights, factors, false)));
  }
  return builder.status();
}

bool LosesItsBulk(const Tensor& real, const Tensor& rounded) {
  const Quantization& parameters = *rounded.quantization();
  int64_t lost = 0;
  double lost_sum = 0;
  for (int64_t i = 0; i < real.size(); ++i) {
    const float number = real.data<float>()[i];
    if (rounded.data<int8_t>()[i] != parameters.zero_points[0] || number == 0) continue;
    ++lost;
    lost_sum += std::abs(number);
  }
  // Of numbers that are spread evenly, those that round to zero average a quarter of a step.
  const bool of_another_size = lost_sum < static_cast<double>(lost) * parameters.scale() / 64;
  return lost > real.size() / (of_another_size ? 32 : 2);
}

}  // namespace flatlite::quantization
