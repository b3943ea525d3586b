#include <map>
#include <memory>
#include <set>
#include <string>

#include "graph/compose/matching.h"
#include "graph/compose/weighted.h"
#include "graph/ops/indexing.h"
#include "graph/ops/neural.h"
#include "passes/passes.h"
#include "passes/simplify/rules.h"
#include "support/status.h"

namespace flatlite {
namespace {

void FuseActivation(const Node& node, const ops::Clamp& clamp, Patch& patch) {
  Value* x = node.input(0);
  const std::optional<Activation> activation = ActivationOf({clamp.lo, clamp.hi});
  if (!activation || !IsFloat32(x) || !HasOneUse(x) || x->producer() == nullptr) return;
  const Node& producer = *x->producer();
  const auto* binary = producer.As<ops::Binary>();
  const auto* pool = producer.As<ops::Pool2D>();
  const auto fuse_into = [&](auto op) {
    if (op.activation != Activation::kNone) return;
    op.activation = *activation;
    patch.Replace(patch.Emit(op, producer.inputs()));
  };

  patch.SetOrigin(Covering(*producer.origin(), *node.origin()));
  if (std::optional<Weighted> weighted = Weighted::LinearProducer(x)) {
    weighted->activation = *activation;
    patch.Replace(weighted->Emit(patch));
  } else if (binary != nullptr && binary->kind <= ops::Binary::kDiv) {
    fuse_into(*binary);
  } else if (pool != nullptr) {
    fuse_into(*pool);
  }
}

// Empty for a node that is no composite.
std::string_view CompositeKind(const Node& node) {
  const Op& op = node.op();
  if (op.Is<ops::Conv2D>()) return "conv2d";
  if (op.Is<ops::DepthwiseConv2D>()) return "depthwise_conv2d";
  if (op.Is<ops::TransposeConv2D>()) return "conv2d_transpose";
  if (op.Is<ops::Conv3D>()) return "conv3d";
  if (op.Is<ops::TransposeConv3D>()) return "conv3d_transpose";
  if (op.Is<ops::FullyConnected>()) return "matmul";
  if (op.Is<ops::BatchMatMul>()) return "batch_matmul";
  const bool gathers = op.Is<ops::Gather>() || op.Is<ops::EmbeddingLookup>();
  return gathers && IsFloat32(node.output()) ? "gather" : "";
}

// As "composite_conv2d_with_bias_and_relu6_fn".
std::string CompositeStem(const Node& node) {
  std::vector<std::string_view> fused;
  if (const std::optional<Weighted> weighted = Weighted::InFloat(&node)) {
    if (weighted->bias() != nullptr) fused.emplace_back("bias");
    if (weighted->activation != Activation::kNone) {
      fused.push_back(kActivationNames[static_cast<int>(weighted->activation)]);
    }
  }
  return Cat("composite_", CompositeKind(node), fused.empty() ? "" : "_with_", Join(fused, "_and_"),
             "_fn");
}

std::string MarkedName(const Node& node) {
  for (const Origin* origin = node.origin().get(); origin != nullptr;
       origin = origin->caller.get()) {
    if (!origin->composite.empty()) return origin->composite;
  }
  return "";
}

void NameComposites(Model& model) {
  std::set<std::string> taken;
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      if (!CompositeKind(node).empty()) taken.insert(MarkedName(node));
    }
  }
  std::map<std::string, int64_t> counts;
  for (const auto& function : model.functions()) {
    for (Node* node = function->first_node(); node != nullptr; node = node->next()) {
      if (CompositeKind(*node).empty()) continue;
      Origin named;
      named.composite = MarkedName(*node);
      const std::string stem = CompositeStem(*node);
      while (named.composite.empty()) {
        named.composite = Cat(stem, '_', ++counts[stem]);
        if (taken.contains(named.composite)) named.composite.clear();
      }
      function->SetOrigin(*node, Covering(named, *node->origin()));
    }
  }
}

}  // namespace

absl::Status Lift(Model& model) {
  const Rule rules[] = {FindRule("fold_bias"), PlainRule<FuseActivation>("fuse_activation")};
  for (const auto& function : model.functions()) {
    FL_RETURN_IF_ERROR(Rewrite(*function, rules, FoldConstants).status());
  }
  NameComposites(model);
  return absl::OkStatus();
}

}  // namespace flatlite
