#include "quantization/tune/fitting.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "graph/compose/matching.h"
#include "graph/ops/elementwise.h"
#include "quantization/measure/stepwise_run.h"
#include "quantization/plan/weights.h"
#include "quantization/tune/rounding.h"
#include "support/status.h"
#include "support/thread_pool.h"

namespace flatlite::quantization {
namespace {

// For a layer's covariance, over all samples.
constexpr int64_t kMostPatches = 8192;
constexpr int64_t kMostPatchElements = 1 << 23;
// Damps the correction of a channel with few elements that pass its rectifier.
constexpr int64_t kDoubtedElements = 16;

absl::StatusOr<Ints> ResultDims(const Node& node, const StepwiseRun& run, int64_t sample) {
  std::vector<Type> types;
  std::vector<Operand> operands;
  types.reserve(node.inputs().size());
  for (const Value* input : node.inputs()) {
    const Tensor* data = input->constant() ? input->constant() : &run.Of(*input)[sample];
    operands.push_back({&types.emplace_back(data->type()), data});
  }
  FL_ASSIGN_OR_RETURN(const std::vector<Fact> results, node.op().Infer(operands));
  return *results[0].type.shape.numbers();
}

bool IsRectified(Activation activation) {
  return activation == Activation::kRelu || activation == Activation::kRelu6;
}

// The residual sum that alone reads a layer's result and rectifies it, or null.
const Node* RectifyingSum(const Weighted& layer) {
  const Node* user = SoleUser(layer.node->output());
  const auto* sum = user != nullptr ? user->As<ops::Binary>() : nullptr;
  const bool fits = sum && sum->kind == ops::Binary::kAdd && IsRectified(sum->activation) &&
                    layer.activation == Activation::kNone &&
                    user->output()->shape() == layer.node->output()->shape();
  return fits ? user : nullptr;
}

// For each channel of an int8 result: the sum of its levels above the zero point, and how many of
// them lie between the rectifier's bounds.
struct RectifiedSums {
  explicit RectifiedSums(int64_t channels) : sums(channels), passed(channels) {}

  void Add(const Tensor& result) {
    // Narrow sums fill wider vectors, and this many rows cannot overflow them.
    constexpr int64_t kRowsAtOnce = 128;
    const auto channels = std::ssize(sums);
    const auto zero = static_cast<int16_t>(result.quantization()->zero_point());
    std::vector<int16_t> narrow(2 * channels);
    int16_t* few_sums = narrow.data();
    int16_t* few_passed = few_sums + channels;
    const int64_t count = result.size() / channels;
    for (int64_t row = 0; row < count; ++row) {
      const int8_t* levels = result.data<int8_t>() + row * channels;
#pragma omp simd
      for (int64_t c = 0; c < channels; ++c) {
        const int16_t level = levels[c];
        few_sums[c] = static_cast<int16_t>(few_sums[c] + level - zero);
        few_passed[c] = static_cast<int16_t>(few_passed[c] + ((level > zero) & (level < INT8_MAX)));
      }
      if ((row + 1) % kRowsAtOnce != 0 && row + 1 < count) continue;
      for (int64_t c = 0; c < channels; ++c) {
        sums[c] += std::exchange(few_sums[c], 0);
        passed[c] += std::exchange(few_passed[c], 0);
      }
    }
    rows += count;
  }

  std::vector<int64_t> sums;
  std::vector<int64_t> passed;
  int64_t rows = 0;
};

// The bias to add to each channel so that the mean of these int8 results matches the float model.
std::vector<double> MissingBias(const std::vector<Tensor>& results, const ValueStatistics& wanted) {
  const auto channels = std::ssize(wanted.channels);
  RectifiedSums seen(channels);
  for (const Tensor& result : results) seen.Add(result);
  const auto& [sums, passed, rows] = seen;
  std::vector<double> missing(channels);
  if (rows != wanted.summed_rows) return missing;
  const double scale = results[0].quantization()->scale();
  for (int64_t c = 0; c < channels; ++c) {
    // A bias moves only the elements that the rectifier passes.
    missing[c] = (wanted.channels[c].sum - scale * static_cast<double>(sums[c])) /
                 static_cast<double>(passed[c] + kDoubtedElements);
  }
  return missing;
}

class LayerFitter {
 public:
  LayerFitter(const Model& real, const Plan& plan, const KeptSamples& samples,
              const FittingOptions& options, Function& function)
      : function_(function),
        plan_(plan.values.at(function)),
        options_(options),
        threads_(options.threads),
        count_(std::ssize(samples.fitting)),
        real_nodes_(plan_.size()),
        run_(function, samples.fitting, threads_) {
    const Function& real_function = *real.FindFunction(function.name());
    for (const Node& node : real_function.nodes()) {
      if (!node.outputs().empty()) real_nodes_[node.output()->id()] = &node;
    }
    if (options.refit_weights) real_run_.emplace(real_function, samples.fitting, threads_);
  }

  absl::Status Run() {
    // Nothing after the last layer that is corrected needs to run.
    const Node* end = function_.first_node();
    for (const Node& node : function_.nodes()) {
      const std::optional<Weighted> layer = Weighted::Of(node);
      if (options_.levels || (layer && layer->input()->quantization())) end = node.next();
    }
    for (Node* node = function_.first_node(); node != end; node = node->next()) {
      FL_RETURN_IF_ERROR(Correct(*node));
      run_.AdvancePast(*node);
      if (options_.levels != nullptr) CountLevels(*node);
    }
    function_.RemoveDeadNodes();
    return absl::OkStatus();
  }

 private:
  void CountLevels(const Node& node) {
    const Scale scale = node.op().traits().scale;
    if ((scale != Scale::kFree && scale != Scale::kWeighted) ||
        node.output()->dtype() != DType::kI8 || node.output()->quantization() == nullptr) {
      return;
    }
    LevelCounts& levels = (*options_.levels)[function_][node.output()->id()];
    for (const Tensor& tensor : run_.Of(*node.output())) levels.Add(tensor, count_);
  }

  // Empty where the weights stay as they are.
  absl::StatusOr<std::optional<Tensor>> Refitted(const Weighted& layer, const NodePlan& plan,
                                                 const std::vector<Ints>& result_dims) {
    const Weighted real = *Weighted::Of(*real_nodes_[layer.node->output()->id()]);
    real_run_->AdvanceTo(*real.node);
    const std::vector<Tensor>& exact = real_run_->Of(*real.input());
    const std::vector<Tensor>& rounded = run_.Of(*layer.input());
    if (exact.empty() || options_.shared->Contains(*real.weights())) return std::nullopt;
    const int64_t wanted =
        std::min(kMostPatches, kMostPatchElements / (layer.taps() * layer.inputs));
    const int64_t each = std::max<int64_t>(wanted / count_, 1);
    PatchPairs patches;
    patches.exact.reserve(each * count_ * layer.taps() * layer.inputs);
    patches.rounded.reserve(patches.exact.capacity());
    for (int64_t sample = 0; sample < count_; ++sample) {
      if (exact[sample].dims() != rounded[sample].dims()) return std::nullopt;
      SamplePatches(layer, exact[sample], result_dims[sample], each, sample, patches.exact);
      SamplePatches(layer, rounded[sample], result_dims[sample], each, sample, patches.rounded);
    }
    return RefitWeights(layer, layer.ToRows(*real.weights()->constant()), std::move(patches),
                        *layer.weights()->constant(), plan.least_scales, threads_);
  }

  // Matches each channel's mean, before the activation, to the float model's.
  absl::Status Correct(Node& node) {
    const std::optional<Weighted> layer = Weighted::Of(node);
    // Skips hybrid products, which were added after planning.
    if (!layer || layer->input()->quantization() == nullptr) return absl::OkStatus();
    const NodePlan& plan = plan_[node.output()->id()].producer;
    const auto is_known = [&](const Value* v) { return v->constant() || !run_.Of(*v).empty(); };
    if (plan.target_means.empty() ||
        !std::all_of(node.inputs().begin(), node.inputs().end(), is_known)) {
      return absl::OkStatus();
    }
    std::vector<Ints> result_dims(count_);
    for (int64_t sample = 0; sample < count_; ++sample) {
      FL_ASSIGN_OR_RETURN(result_dims[sample], ResultDims(node, run_, sample));
    }
    const Value& input = *layer->input();
    std::vector<PatchSum> sums(count_);
    threads_.ParallelFor(count_, [&](int64_t sample, int) {
      sums[sample] = SumPatches(*layer, run_.Of(input)[sample], result_dims[sample]);
    });
    PatchSum total;
    for (const PatchSum& sum : sums) total.Add(sum);
    if (total.count == 0) return absl::OkStatus();

    if (options_.refit_weights) {
      FL_ASSIGN_OR_RETURN(const std::optional<Tensor> better, Refitted(*layer, plan, result_dims));
      if (better) function_.SetInput(node, Weighted::kWeightsIndex, function_.AddConstant(*better));
    }
    const Tensor& weights = *layer->weights()->constant();
    std::vector<double> bias = layer->Apply(RealRows(*layer, weights), total.Mean());
    for (size_t c = 0; c < bias.size(); ++c) bias[c] = plan.target_means[c] - bias[c];
    const auto set_bias = [&] {
      function_.SetInput(node, layer->bias_index(),
                         function_.AddConstant(RoundBias(bias, input.quantization()->scale(),
                                                         *weights.quantization(), input.dtype())));
    };
    set_bias();
    const std::vector<double> missing = MissingBehindRectifier(*layer);
    for (size_t c = 0; c < missing.size(); ++c) bias[c] += missing[c];
    if (!missing.empty()) set_bias();
    return absl::OkStatus();
  }

  // Where a rectifier passes few elements, the mean ahead of it is mostly of those that it drops.
  // Matching only that lets the ones that count drift, and the next layer's correction adds to it.
  std::vector<double> MissingBehindRectifier(const Weighted& layer) const {
    const Node* last = IsRectified(layer.activation) ? layer.node : RectifyingSum(layer);
    if (options_.statistics == nullptr || last == nullptr ||
        last->output()->dtype() != DType::kI8) {
      return {};
    }
    const ValueStatistics& wanted = options_.statistics->at(function_)[last->output()->id()];
    if (!wanted.sums_hold || std::ssize(wanted.channels) != layer.outputs) return {};
    std::vector<Tensor> results = run_.Preview(*layer.node);
    if (last != layer.node && !results.empty()) results = run_.Preview(*last, results);
    return results.empty() ? std::vector<double>() : MissingBias(results, wanted);
  }

  Function& function_;
  const FunctionPlan& plan_;
  const FittingOptions& options_;
  ThreadPool threads_;
  int64_t count_;
  std::vector<const Node*> real_nodes_;  // By their first result.
  StepwiseRun run_;
  std::optional<StepwiseRun> real_run_;
};

}  // namespace

absl::Status FitLayers(const Model& real, const Plan& plan, const KeptSamples& samples,
                       const FittingOptions& options, Model& quantized) {
  return LayerFitter(real, plan, samples, options, quantized.FunctionOf(samples.signature)).Run();
}

}  // namespace flatlite::quantization
