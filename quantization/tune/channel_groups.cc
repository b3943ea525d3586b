#include "quantization/tune/channel_groups.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "graph/ops/elementwise.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "graph/ops/reduction.h"
#include "graph/ops/shaping.h"
#include "graph/ops/signal.h"
#include "graph/rewriter.h"
#include "quantization/disjoint_sets.h"
#include "quantization/layer_patterns.h"
#include "quantization/plan/weights.h"

namespace flatlite::quantization {
namespace {

bool IsRectifier(Activation activation) { return activation != Activation::kReluN1To1; }

// Whether multiplying a channel of the first operand multiplies that of the result alike.
bool PassesFactors(const Node& node) {
  if (!IsActivation(node.input(0)) || node.outputs().size() != 1 ||
      node.input(0)->dim(-1) != node.output()->dim(-1)) {
    return false;
  }
  const Op& op = node.op();
  if (const auto* pool = node.As<ops::Pool2D>()) return IsRectifier(pool->activation);
  if (const auto* clamp = node.As<ops::Clamp>()) return clamp->lo == 0 && clamp->hi >= 6;
  if (const auto* binary = node.As<ops::Binary>()) {
    return binary->kind == ops::Binary::kPrelu && node.input(1)->constant() != nullptr;
  }
  if (const auto* reduce = node.As<ops::Reduce>()) {
    const std::optional<Ints> axes = node.input(1)->Numbers();
    const int last = node.input(0)->rank() - 1;
    return reduce->kind != ops::Reduce::kProd && axes &&
           std::none_of(axes->begin(), axes->end(),
                        [&](int64_t a) { return a == last || a == -1; });
  }
  return (op.Is<ops::Pad>() && node.input(2) == nullptr) || op.Is<ops::MirrorPad>() ||
         op.Is<ops::LeakyRelu>() || op.Is<ops::Resize>() || op.Is<ops::Reshape>() ||
         op.Is<ops::Squeeze>() || op.Is<ops::ExpandDims>();
}

class GroupFinder {
 public:
  GroupFinder(Function& function, const FunctionStatistics& statistics, const Policy& policy,
              const SharedWeights& shared)
      : function_(function),
        statistics_(statistics),
        policy_(policy),
        shared_(shared),
        sets_(function.value_id_limit()),
        parts_(function.value_id_limit()),
        blocked_(function.value_id_limit()) {}

  std::vector<ChannelGroup> Run() {
    for (const Value* value : function_.inputs()) Block(value);
    for (const Value* value : function_.outputs()) Block(value);
    for (Node* node = function_.first_node(); node != nullptr; node = node->next()) {
      if (ActionFor(policy_.rules, *node) != LayerRule::Action::kDefault || !Classify(*node)) {
        for (const Value* value : node->inputs()) Block(value);
        for (const Value* value : node->outputs()) Block(value);
      }
      for (Value* output : node->outputs()) {
        const ValueStatistics& seen = statistics_[output->id()];
        if (seen.channels.size() < 2 || !(seen.range.magnitude() < kLargestMagnitude))
          Block(output);
        parts_[output->id()].members.push_back(output);
      }
    }
    return Collect();
  }

 private:
  void Block(const Value* value) {
    if (value != nullptr) blocked_[value->id()] = true;
  }

  // Returns false for a node that no factor can enter or leave.
  bool Classify(Node& node) {
    if (node.op().Is<ops::ShapeOf>() || node.op().Is<ops::RankOf>()) return true;
    if (node.outputs().empty() || !IsActivation(node.output())) return false;
    if (const std::optional<Weighted> layer = Weighted::Of(node))
      return ClassifyLayer(node, *layer);
    if (PassesFactors(node)) {
      sets_.Join(node.input(0)->id(), node.output()->id());
      return true;
    }
    const auto* binary = node.As<ops::Binary>();
    if (binary == nullptr || !IsRectifier(binary->activation)) return false;
    if (binary->kind == ops::Binary::kMul) return ClassifyProduct(node);
    return (binary->kind == ops::Binary::kAdd || binary->kind == ops::Binary::kSub) &&
           ClassifySum(node);
  }

  bool ClassifyLayer(Node& node, const Weighted& layer) {
    if (!layer.is_constant() || layer.weights()->dtype() != DType::kF32 ||
        !IsActivation(layer.input()) || shared_.Contains(*layer.weights()) ||
        policy_.carried->Find(*layer.weights()) != nullptr) {
      return false;
    }
    if (layer.input()->dim(-1) != layer.inputs) Block(layer.input());
    if (!IsRectifier(layer.activation)) Block(node.output());
    parts_[layer.input()->id()].readers.push_back(&node);
    parts_[node.output()->id()].sources.push_back(&node);
    return true;
  }

  static bool SpansChannels(const Node& node, int index) {
    return node.input(index)->dim(-1) == node.output()->dim(-1);
  }

  bool ClassifySum(Node& node) {
    if (!SpansChannels(node, 0) || !SpansChannels(node, 1)) return false;
    for (const int index : {0, 1}) {
      if (node.input(index)->constant() != nullptr) {
        parts_[node.output()->id()].constants.push_back({&node, index});
      } else {
        sets_.Join(node.input(index)->id(), node.output()->id());
      }
    }
    return true;
  }

  // One operand carries the factors: a constant, or else the one that is not a gate.
  bool ClassifyProduct(Node& node) {
    const auto suitability = [&](int index) {
      const Value* operand = node.input(index);
      if (!SpansChannels(node, index)) return 0;
      if (operand->constant() != nullptr) return 4;
      if (Producer<ops::Unary>(operand) || statistics_[operand->id()].range.lo >= 0) {
        return operand->shape() == node.output()->shape() ? 2 : 1;
      }
      return operand->shape() == node.output()->shape() ? 3 : 1;
    };
    const int carrier = suitability(1) > suitability(0) ? 1 : 0;
    if (suitability(carrier) == 0) return false;
    if (policy_.only_products && node.input(carrier)->constant() != nullptr &&
        SpansChannels(node, 1 - carrier)) {
      parts_[node.input(1 - carrier)->id()].divisors.push_back({&node, carrier});
    } else {
      Block(node.input(1 - carrier));
    }
    if (node.input(carrier)->constant() != nullptr) {
      parts_[node.output()->id()].constants.push_back({&node, carrier});
    } else {
      sets_.Join(node.input(carrier)->id(), node.output()->id());
    }
    return true;
  }

  std::vector<ChannelGroup> Collect() {
    for (size_t id = 0; id < parts_.size(); ++id) {
      if (blocked_[id]) blocked_[sets_.Find(static_cast<int>(id))] = true;
    }
    std::map<int, ChannelGroup> by_root;
    for (size_t id = 0; id < parts_.size(); ++id) {
      const int root = sets_.Find(static_cast<int>(id));
      if (blocked_[root] || parts_[id].members.empty()) continue;
      const auto append = [&](auto ChannelGroup::*list) {
        auto& all = by_root[root].*list;
        all.insert(all.end(), (parts_[id].*list).begin(), (parts_[id].*list).end());
      };
      append(&ChannelGroup::members);
      append(&ChannelGroup::sources);
      append(&ChannelGroup::constants);
      append(&ChannelGroup::readers);
      append(&ChannelGroup::divisors);
    }
    std::vector<ChannelGroup> groups;
    for (auto& [root, group] : by_root) {
      if (!group.readers.empty() || !group.sources.empty()) groups.push_back(std::move(group));
    }
    return groups;
  }

  Function& function_;
  const FunctionStatistics& statistics_;
  const Policy& policy_;
  const SharedWeights& shared_;
  DisjointSets sets_;
  std::vector<ChannelGroup> parts_;  // What each value brings to its group.
  std::vector<bool> blocked_;
};

}  // namespace

std::vector<ChannelGroup> FindChannelGroups(Function& function,
                                            const FunctionStatistics& statistics,
                                            const Policy& policy, const SharedWeights& shared) {
  return GroupFinder(function, statistics, policy, shared).Run();
}

}  // namespace flatlite::quantization
