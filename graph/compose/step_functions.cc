#include "graph/compose/step_functions.h"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>
#include <vector>

#include "graph/compose/matching.h"
#include "graph/compose/weighted.h"
#include "graph/ops/buckets.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/indexing.h"
#include "graph/ops/neural.h"
#include "graph/ops/reduction.h"
#include "graph/ops/shaping.h"

namespace flatlite {
namespace {

bool IsStepFunction(const Node& node) {
  using ops::Binary;
  using ops::Unary;
  if (const auto* op = node.As<Unary>()) {
    return op->kind == Unary::kFloor || op->kind == Unary::kCeil || op->kind == Unary::kRound ||
           op->kind == Unary::kSign;
  }
  if (const auto* op = node.As<Binary>()) {
    return op->is_comparison() || op->kind == Binary::kFloorDiv || op->kind == Binary::kFloorMod;
  }
  if (const auto* cast = node.As<ops::Cast>()) return !IsFloat(cast->to);
  const Op& op = node.op();
  return op.Is<ops::Bucketize>() || op.Is<ops::ArgReduce>() || op.Is<ops::TopK>() ||
         op.Is<ops::Unique>() || op.Is<ops::Where>() || op.Is<ops::Range>() ||
         op.Is<ops::Bitcast>();
}

bool IsTranscendental(const Node& node) {
  using ops::Unary;
  static constexpr Unary::Kind kKinds[] = {
      Unary::kExp,  Unary::kLog,  Unary::kSin,      Unary::kCos, Unary::kRsqrt, Unary::kLogistic,
      Unary::kTanh, Unary::kGelu, Unary::kGeluTanh, Unary::kErf, Unary::kErfc};
  if (const auto* op = node.As<Unary>()) return std::ranges::count(kKinds, op->kind) > 0;
  const Op& op = node.op();
  return op.Is<ops::Softmax>() || op.Is<ops::LogSoftmax>() || op.Is<ops::L2Normalize>();
}

// Whether a transcendental function went into the value, a few elementwise steps back.
bool IsInexact(const Value* value, int depth = 3) {
  const Node* node = value->producer();
  if (node == nullptr || IsTranscendental(*node)) return node != nullptr;
  const auto* binary = node->As<ops::Binary>();
  const bool passes =
      (binary != nullptr && binary->kind <= ops::Binary::kDiv) || node->op().Is<ops::Reshape>();
  return passes && depth > 0 && std::ranges::any_of(node->inputs(), [&](const Value* input) {
           return IsInexact(input, depth - 1);
         });
}

// Whether the value leaves this function, so that its later uses cannot be seen.
bool LeavesSight(const Use& use, const Value* value) {
  if (use.node != nullptr) {
    return !use.node->op().callees().empty() || use.node->op().traits().effect == Effect::kWrites;
  }
  if (value->producer() == nullptr) return false;
  const Function& function = value->producer()->function();
  return std::ranges::none_of(function.model().signatures(), [&](const Signature& signature) {
    return signature.function == function.name();
  });
}

// Null unless the node is a product with weights.
const Value* WeightsOfProduct(const Node& node) {
  const bool is_product = node.op().Is<ops::BatchMatMul>() || Weighted::InFloat(&node);
  return is_product && IsWeight(node.input(1)) ? node.input(1) : nullptr;
}

}  // namespace

bool HasRoundNumbers(const Value* weights) {
  constexpr uint32_t kLateDigits = 0xFFF;
  constexpr int64_t kTooFewToBeTrained = 4;
  if (weights->constant() == nullptr || !IsFloat32(weights)) return false;
  const Tensor tensor = weights->constant()->Materialized();
  const int64_t long_ones = std::ranges::count_if(tensor.values<float>(), [](float weight) {
    return (std::bit_cast<uint32_t>(weight) & kLateDigits) != 0;
  });
  return long_ones < kTooFewToBeTrained || 2 * long_ones <= tensor.size();
}

bool FeedsStepFunction(const Value* value) {
  // Keeps each rule's work constant. Past it, the answer is the safe one.
  int budget = 512;
  struct Way {
    const Value* value;
    const Value* unread_weights;  // Large ones on the way, which are read only if a step follows.
  };
  std::vector<Way> ways{{value, nullptr}};
  std::set<const Value*> seen;
  std::set<const Value*> trained;
  const auto is_exact = [&](const Value* weights) {
    if (weights == nullptr || (!trained.contains(weights) && HasRoundNumbers(weights))) return true;
    trained.insert(weights);
    return false;
  };
  for (size_t i = 0; i < ways.size(); ++i) {
    const Way way = ways[i];
    for (const Use& use : way.value->uses()) {
      if (--budget < 0) return true;
      if (LeavesSight(use, way.value) || (use.node != nullptr && IsStepFunction(*use.node))) {
        if (is_exact(way.unread_weights)) return true;
        continue;
      }
      if (use.node == nullptr || use.node->outputs().empty() || IsInexact(use.node->output())) {
        continue;
      }
      const Value* unread = way.unread_weights;
      if (const Value* weights = WeightsOfProduct(*use.node)) {
        const Tensor* tensor = weights->constant();
        const bool is_large = tensor != nullptr && tensor->byte_size() > kSmallConstantBytes;
        // Two large layers in a row are a trained network.
        if (is_large ? std::exchange(unread, weights) != nullptr : !is_exact(weights)) continue;
      }
      for (const Value* output : use.node->outputs()) {
        if (IsFloat(output->dtype()) && seen.insert(output).second)
          ways.push_back({output, unread});
      }
    }
  }
  return false;
}

}  // namespace flatlite
