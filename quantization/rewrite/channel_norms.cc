#include "quantization/rewrite/channel_norms.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/layout.h"
#include "graph/ops/reduction.h"
#include "quantization/layer.h"
#include "quantization/tune/equalization.h"

namespace flatlite::quantization {
namespace {

constexpr float kUnlikeChannels = 4;
constexpr float kLargestChannelFactor = 1024;
// A normalization has few nodes, so the search from each layer stops after this many.
constexpr size_t kMostNormalizingNodes = 32;

// A value whose channels are each their factor to this power times what they were.
struct ChannelPower {
  double power = 0;
  int axis = -1;  // From the end.

  bool operator==(const ChannelPower&) const = default;
};

class FactorTrace {
 public:
  // Follows the channel factors of `x` until they cancel. Fails at a node that they cannot pass.
  bool Follow(const Value& x) {
    if (x.producer() == nullptr && x.uses().empty()) return false;
    Set(x, {1, -1});
    for (Node* node = FirstReader(x); open_uses_ > 0; node = node->next()) {
      if (node == nullptr || nodes.size() == kMostNormalizingNodes || ++passed_ > kMostPassed) {
        return false;
      }
      const auto reads = std::count_if(node->inputs().begin(), node->inputs().end(),
                                       [&](const Value* input) { return Of(input).power != 0; });
      if (reads == 0) continue;
      open_uses_ -= reads;
      const std::optional<ChannelPower> result = Through(*node);
      if (!result) return false;
      nodes.push_back(node);
      if (result->power != 0) Set(*node->output(), *result);
    }
    return !nodes.empty();
  }

  struct Addend {
    Node* node;
    int index;
    ChannelPower power;
  };

  std::vector<Node*> nodes;
  std::vector<Addend> addends;  // Constants that must take the factors too.

 private:
  static constexpr int kMostPassed = 256;

  static Node* FirstReader(const Value& x) {
    if (x.producer() != nullptr) return x.producer()->next();
    Node* node = x.uses()[0].node;
    while (node != nullptr && node->previous() != nullptr) node = node->previous();
    return node;
  }

  void Set(const Value& value, ChannelPower power) {
    powers_[&value] = power;
    open_uses_ += std::ssize(value.uses());
  }

  ChannelPower Of(const Value* value) const {
    const auto entry = powers_.find(value);
    return entry == powers_.end() ? ChannelPower{} : entry->second;
  }

  std::optional<ChannelPower> Through(Node& node) {
    if (node.outputs().size() != 1 || node.output()->rank() < 1) return std::nullopt;
    if (const auto* binary = node.As<ops::Binary>()) return ThroughBinary(node, *binary);
    const ChannelPower x = Of(node.input(0));
    const int rank = node.input(0)->rank();
    const int64_t axis = rank + x.axis;
    if (const auto* unary = node.As<ops::Unary>()) {
      if (unary->kind == ops::Unary::kSqrt) return ChannelPower{x.power / 2, x.axis};
      if (unary->kind == ops::Unary::kRsqrt) return ChannelPower{-x.power / 2, x.axis};
      return std::nullopt;
    }
    std::optional<Ints> sources;  // For each axis of the result, that of the operand.
    if (const auto* reduce = node.As<ops::Reduce>()) {
      const std::optional<Ints> axes = AxesOf(node.input(1), rank);
      if (!axes || reduce->kind > ops::Reduce::kMean) return std::nullopt;
      sources.emplace();
      for (int64_t i = 0; i < rank; ++i) {
        const bool reduced = std::count(axes->begin(), axes->end(), i) > 0;
        if (!reduced || reduce->keep_dims) sources->push_back(reduced ? -1 : i);
      }
    } else if (node.op().Is<ops::Transpose>()) {
      sources = AxesOf(node.input(1), rank);
    } else if (ReshapedFrom(node.output()) != nullptr) {
      sources = MapAxes(node.input(0)->shape(), node.output()->shape());
    }
    if (!sources) return std::nullopt;
    const auto found = std::find(sources->begin(), sources->end(), axis);
    if (found == sources->end()) return std::nullopt;
    return ChannelPower{x.power, static_cast<int>(found - sources->end())};
  }

  std::optional<ChannelPower> ThroughBinary(Node& node, const ops::Binary& op) {
    const ChannelPower a = Of(node.input(0));
    const ChannelPower b = Of(node.input(1));
    if (a.power != 0 && b.power != 0 && a.axis != b.axis) return std::nullopt;
    ChannelPower result = a.power != 0 ? a : b;
    if (op.kind == ops::Binary::kMul || op.kind == ops::Binary::kDiv) {
      result.power = a.power + (op.kind == ops::Binary::kMul ? b.power : -b.power);
    } else if (op.kind != ops::Binary::kAdd && op.kind != ops::Binary::kSub) {
      return std::nullopt;
    } else if (a != b) {
      const int index = a.power != 0 ? 1 : 0;
      const Tensor* constant = node.input(index)->constant();
      if (constant == nullptr || constant->size() != 1) return std::nullopt;
      addends.push_back({&node, index, result});
    }
    if (result.power != 0 && op.activation > Activation::kRelu) return std::nullopt;
    return result;
  }

  std::map<const Value*, ChannelPower> powers_;
  int64_t open_uses_ = 0;
  int passed_ = 0;
};

std::vector<float> BalancingFactors(const ValueStatistics& seen) {
  std::vector<float> factors;
  for (const ChannelStatistics& channel : seen.channels) {
    const float extent = channel.range.WithZero().magnitude();
    factors.push_back(
        extent > 0 ? std::clamp(seen.range.magnitude() / extent, 1.0F, kLargestChannelFactor) : 1);
  }
  return factors;
}

void ScaleAddend(Function& function, const FactorTrace::Addend& addend,
                 const std::vector<float>& factors) {
  const double constant = addend.node->input(addend.index)->constant()->NumberAt(0);
  std::vector<double> numbers;
  for (const float factor : factors) {
    numbers.push_back(constant * std::pow(factor, addend.power.power));
  }
  const int rank = std::max(-addend.power.axis, addend.node->input(addend.index)->rank());
  Ints dims(rank, 1);
  dims[rank + addend.power.axis] = std::ssize(factors);
  function.SetInput(*addend.node, addend.index,
                    function.AddConstant(Tensor::OfNumbers(DType::kF32, dims, numbers)));
}

}  // namespace

bool HasUnlikeChannels(const ValueStatistics& seen) {
  return seen.range.magnitude() < kLargestMagnitude &&
         std::any_of(seen.channels.begin(), seen.channels.end(), [&](const auto& channel) {
           const float extent = channel.range.WithZero().magnitude();
           return extent > 0 && extent * kUnlikeChannels < seen.range.magnitude();
         });
}

std::vector<Node*> NormalizationOf(const Value& x) {
  FactorTrace trace;
  return trace.Follow(x) ? trace.nodes : std::vector<Node*>();
}

int64_t BalanceNormalizedChannels(Model& model, const Statistics& statistics) {
  int64_t count = 0;
  for (const auto& function : model.functions()) {
    for (Node* node = function->first_node(); node != nullptr; node = node->next()) {
      const std::optional<Weighted> layer = Weighted::Of(*node);
      if (!layer || !layer->is_constant() || layer->weights()->dtype() != DType::kF32 ||
          layer->activation > Activation::kRelu || layer->weights()->uses().size() > 1) {
        continue;
      }
      const ValueStatistics& seen = statistics.at(*function)[node->output()->id()];
      FactorTrace trace;
      if (!HasUnlikeChannels(seen) || !trace.Follow(*node->output())) continue;
      const std::vector<float> factors = BalancingFactors(seen);
      MultiplyRows(*function, *node, factors);
      MarkRescaled(*function, *node);
      for (const FactorTrace::Addend& addend : trace.addends) {
        ScaleAddend(*function, addend, factors);
      }
      ++count;
    }
    function->RemoveDeadNodes();
  }
  return count;
}

}  // namespace flatlite::quantization
