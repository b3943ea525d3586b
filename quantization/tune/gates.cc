#include "quantization/tune/gates.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "graph/builder.h"
#include "graph/ops/neural.h"
#include "graph/rewriter.h"
#include "quantization/layer_patterns.h"
#include "quantization/plan/weights.h"
#include "quantization/tune/equalization.h"

namespace flatlite::quantization {
namespace {

constexpr double kMostGrowth = 0.06;
// A file holds a bias, two scales and two zero points for each channel.
constexpr int64_t kBytesPerChannel = 28;

bool IsUnary(const Node* node, ops::Unary::Kind kind) {
  const auto* unary = node != nullptr ? node->As<ops::Unary>() : nullptr;
  return unary != nullptr && unary->kind == kind;
}

// Of factor * x + offset.
ValueStatistics Affine(ValueStatistics x, float factor, float offset) {
  const auto map = [&](Range r) { return Range{r.lo * factor + offset, r.hi * factor + offset}; };
  x.range = map(x.range);
  x.needed = kAllNumbers;
  x.sums_hold = x.sums_hold && offset == 0;
  for (ChannelStatistics& channel : x.channels) {
    channel = {map(channel.range), channel.sum * factor, channel.squares * factor * factor};
  }
  return x;
}

struct GatedLayer {
  Function* function = nullptr;
  Node* layer = nullptr;
  Node* activation = nullptr;  // The hard-swish, or the swish's product.
  Node* logistic = nullptr;    // Of a swish.
  double unevenness = 0;
};

int64_t BytesOf(const Weighted& layer) {
  return layer.outputs * (layer.row_size() + kBytesPerChannel);
}

std::optional<GatedLayer> AsGatedLayer(Function& function, Node& node) {
  const std::vector<Use>& uses = node.output()->uses();
  if (uses.size() == 1 && IsUnary(uses[0].node, ops::Unary::kHardSwish)) {
    return GatedLayer{&function, &node, uses[0].node};
  }
  for (size_t i = 0; i < 2 && uses.size() == 2; ++i) {
    Node* product = uses[1 - i].node;
    const auto* binary = product != nullptr ? product->As<ops::Binary>() : nullptr;
    if (IsUnary(uses[i].node, ops::Unary::kLogistic) && binary &&
        binary->kind == ops::Binary::kMul &&
        product->input(1 - uses[1 - i].index) == uses[i].node->output()) {
      return GatedLayer{&function, &node, product, uses[i].node};
    }
  }
  return std::nullopt;
}

// The mean ratio of the tensor's squared range to a channel's variance.
double Unevenness(const ValueStatistics& x) {
  double sum = 0;
  for (size_t c = 0; c < x.channels.size(); ++c) {
    const double width = x.range.width();
    sum += std::min(width * width / (x.Variance(static_cast<int64_t>(c)) + 1e-30), 65536.0);
  }
  return x.channels.empty() ? 0 : sum / static_cast<double>(x.channels.size());
}

Tensor AffineTensor(const Tensor& tensor, float factor, float offset) {
  Tensor result = tensor.Clone();
  for (float& number : result.mutable_values<float>()) number = number * factor + offset;
  return result;
}

Op WithRelu6(const Node& node) {
  const auto with = [](auto op) {
    op.activation = Activation::kRelu6;
    return Op(op);
  };
  if (const auto* op = node.As<ops::Conv2D>()) return with(*op);
  if (const auto* op = node.As<ops::DepthwiseConv2D>()) return with(*op);
  if (const auto* op = node.As<ops::TransposeConv2D>()) return with(*op);
  return with(*node.As<ops::FullyConnected>());
}

absl::Status SplitGate(const GatedLayer& gated, Statistics& statistics) {
  Function& function = *gated.function;
  Node& node = *gated.layer;
  const Weighted layer = *Weighted::Of(node);
  const bool hard = gated.logistic == nullptr;
  const Tensor weights = *layer.weights()->constant();
  const Tensor bias = *layer.bias()->constant();
  Builder builder(function);
  builder.InsertBefore(&node);
  builder.SetOrigin(AsPart(node.origin(), Origin::Part::kGate));
  Values inputs = node.inputs();
  inputs[Weighted::kWeightsIndex] = builder.Constant(weights.Clone());
  inputs[layer.bias_index()] = builder.Constant(AffineTensor(bias, 1, hard ? 3 : 0));
  Value* gate = builder.Emit(hard ? WithRelu6(node) : node.op(), inputs);
  if (!builder.ok()) return builder.status();

  FunctionStatistics& values = statistics[function];
  ValueStatistics& x = values[node.output()->id()];
  values[gate->id()] = Affine(x, 1, hard ? 3 : 0);
  values[gate->id()].Clamp(hard ? Range{0, 6} : Range{-6.25F, 6.25F});
  if (!hard) {
    function.SetInput(*gated.logistic, 0, gate);
    return absl::OkStatus();
  }
  x = Affine(x, 1.0F / 6, 0);
  function.SetInput(node, Weighted::kWeightsIndex,
                    builder.Constant(AffineTensor(weights, 1.0F / 6, 0)));
  function.SetInput(node, layer.bias_index(), builder.Constant(AffineTensor(bias, 1.0F / 6, 0)));
  MarkRescaled(function, node);
  builder.InsertBefore(gated.activation);
  builder.SetOrigin(gated.activation->origin());
  Value* product = builder.Mul(node.output(), gate);
  FunctionStatistics& grown = statistics[function];
  grown[product->id()] = grown[gated.activation->output()->id()];
  function.ReplaceUses(gated.activation->output(), product);
  function.Erase(*gated.activation);
  return builder.status();
}

}  // namespace

absl::StatusOr<int64_t> SplitGates(Model& model, int64_t count, const Policy& policy,
                                   Statistics& statistics) {
  const SharedWeights shared(model);
  std::vector<GatedLayer> candidates;
  double room = 0;
  for (const auto& function : model.functions()) {
    for (Node* node = function->first_node(); node != nullptr; node = node->next()) {
      const std::optional<Weighted> layer = Weighted::Of(*node);
      if (!layer || !layer->is_constant() || shared.Contains(*layer->weights())) continue;
      room += kMostGrowth * static_cast<double>(BytesOf(*layer));
      std::optional<GatedLayer> gated = AsGatedLayer(*function, *node);
      if (!gated || layer->activation != Activation::kNone || layer->bias() == nullptr ||
          layer->weights()->dtype() != DType::kF32 || policy.carried->Find(*layer->weights()) ||
          ActionFor(policy.rules, *node) != LayerRule::Action::kDefault) {
        continue;
      }
      gated->unevenness = Unevenness(statistics[*function][node->output()->id()]);
      if (gated->unevenness > 0) candidates.push_back(*gated);
    }
  }
  std::stable_sort(
      candidates.begin(), candidates.end(),
      [](const GatedLayer& a, const GatedLayer& b) { return a.unevenness > b.unevenness; });
  int64_t done = 0;
  for (const GatedLayer& gated : candidates) {
    const auto bytes = static_cast<double>(BytesOf(*Weighted::Of(*gated.layer)));
    if (done == count || bytes > room) continue;
    if (const absl::Status status = SplitGate(gated, statistics); !status.ok()) return status;
    room -= bytes;
    ++done;
  }
  return done;
}

absl::Status ExpandHardSwish(Model& model, const Policy& policy, Statistics& statistics) {
  for (const auto& function : model.functions()) {
    Builder builder(*function);
    for (Node* next = function->first_node(); next != nullptr;) {
      Node& node = *std::exchange(next, next->next());
      if (!IsUnary(&node, ops::Unary::kHardSwish) || !IsActivation(node.input(0)) ||
          statistics[*function][node.input(0)->id()].range.empty() ||
          ActionFor(policy.rules, node) == LayerRule::Action::kKeepFloat) {
        continue;
      }
      Value* x = node.input(0);
      builder.InsertBefore(&node);
      builder.SetOrigin(AsPart(node.origin(), Origin::Part::kGate));
      Value* sixfold =
          builder.Emit(ops::Binary{ops::Binary::kAdd, Activation::kRelu6}, {x, builder.Scalar(3)});
      Value* gate = builder.Mul(sixfold, builder.Scalar(1.0 / 6));
      builder.SetOrigin(node.origin());
      Value* product = builder.Mul(x, gate);
      FunctionStatistics& values = statistics[*function];
      const Range range = Affine(values[x->id()], 1, 3).range.Within({0, 6});
      values[sixfold->id()].range = range;
      values[gate->id()].range = {range.lo / 6, range.hi / 6};
      values[product->id()] = values[node.output()->id()];
      function->ReplaceUses(node.output(), product);
      function->Erase(node);
    }
    if (!builder.ok()) return builder.status();
  }
  return absl::OkStatus();
}

}  // namespace flatlite::quantization
