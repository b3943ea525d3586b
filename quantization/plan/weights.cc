#include "quantization/plan/weights.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "quantization/layer_patterns.h"
#include "quantization/matrices.h"
#include "support/thread_pool.h"

namespace flatlite::quantization {
namespace {

// A mean of fewer patches is mostly noise.
constexpr int64_t kFewestPatches = 12;
// Some kernels cannot rescale by less than 2^-32.
constexpr double kSmallestMultiplier = 0x1p-26;

// Half of what the accumulator holds, which leaves the products the other half.
double LargestBias(DType activations) { return activations == DType::kI16 ? 0x1p40 : 0x1p30; }

// Neighbouring inputs are alike, so the sum of a row's errors matters as much as their squares.
float RoundingCost(std::span<const float> row, float scale) {
  float sum = 0;
  float squares = 0;
  const float* weights = row.data();
  const size_t size = row.size();
#pragma omp simd reduction(+ : sum, squares)
  for (size_t i = 0; i < size; ++i) {
    const float exact = weights[i] / scale;
    const float steps = std::abs(exact) < 128 ? exact : 0;
    const float error =
        steps - static_cast<float>(static_cast<int>(steps + std::copysign(0.5F, steps)));
    sum += error;
    squares += error * error;
  }
  return (squares + sum * sum) * scale * scale;
}

float BestTrialScale(std::span<const float> row, float least) {
  std::pair<float, float> best{kInfinity, least};
  for (int trial = 0; trial < kTrialScales; ++trial) {
    const float scale = TrialScale(least, trial);
    best = std::min(best, {RoundingCost(row, scale), scale});
  }
  return best.second;
}

// The scales that the weights arrived with, if symmetric int8 can hold them at those.
std::vector<float> CarriedScales(const Weighted& layer, const Tensor* carried, const Tensor& rows,
                                 std::span<const float> least_scales) {
  if (carried == nullptr) return {};
  const Quantization& parameters = *carried->quantization();
  if (parameters.per_channel() && parameters.axis != layer.output_axis) return {};
  std::vector<float> scales = parameters.scales;
  for (int64_t row = 0; row < layer.outputs; ++row) {
    float& scale = scales[parameters.per_channel() ? row : 0];
    const Range range = RangeOf(rows.values<float>().subspan(row * rows.dim(1), rows.dim(1)));
    if (range.hi > 127.5F * scale || range.lo < -128.5F * scale) return {};
    scale = std::max(scale, least_scales[row]);
  }
  return scales;
}

// The layers all read the same weights in the same way.
void PlanSharedWeights(const std::vector<Weighted>& layers, bool per_tensor,
                       const FunctionStatistics& statistics, const Policy& policy,
                       FunctionPlan& plan) {
  const Weighted& first = layers.front();
  const Tensor* carried = policy.carried->Find(*first.weights());
  std::vector<float> least_scales(first.outputs, kSmallestScale);
  for (const Weighted& layer : layers) {
    const double input_scale = plan[layer.input()->id()].parameters->scale();
    ValuePlan& result = plan[layer.node->output()->id()];
    result.producer.bias = layer.BiasNumbers();
    for (int64_t c = 0; c < layer.outputs; ++c) {
      const double product_scale =
          std::max(kSmallestMultiplier * result.parameters->scale(),
                   std::abs(result.producer.bias[c]) / LargestBias(policy.activations));
      least_scales[c] = std::max<double>(
          least_scales[c], std::min<double>(product_scale / input_scale, kLargestMagnitude));
    }
  }
  const Tensor rows = first.ToRows(*first.weights()->constant());
  std::vector<float> scales = CarriedScales(first, carried, rows, least_scales);
  if (scales.size() > 1 && policy.TargetNeedsOneScale(*first.node, policy.activations))
    scales.clear();
  if (scales.empty()) scales = ChooseWeightScales(rows, least_scales, per_tensor);
  const Tensor weights = RoundWeights(first, rows, std::move(scales));

  for (const Weighted& layer : layers) {
    NodePlan& node = plan[layer.node->output()->id()].producer;
    node.operands[Weighted::kWeightsIndex].constant = weights;
    const PatchSum& patches = statistics[layer.node->output()->id()].patches;
    if (!policy.correct_biases || carried != nullptr) continue;
    std::optional<CorrectedBias> corrected = CorrectBias(layer, rows, weights, patches);
    if (!corrected) continue;
    node.bias = std::move(corrected->bias);
    node.target_means = std::move(corrected->means);
    node.least_scales = least_scales;
  }
}

}  // namespace

std::vector<float> ChooseWeightScales(const Tensor& rows, std::span<const float> least_scales,
                                      bool per_tensor) {
  std::vector<float> scales(rows.dim(0));
  for (size_t i = 0; i < scales.size(); ++i) {
    const std::span<const float> row = rows.values<float>().subspan(i * rows.dim(1), rows.dim(1));
    const float magnitude = std::min(RangeOf(row).WithZero().magnitude(), kLargestMagnitude);
    scales[i] = std::max(magnitude / kWeightLevels,
                         least_scales.empty() ? kSmallestScale : least_scales[i]);
    if (!per_tensor && rows.dim(1) <= kShortRow) scales[i] = BestTrialScale(row, scales[i]);
  }
  if (per_tensor) return {RangeOf(scales).hi};
  return scales;
}

Tensor RoundWeights(const Weighted& layer, const Tensor& rows, std::vector<float> scales) {
  const int axis = scales.size() > 1 ? layer.output_axis : 0;
  const Tensor rounded = QuantizeTensor(rows, DType::kI8, PerChannel(scales, 0));
  return layer.FromRows(rounded).WithQuantization(PerChannel(std::move(scales), axis));
}

Tensor RoundRows(const Tensor& matrix, bool per_tensor) {
  const QuantizationPtr parameters =
      PerChannel(ChooseWeightScales(matrix.Materialized(), {}, per_tensor), 0);
  const auto fill = [matrix, parameters](Tensor& rounded) {
    rounded = QuantizeTensor(matrix, DType::kI8, parameters);
  };
  return Tensor::Deferred(DType::kI8, matrix.dims(), matrix.deferred_depth() + 1, fill)
      .WithQuantization(parameters);
}

Tensor RealRows(const Weighted& layer, const Tensor& weights) {
  return RealTensor(
      layer.ToRows(weights).WithQuantization(PerChannel(weights.quantization()->scales, 0)));
}

Tensor RoundBias(std::span<const double> bias, float input_scale, const Quantization& weights,
                 DType activations) {
  std::vector<float> scales = weights.scales;
  for (float& scale : scales) scale *= input_scale;
  const double limit = 1.5 * LargestBias(activations);
  Ints rounded(bias.size());
  for (size_t c = 0; c < bias.size(); ++c) {
    const double steps = bias[c] / (static_cast<double>(input_scale) * weights.scale(c));
    rounded[c] = std::isnan(steps) ? 0 : std::llround(std::clamp(steps, -limit, limit));
  }
  const DType dtype = activations == DType::kI16 ? DType::kI64 : DType::kI32;
  return Tensor::OfInts(dtype, {static_cast<int64_t>(bias.size())}, rounded)
      .WithQuantization(PerChannel(std::move(scales), 0));
}

std::optional<CorrectedBias> CorrectBias(const Weighted& layer, const Tensor& rows,
                                         const Tensor& rounded_weights, const PatchSum& patches) {
  if (layer.bias() == nullptr || patches.count < kFewestPatches) return std::nullopt;
  const std::vector<double> patch = patches.Mean();
  const std::vector<double> rounded = layer.Apply(RealRows(layer, rounded_weights), patch);
  CorrectedBias corrected{layer.Apply(rows, patch), layer.BiasNumbers()};
  for (int64_t c = 0; c < layer.outputs; ++c) {
    if (!std::isfinite(corrected.means[c])) return std::nullopt;
    corrected.means[c] += corrected.bias[c];
    corrected.bias[c] = corrected.means[c] - rounded[c];
  }
  return corrected;
}

void PlanWeights(const Function& function, const FunctionStatistics& statistics,
                 const Policy& policy, FunctionPlan& plan) {
  using Reading = std::tuple<int, bool, bool>;  // The weights, whether depthwise, and per tensor.
  std::map<Reading, std::vector<Weighted>> readers;
  for (const Node& node : function.nodes()) {
    if (!RunsOnIntegers(plan, node)) continue;
    plan[node.output()->id()].producer.operands.resize(node.input_count());
    const std::optional<Weighted> layer = Weighted::Of(node);
    if (!layer) continue;
    if (layer->weights()->constant() == nullptr) {
      plan[node.output()->id()].producer.bias = layer->BiasNumbers();
      continue;
    }
    const bool per_tensor = ActionFor(policy.rules, node) == LayerRule::Action::kPerTensor ||
                            policy.TargetNeedsOneScale(node, policy.activations);
    readers[{layer->weights()->id(), layer->kind == Weighted::kDepthwise, per_tensor}].push_back(
        *layer);
  }
  if (readers.empty()) return;
  const std::vector<std::pair<Reading, std::vector<Weighted>>> tasks(readers.begin(),
                                                                     readers.end());
  ThreadPool(policy.threads).ParallelFor(tasks.size(), [&](int64_t i, int) {
    PlanSharedWeights(tasks[i].second, std::get<2>(tasks[i].first), statistics, policy, plan);
  });
}

SharedWeights::SharedWeights(const Model& model) {
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      const bool is_layer = node.op().traits().scale == Scale::kWeighted;
      if (!is_layer && !LooksUpRows(node)) continue;
      if (const Tensor* weights = node.input(is_layer ? Weighted::kWeightsIndex : 0)->constant()) {
        ++readers_[{weights->lineage().source, weights->lineage().recipe}];
      }
    }
  }
}

bool SharedWeights::Contains(const Value& weights) const {
  const Lineage lineage = weights.constant()->lineage();
  const auto entry = readers_.find({lineage.source, lineage.recipe});
  return entry != readers_.end() && entry->second > 1;
}

}  // namespace flatlite::quantization
