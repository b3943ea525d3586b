#include "quantization/tune/fitting.h"

#include <algorithm>
#include <utility>

#include "graph/ops/elementwise.h"
#include "quantization/plan/weights.h"
#include "quantization/tune/rounding.h"
#include "runtime/node_runner.h"
#include "support/status.h"
#include "support/thread_pool.h"

namespace flatlite::quantization {
namespace {

// For a layer's covariance, over all samples.
constexpr int64_t kMostPatches = 3072;
constexpr int64_t kMostPatchElements = 1 << 24;

class LayerFitter {
 public:
  LayerFitter(const Model& real, const Plan& plan, const KeptSamples& samples,
              const FittingOptions& options, Function& function)
      : function_(function),
        plan_(plan.values.at(function)),
        options_(options),
        shared_(real),
        threads_(options.threads),
        count_(static_cast<int64_t>(samples.fitting.size())),
        real_nodes_(plan_.size()),
        live_(function.value_id_limit()),
        pending_uses_(function.value_id_limit()) {
    for (const Node& node : real.FindFunction(function.name())->nodes()) {
      if (!node.outputs().empty()) real_nodes_[node.output()->id()] = &node;
    }
    for (size_t i = 0; i < function.inputs().size(); ++i) {
      const Value& input = *function.inputs()[i];
      pending_uses_[input.id()] = input.uses().size();
      for (const Sample& sample : samples.fitting) {
        const bool converts = sample[i].dtype() == DType::kF32 && input.quantization() != nullptr;
        live_[input.id()].push_back(
            converts ? QuantizeTensor(sample[i], input.dtype(), input.quantization()) : sample[i]);
      }
    }
  }

  absl::Status Run() {
    for (Node* node = function_.first_node(); node != nullptr; node = node->next()) {
      Values operands;
      std::copy_if(node->inputs().begin(), node->inputs().end(), std::back_inserter(operands),
                   [](const Value* input) { return input && input->constant() == nullptr; });
      const bool ready = std::none_of(operands.begin(), operands.end(), [&](const Value* operand) {
        return live_[operand->id()].empty();
      });
      if (ready && node->op().traits().effect == Effect::kNone && node->op().callees().empty() &&
          !node->outputs().empty() && node->output()->dtype() != DType::kHandle) {
        FL_RETURN_IF_ERROR(Correct(*node));
        Advance(*node, operands);
      }
      for (const Value* operand : operands) {
        if (--pending_uses_[operand->id()] == 0) live_[operand->id()] = {};
      }
    }
    function_.RemoveDeadNodes();
    return absl::OkStatus();
  }

 private:
  // A sample on which the node fails ends the fitting of what follows; measuring will report it.
  void Advance(const Node& node, const Values& operands) {
    std::vector<std::optional<NodeRunner>> runners(threads_.size());
    std::vector<std::vector<Tensor>> results(count_);
    threads_.ParallelFor(count_, [&](int64_t sample, int thread) {
      if (!runners[thread]) runners[thread].emplace(node);
      std::vector<Tensor> inputs;
      for (const Value* operand : operands) inputs.push_back(live_[operand->id()][sample]);
      results[sample] = runners[thread]->Run(inputs).value_or(std::vector<Tensor>{});
    });
    if (std::any_of(results.begin(), results.end(), [](const auto& r) { return r.empty(); }))
      return;
    for (const Value* output : node.outputs()) {
      pending_uses_[output->id()] = output->uses().size();
      for (std::vector<Tensor>& result : results) {
        live_[output->id()].push_back(std::move(result[output->index()]));
      }
    }
    const Scale scale = node.op().traits().scale;
    if (options_.levels != nullptr && (scale == Scale::kFree || scale == Scale::kWeighted) &&
        node.output()->dtype() == DType::kI8 && node.output()->quantization() != nullptr) {
      LevelCounts& levels = (*options_.levels)[function_][node.output()->id()];
      for (const Tensor& tensor : live_[node.output()->id()]) levels.Add(tensor);
    }
  }

  absl::StatusOr<Ints> ResultDims(const Layer& layer, int64_t sample) const {
    const Values& inputs = layer.node->inputs();
    std::vector<Type> types;
    std::vector<Operand> operands;
    types.reserve(inputs.size());
    for (const Value* input : inputs) {
      const Tensor* data = input->constant() ? input->constant() : &live_[input->id()][sample];
      operands.push_back({&types.emplace_back(data->type()), data});
    }
    FL_ASSIGN_OR_RETURN(const std::vector<Fact> results, layer.node->op().Infer(operands));
    return *results[0].type.shape.numbers();
  }

  Tensor Compensated(const Layer& layer, const NodePlan& plan,
                     const std::vector<Ints>& result_dims) {
    const Value& real = *real_nodes_[layer.node->output()->id()]->input(Layer::kWeightsIndex);
    const Tensor& nearest = *layer.weights()->constant();
    if (shared_.Contains(real) || layer.row_size() == 1) return nearest;
    const int64_t wanted =
        std::min(kMostPatches, kMostPatchElements / (layer.taps() * layer.inputs));
    std::vector<float> patches;
    for (int64_t sample = 0; sample < count_; ++sample) {
      SamplePatches(layer, live_[layer.input()->id()][sample], result_dims[sample],
                    std::max<int64_t>(wanted / count_, 1), sample, patches);
    }
    return RoundWithCompensation(layer, layer.ToRows(*real.constant()), patches, nearest,
                                 plan.least_scales, threads_);
  }

  // Matches each channel's mean, before the activation, to the float model's.
  absl::Status Correct(Node& node) {
    const std::optional<Layer> layer = Layer::Of(node);
    if (!layer) return absl::OkStatus();
    const NodePlan& plan = plan_[node.output()->id()].producer;
    if (plan.target_means.empty()) return absl::OkStatus();
    std::vector<Ints> result_dims(count_);
    for (int64_t sample = 0; sample < count_; ++sample) {
      FL_ASSIGN_OR_RETURN(result_dims[sample], ResultDims(*layer, sample));
    }
    std::vector<PatchSum> sums(count_);
    threads_.ParallelFor(count_, [&](int64_t sample, int) {
      sums[sample] = SumPatches(*layer, live_[layer->input()->id()][sample], result_dims[sample]);
    });
    PatchSum total;
    for (const PatchSum& sum : sums) total.Add(sum);
    if (total.count == 0) return absl::OkStatus();

    Tensor weights = *layer->weights()->constant();
    if (options_.compensate_rounding) {
      weights = Compensated(*layer, plan, result_dims);
      if (weights.identity() != layer->weights()->constant()->identity()) {
        function_.SetInput(node, Layer::kWeightsIndex, function_.AddConstant(weights));
      }
    }
    std::vector<double> bias = layer->Apply(RealRows(*layer, weights), total.Mean());
    for (size_t c = 0; c < bias.size(); ++c) bias[c] = plan.target_means[c] - bias[c];
    const Value& input = *layer->input();
    function_.SetInput(node, layer->bias_index(),
                       function_.AddConstant(RoundBias(bias, input.quantization()->scale(),
                                                       *weights.quantization(), input.dtype())));
    return absl::OkStatus();
  }

  Function& function_;
  const FunctionPlan& plan_;
  const FittingOptions& options_;
  SharedWeights shared_;
  ThreadPool threads_;
  int64_t count_;
  std::vector<const Node*> real_nodes_;    // By their first result.
  std::vector<std::vector<Tensor>> live_;  // By value, and then by sample.
  std::vector<size_t> pending_uses_;
};

}  // namespace

absl::Status FitLayers(const Model& real, const Plan& plan, const KeptSamples& samples,
                       const FittingOptions& options, Model& quantized) {
  return LayerFitter(real, plan, samples, options, quantized.FunctionOf(samples.signature)).Run();
}

}  // namespace flatlite::quantization
