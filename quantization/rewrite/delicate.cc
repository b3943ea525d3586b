#include "quantization/rewrite/delicate.h"

#include <algorithm>

#include "graph/compose/matching.h"
#include "graph/ops/buckets.h"
#include "graph/ops/control.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/neural.h"
#include "graph/ops/shaping.h"
#include "graph/rounding.h"
#include "quantization/layer.h"
#include "quantization/plan/plan.h"

namespace flatlite::quantization {
namespace {

// A fixed front end, such as a transform and a filter bank, has no more products than this.
constexpr int kMostDelicateProducts = 2;
// Float16 misses a number this large by up to 0.008, which counts where the result is near 1.
constexpr float kLargeMean = 16;
// Storing this many numbers or fewer as float16 saves nothing.
constexpr int64_t kFewNumbers = 16;

bool Magnifies(const Node& node) {
  if (const auto* unary = node.As<ops::Unary>()) {
    using enum ops::Unary::Kind;
    return unary->kind == kSin || unary->kind == kCos || unary->kind == kLog ||
           (unary->kind >= kFloor && unary->kind <= kSign);
  }
  const auto* binary = node.As<ops::Binary>();
  return binary != nullptr &&
         (binary->kind == ops::Binary::kFloorMod || binary->kind == ops::Binary::kFloorDiv);
}

// Whether its constants are thresholds or counts, rather than terms of a sum.
bool ReadsExactly(const Node& node) {
  const auto* binary = node.As<ops::Binary>();
  const auto* cast = node.As<ops::Cast>();
  return (binary != nullptr && binary->is_comparison()) ||
         (cast != nullptr && !IsFloat(cast->to)) || node.op().Is<ops::Bucketize>() ||
         node.op().Is<ops::Range>();
}

bool Squashes(const Node& node) {
  const auto* unary = node.As<ops::Unary>();
  return node.op().Is<ops::Softmax>() ||
         (unary && (unary->kind == ops::Unary::kExp || unary->kind >= ops::Unary::kLogistic) &&
          unary->kind < ops::Unary::kReal);
}

float LargestConstantOf(const Node& node) {
  float largest = 0;
  for (const Value* input : node.inputs()) {
    if (!IsFloat32(input) || input->constant() == nullptr) continue;
    largest = std::max(largest, RangeOf(*input->constant()).magnitude());
  }
  return largest;
}

// Whether a node ahead of all products may subtract a mean that float16 would round too coarsely.
bool TakesAMean(const Node& node) {
  if (const std::optional<Weighted> layer = Weighted::Of(node)) {
    const Tensor* bias = layer->bias() != nullptr ? layer->bias()->constant() : nullptr;
    return bias && bias->dtype() == DType::kF32 && RangeOf(*bias).magnitude() > kLargeMean;
  }
  if (!node.op().Is<ops::Binary>()) return false;
  const auto has_few = [](const Value* input) {
    return input->constant() != nullptr && input->constant()->size() <= kFewNumbers;
  };
  if (std::any_of(node.inputs().begin(), node.inputs().end(), has_few)) return true;
  // A small mean counts as large once it is multiplied.
  const Node* next = SoleUser(node.output());
  const auto* binary = next != nullptr ? next->As<ops::Binary>() : nullptr;
  const bool multiplied = binary != nullptr && binary->kind == ops::Binary::kMul;
  return LargestConstantOf(node) * std::max(multiplied ? LargestConstantOf(*next) : 1, 1.0F) >
         kLargeMean;
}

bool ComparesReals(const Function& condition) {
  return std::any_of(condition.nodes().begin(), condition.nodes().end(), [](const Node& node) {
    const auto* binary = node.As<ops::Binary>();
    return binary != nullptr && binary->is_comparison() && IsFloat(node.input(0)->dtype());
  });
}

}  // namespace

std::vector<bool> FindDelicateNodes(const Function& function) {
  const std::vector<int> depths = ProductDepths(function);
  const bool entry_point = IsEntryPoint(function);
  std::vector<bool> delicate(function.value_id_limit());
  // How many products may lie ahead of a value for its rounding to count as magnified, or -1.
  std::vector<int> reach(function.value_id_limit(), -1);
  for (auto node = function.nodes().rbegin(); node != function.nodes().rend(); ++node) {
    if (node->outputs().empty()) continue;
    const int id = node->output()->id();
    int passed = -1;
    for (const Value* output : node->outputs()) passed = std::max(passed, reach[output->id()]);
    if (passed < depths[id] || Squashes(*node)) passed = -1;
    if (Magnifies(*node)) passed = kMostDelicateProducts;
    if (ReadsExactly(*node)) passed = std::max(passed, 0);
    const bool raw = entry_point && depths[id] == (IsComposite(*node) ? 1 : 0);
    delicate[id] = passed >= 0 || (raw && TakesAMean(*node));
    for (const Value* input : node->inputs()) {
      if (input != nullptr) reach[input->id()] = std::max(reach[input->id()], passed);
    }
  }
  return delicate;
}

std::set<const Function*> BodiesThatRunToATolerance(const Model& model) {
  std::set<const Function*> bodies;
  const std::vector<Function*> order = model.CalleesFirst();
  for (auto function = order.rbegin(); function != order.rend(); ++function) {
    for (const Node& node : (*function)->nodes()) {
      const auto* loop = node.As<ops::While>();
      const bool settles =
          loop != nullptr && ComparesReals(*model.FindFunction(loop->condition.name));
      if (!settles && !bodies.contains(*function)) continue;
      for (const std::string& callee : node.op().callees())
        bodies.insert(model.FindFunction(callee));
    }
  }
  return bodies;
}

}  // namespace flatlite::quantization
