#include "quantization/plan/bounds.h"

#include <cmath>

#include "graph/ops/elementwise.h"
#include "graph/ops/neural.h"
#include "graph/ops/reduction.h"
#include "graph/ops/shaping.h"
#include "graph/rewriter.h"
#include "quantization/plan/kernels.h"
#include "quantization/plan/plan.h"

namespace flatlite::quantization {
namespace {

Range AtLeast(float lo) { return {lo, kInfinity}; }

Range Behind(Activation activation, Range needed) {
  return needed.Within({BoundsOf(activation).lo, BoundsOf(activation).hi});
}

class BoundFinder {
 public:
  BoundFinder(const FunctionStatistics& statistics, DType activations)
      : statistics_(&statistics), negligible_(activations == DType::kI16 ? 11.1F : 6.25F) {}

  // What one use needs of its operand, given what is needed of the node's results.
  Range NeededBy(const Node& node, int index) const {
    if (node.op().Is<ops::ShapeOf>() || node.op().Is<ops::RankOf>()) return {};
    if (node.outputs().empty() || node.output()->dtype() != DType::kF32) return kAllNumbers;
    const ValueStatistics& result = (*statistics_)[node.output()->id()];
    if (result.range.empty() || result.needs_tails) return kAllNumbers;
    if (const auto* unary = node.As<ops::Unary>()) return ByUnary(unary->kind);
    if (const auto* binary = node.As<ops::Binary>()) return ByBinary(node, *binary, index, result);
    if (const auto* clamp = node.As<ops::Clamp>())
      return result.needed.Within({clamp->lo, clamp->hi});
    if (const auto* softmax = node.As<ops::Softmax>()) return BySoftmax(node, *softmax, result);
    if (!PicksElements(node)) return kAllNumbers;
    // An element below the smallest maximum seen is never the maximum, so it can be clamped.
    const auto* reduce = node.As<ops::Reduce>();
    if (reduce && reduce->kind == ops::Reduce::kMin) return {result.needed.lo, result.range.hi};
    if (reduce || node.op().Is<ops::Pool2D>()) return {result.range.lo, result.needed.hi};
    Range needed;
    for (const Value* output : node.outputs()) {
      needed = needed.Union((*statistics_)[output->id()].needed);
    }
    return needed;
  }

 private:
  Range SeenOf(const Value& value) const {
    return value.constant() ? RangeOf(*value.constant()) : (*statistics_)[value.id()].range;
  }

  Range ByUnary(ops::Unary::Kind kind) const {
    switch (kind) {
      case ops::Unary::kLogistic: return {-negligible_, negligible_};
      case ops::Unary::kTanh: return {-negligible_ / 2, negligible_ / 2};
      case ops::Unary::kElu: return AtLeast(-negligible_);
      case ops::Unary::kHardSwish: return AtLeast(-3);
      case ops::Unary::kGelu:
      case ops::Unary::kGeluTanh: return AtLeast(-std::sqrt(2 * negligible_));
      default: return kAllNumbers;
    }
  }

  Range ByBinary(const Node& node, const ops::Binary& op, int index,
                 const ValueStatistics& result) const {
    const Value& other = *node.input(1 - index);
    const Range needed = Behind(op.activation, result.needed);
    if (op.kind == ops::Binary::kMaximum) return {result.range.lo, needed.hi};
    if (op.kind == ops::Binary::kMinimum) return {needed.lo, result.range.hi};
    if (op.kind == ops::Binary::kMul) {
      const auto gate = Producer<ops::Unary>(&other);
      const bool swish =
          gate && gate.op->kind == ops::Unary::kLogistic && gate.input(0) == node.input(index);
      return swish ? AtLeast(-negligible_ - 2) : kAllNumbers;
    }
    if (op.kind != ops::Binary::kAdd && op.kind != ops::Binary::kSub) return kAllNumbers;
    if (std::isinf(needed.lo) && std::isinf(needed.hi)) return kAllNumbers;
    const Range seen = SeenOf(other);
    Range bounds{needed.lo - seen.hi, needed.hi - seen.lo};
    if (op.kind == ops::Binary::kSub) {
      bounds = index == 0 ? Range{needed.lo + seen.lo, needed.hi + seen.hi}
                          : Range{seen.lo - needed.hi, seen.hi - needed.lo};
    }
    return {std::isnan(bounds.lo) ? -kInfinity : bounds.lo,
            std::isnan(bounds.hi) ? kInfinity : bounds.hi};
  }

  // Scores below the bound are negligible, even a whole row of them beside the lowest row maximum.
  Range BySoftmax(const Node& node, const ops::Softmax& op, const ValueStatistics& result) const {
    if (!std::isfinite(result.lowest_peak) || !(op.beta > 0)) return kAllNumbers;
    const auto length = static_cast<float>(node.input(0)->dim(-1).number_or(512));
    return AtLeast(result.lowest_peak - (negligible_ + std::log(length)) / op.beta);
  }

  const FunctionStatistics* statistics_;
  float negligible_;  // e to the minus this is under half a step of a result between 0 and 1.
};

}  // namespace

void BoundByConsumers(const Model& model, DType activations, Statistics& statistics) {
  for (const auto& function : model.functions()) {
    FunctionStatistics& values = statistics[*function];
    const BoundFinder finder(values, activations);
    const auto bound = [&](const Value* value) {
      if (!IsActivation(value)) return;
      Range needed;
      for (const Use& use : value->uses()) {
        needed = needed.Union(use.node ? finder.NeededBy(*use.node, use.index) : kAllNumbers);
      }
      ValueStatistics& seen = values[value->id()];
      seen.needed = needed.empty() ? kAllNumbers : needed;
      seen.sums_hold = seen.needed.lo <= seen.range.lo && seen.range.hi <= seen.needed.hi;
      seen.Clamp(seen.needed);
    };
    for (const Node* node = function->last_node(); node != nullptr; node = node->previous()) {
      for (const Value* output : node->outputs()) bound(output);
    }
    for (const Value* input : function->inputs()) bound(input);
  }
}

}  // namespace flatlite::quantization
