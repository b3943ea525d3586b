#include "quantization/tune/equalization.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "quantization/layer.h"
#include "quantization/plan/weights.h"
#include "quantization/tune/channel_groups.h"
#include "support/thread_pool.h"

namespace flatlite::quantization {
namespace {

using Factors = std::vector<float>;

// A channel that calibration found weak or dead may be stronger on other data.
constexpr float kLargestFactor = 32;
constexpr int64_t kFewestSamples = 8;
// A reader's error is estimated from about this many of its rows.
constexpr int64_t kJudgedRows = 48;
// A group is rescaled only if its estimated error falls by this share.
constexpr double kLeastGain = 0.1;

// The largest factors that keep every channel, with room for what calibration missed, inside the
// range that its tensor has already.
Factors FullFactors(const ChannelGroup& group, const FunctionStatistics& statistics) {
  Factors factors(statistics[group.members[0]->id()].channels.size(), kLargestFactor);
  for (const Value* member : group.members) {
    const ValueStatistics& seen = statistics[member->id()];
    if (seen.samples < kFewestSamples) return {};
    // Rows of one sample are far from independent.
    const double draws =
        std::sqrt(static_cast<double>(seen.samples) * static_cast<double>(seen.rows));
    const auto headroom = static_cast<float>(1 + 6 / std::sqrt(draws));
    for (size_t c = 0; c < factors.size(); ++c) {
      const float extent = seen.channels[c].range.WithZero().magnitude() * headroom;
      if (extent > 0) factors[c] = std::clamp(seen.range.magnitude() / extent, 1.0F, factors[c]);
    }
  }
  return factors;
}

// Estimates the noise in a layer's results, relative to their variance, from rounding its input
// and its weights.
class ReaderNoise {
 public:
  ReaderNoise(const Node& node, const FunctionStatistics& statistics, DType activations)
      : layer_(*Weighted::Of(node)),
        input_(&statistics[layer_.input()->id()]),
        steps_(activations == DType::kI16 ? 65535 : 255) {
    const Tensor rows = layer_.ToRows(*layer_.weights()->constant());
    const int64_t stride =
        layer_.depth == 1 ? 1 : std::max<int64_t>(layer_.outputs / kJudgedRows, 1);
    for (int64_t output = 0; output < layer_.outputs; output += stride) {
      Row row{layer_.FirstInput(output), Factors(layer_.depth), Factors(layer_.depth)};
      const float* weight = rows.data<float>() + output * layer_.row_size();
      for (int64_t tap = 0; tap < layer_.taps(); ++tap) {
        for (int64_t c = 0; c < layer_.depth; ++c, ++weight) {
          row.largest[c] = std::max(row.largest[c], std::abs(*weight));
          row.squares[c] += *weight * *weight;
        }
      }
      rows_.push_back(std::move(row));
    }
  }

  double With(const Factors& factors) const {
    Range range{0, 0};
    std::vector<double> variances(factors.size());
    for (size_t c = 0; c < factors.size(); ++c) {
      const Range own = input_->channels[c].range;
      range = range.Union({own.lo * factors[c], own.hi * factors[c]});
      variances[c] = input_->Variance(static_cast<int64_t>(c));
    }
    const double input_step = range.width() / steps_;
    std::vector<std::pair<double, double>> signals_and_noises;
    double all_signal = 0;
    for (const Row& row : rows_) {
      double signal = 0;
      double gain = 0;
      double drive = 0;
      double largest = 0;
      for (int64_t c = 0; c < layer_.depth; ++c) {
        const double factor = factors[row.first_input + c];
        const double variance = variances[row.first_input + c];
        signal += row.squares[c] * variance;
        gain += variance > 0 ? row.squares[c] / (factor * factor) : 0;
        drive += variance * factor * factor * static_cast<double>(layer_.taps());
        largest = std::max(largest, row.largest[c] / factor);
      }
      const double weight_step = largest / kWeightLevels;
      signals_and_noises.emplace_back(
          signal, input_step * input_step * gain + weight_step * weight_step * drive);
      all_signal += signal;
    }
    // A row that is nearly silent matters little, however noisy it is.
    const auto count = static_cast<double>(rows_.size());
    double total = 0;
    for (const auto& [signal, noise] : signals_and_noises)
      total += noise / (signal + 0.1 * all_signal / count);
    return all_signal > 0 ? total / count : 0;
  }

 private:
  struct Row {
    int64_t first_input = 0;
    Factors largest;  // Over the taps, for each input channel.
    Factors squares;
  };

  Weighted layer_;
  const ValueStatistics* input_;
  double steps_;
  std::vector<Row> rows_;
};

// Raising a channel makes its activations finer and may make its weights coarser, so this tries
// several powers of the full factors. Empty if none is worth it.
Factors ChooseFactors(const ChannelGroup& group, const FunctionStatistics& statistics,
                      DType activations) {
  Factors full = FullFactors(group, statistics);
  if (full.empty() || group.readers.empty()) return full;
  std::vector<ReaderNoise> readers;
  for (const Node* reader : group.readers) readers.emplace_back(*reader, statistics, activations);
  const auto noise_with = [&](const Factors& factors) {
    double noise = 0;
    for (const ReaderNoise& reader : readers) noise += reader.With(factors);
    return noise;
  };
  Factors best;
  double least = noise_with(Factors(full.size(), 1)) * (1 - kLeastGain);
  for (const float power : {0.25F, 0.5F, 0.75F, 1.0F}) {
    Factors factors = full;
    for (float& factor : factors) factor = std::pow(factor, power);
    const double noise = noise_with(factors);
    if (noise < least) {
      least = noise;
      best = std::move(factors);
    }
  }
  return best;
}

Tensor TimesChannels(const Tensor& tensor, const Factors& factors) {
  Tensor product = tensor.Clone();
  float* numbers = product.mutable_data<float>();
  for (int64_t i = 0; i < product.size(); ++i) numbers[i] *= factors[i % factors.size()];
  return product;
}

// Either may be empty.
struct LayerFactors {
  Node* node = nullptr;
  Factors rows;
  Factors columns;
};

// Deferred, so that a large model is not held twice.
Tensor RescaledWeights(const Weighted& layer, const LayerFactors& factors) {
  const Tensor source = *layer.weights()->constant();
  Factors rows = factors.rows.empty() ? Factors(layer.outputs, 1) : factors.rows;
  Factors columns = factors.columns.empty() ? Factors(layer.inputs, 1) : factors.columns;
  for (float& column : columns) column = 1 / column;
  if (layer.kind == Weighted::kDepthwise) {
    for (int64_t c = 0; c < layer.outputs; ++c) rows[c] *= columns[layer.FirstInput(c)];
    return TimesChannels(source, rows);
  }
  // Only the layer's sizes are used, since its node may be gone by then.
  const auto fill = [source, layer, rows, columns](Tensor& result) {
    const Tensor whole = source.Materialized();
    const float* from = whole.data<float>();
    float* to = result.mutable_data<float>();
    const int64_t depth = layer.depth;
    for (int64_t output = 0; output < layer.outputs; ++output) {
      const float* column = columns.data() + layer.FirstInput(output);
      const float row = rows[output];
      for (int64_t tap = 0; tap < layer.taps(); ++tap, from += depth, to += depth) {
#pragma omp simd
        for (int64_t c = 0; c < depth; ++c) to[c] = from[c] * row * column[c];
      }
    }
  };
  return Tensor::Deferred(DType::kF32, source.dims(), source.deferred_depth() + 1, fill);
}

void RescaleLayer(Function& function, const LayerFactors& factors) {
  Node& node = *factors.node;
  const Weighted layer = *Weighted::Of(node);
  function.SetInput(node, Weighted::kWeightsIndex,
                    function.AddConstant(RescaledWeights(layer, factors)));
  if (layer.bias() != nullptr && !factors.rows.empty()) {
    function.SetInput(node, layer.bias_index(),
                      function.AddConstant(TimesChannels(*layer.bias()->constant(), factors.rows)));
  }
}

int64_t EqualizeFunction(Function& function, const Policy& policy, const SharedWeights& shared,
                         FunctionStatistics& statistics) {
  const std::vector<ChannelGroup> groups = FindChannelGroups(function, statistics, policy, shared);
  if (groups.empty()) return 0;
  std::vector<Factors> chosen(groups.size());
  ThreadPool(policy.threads).ParallelFor(groups.size(), [&](int64_t i, int) {
    chosen[i] = ChooseFactors(groups[i], statistics, policy.activations);
  });
  std::map<int, LayerFactors> layers;
  const auto factors_of = [&](Node* node) -> LayerFactors& {
    return layers.try_emplace(node->output()->id(), LayerFactors{node}).first->second;
  };
  for (size_t i = 0; i < groups.size(); ++i) {
    if (chosen[i].empty()) continue;
    for (Node* source : groups[i].sources) factors_of(source).rows = chosen[i];
    for (Node* reader : groups[i].readers) factors_of(reader).columns = chosen[i];
    for (const OperandSlot& slot : groups[i].constants) {
      const Tensor product = TimesChannels(*slot.node->input(slot.index)->constant(), chosen[i]);
      function.SetInput(*slot.node, slot.index, function.AddConstant(product));
    }
    for (const OperandSlot& slot : groups[i].divisors) {
      Factors inverses = chosen[i];
      for (float& factor : inverses) factor = 1 / factor;
      const Tensor quotient = TimesChannels(*slot.node->input(slot.index)->constant(), inverses);
      function.SetInput(*slot.node, slot.index, function.AddConstant(quotient));
    }
    for (const Value* member : groups[i].members) {
      statistics[member->id()].Multiply(chosen[i]);
      MarkRescaled(function, *member->producer());
    }
  }
  for (const auto& [id, factors] : layers) {
    RescaleLayer(function, factors);
    if (factors.columns.empty()) continue;
    std::vector<double>& patch = statistics[id].patches.sums;
    for (size_t i = 0; i < patch.size(); ++i)
      patch[i] *= factors.columns[i % factors.columns.size()];
  }
  function.RemoveDeadNodes();
  return std::count_if(chosen.begin(), chosen.end(), [](const Factors& f) { return !f.empty(); });
}

}  // namespace

void MultiplyRows(Function& function, Node& layer, const std::vector<float>& factors) {
  RescaleLayer(function, {&layer, factors});
}

void MarkRescaled(Function& function, Node& node) {
  function.SetOrigin(node, AsPart(node.origin(), Origin::Part::kRescaled));
  function.SetName(node.output(), "");
}

int64_t Equalize(Model& model, const Policy& policy, Statistics& statistics) {
  const SharedWeights shared(model);
  int64_t count = 0;
  for (const auto& function : model.functions()) {
    count += EqualizeFunction(*function, policy, shared, statistics[*function]);
  }
  return count;
}

}  // namespace flatlite::quantization
