#include "passes/legalize/reduction_quirks.h"

#include <algorithm>
#include <bit>
#include <set>

#include "graph/ops/control.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/shaping.h"
#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "passes/step_functions.h"
#include "passes/weighted.h"

namespace flatlite {
namespace {

// Whether the node gives `value` a size of its own making, which may be zero.
bool MayLeaveNothing(const Node& node, const Value* value) {
  const Op& op = node.op();
  if (op.Is<ops::Where>() || op.Is<ops::If>()) return true;
  if (op.Is<ops::Range>()) return !node.input(1)->Elements() || node.input(0)->Numbers() != Ints{0};
  if (!op.Is<ops::Slice>() && !op.Is<ops::StridedSlice>() && !op.Is<ops::SplitV>()) return false;
  const Dims& before = node.input(0)->shape().dims();
  return std::ranges::any_of(value->shape().dims(), [&](const Dim& dim) {
    return !dim.is_number() && std::ranges::count(before, dim) == 0;
  });
}

constexpr size_t kMaxSearched = 256;

bool IsLayer(const Node& node) {
  return Weighted::Of(&node) || (node.op().Is<ops::Gather>() && IsWeight(node.input(0)));
}

// A long way counts as one that does.
bool LeadsToLayer(const Value* value) {
  std::vector<const Value*> pending{value};
  std::set<const Node*> seen;
  for (size_t i = 0; i < pending.size(); ++i) {
    for (const Use& use : pending[i]->uses()) {
      if (use.node == nullptr || !seen.insert(use.node).second) continue;
      if (seen.size() == kMaxSearched || IsLayer(*use.node)) return true;
      pending.insert(pending.end(), use.node->outputs().begin(), use.node->outputs().end());
    }
  }
  return false;
}

// Whether a reduction may meet no elements: after a mask, a slice or the like, or in an input. An
// input of a network does not count, since the guard would keep its pooling out of integers.
bool MayMeetNothing(const Node& reduction) {
  std::vector<const Value*> pending{reduction.input(0)};
  std::set<const Value*> seen;
  bool follows_layer = false;
  for (size_t i = 0; i < pending.size(); ++i) {
    if (i == kMaxSearched) return false;
    const Node* node = pending[i]->producer();
    if (node == nullptr) continue;
    if (MayLeaveNothing(*node, pending[i])) return true;
    follows_layer |= IsLayer(*node) || node->op().Is<ops::While>();
    for (const Value* input : node->inputs()) {
      if (!input->shape().is_static() && seen.insert(input).second) pending.push_back(input);
    }
  }
  return !follows_layer && !LeadsToLayer(reduction.output());
}

bool IsPaddedBy(const Value* x, const Ints& amounts) {
  const auto pad = Producer<ops::Pad>(x);
  const std::optional<Ints> given = pad ? pad.input(1)->Numbers() : std::nullopt;
  for (size_t i = 0; given && i < amounts.size(); i += 2) {
    if ((*given)[i] + (*given)[i + 1] < amounts[i + 1]) return false;
  }
  return given.has_value();
}

Value* MeanByDividing(Builder& b, const Node& node, const ops::Reduce& op, const Ints& axes) {
  Value* count = b.Int(1);
  for (const int64_t axis : axes) {
    Value* size = b.DimOf(node.input(0), static_cast<int>(axis));
    count = axis == axes.front() ? size : b.Mul(count, size);
  }
  return b.Div(b.Emit(ops::Reduce{ops::Reduce::kSum, op.keep_dims}, node.inputs()),
               b.Cast(count, DType::kF32));
}

}  // namespace

Value* AvoidReductionQuirks(Builder& b, const Node& node, const ops::Reduce& op) {
  using ops::Reduce;
  constexpr int kHighestPaddedRank = 5;
  Value* x = node.input(0);
  const std::optional<Ints> given = AxesOf(node.input(1), x->rank());
  if (!given) return nullptr;

  // XNNPACK takes each axis once, and no empty list.
  const std::set<int64_t> distinct(given->begin(), given->end());
  const Ints axes(distinct.begin(), distinct.end());
  if (node.input(1)->Numbers() != axes || axes.empty()) {
    return b.Reduce(op.kind, x, axes, op.keep_dims);
  }
  if (!IsFloat32(x) || op.kind == Reduce::kProd) return nullptr;

  Dim count = 1;
  Ints amounts(2 * x->rank());
  for (const int64_t axis : axes) {
    count = count * x->dim(axis);
    amounts[2 * axis + 1] = x->dim(axis).is_number() ? 0 : 1;
  }
  const bool may_be_empty = !count.is_number() && x->rank() <= kHighestPaddedRank &&
                            !IsPaddedBy(x, amounts) && MayMeetNothing(node);
  if (op.kind == Reduce::kMean) {
    // XNNPACK multiplies by the count's reciprocal, so that the mean of 41 ones is below 1.
    const bool rounds = !std::has_single_bit(static_cast<uint64_t>(count.number_or(0)));
    return may_be_empty || (rounds && FeedsStepFunction(node.output()))
               ? MeanByDividing(b, node, op, axes)
               : nullptr;
  }
  if (!may_be_empty) return nullptr;

  // XNNPACK in TensorFlow 2.19 gets a reduction of nothing wrong, so it is given a neutral element.
  Value* neutral = op.kind == Reduce::kSum
                       ? nullptr
                       : b.Scalar(op.kind == Reduce::kMax ? -kInfinity : kInfinity);
  return b.Emit(op,
                {b.Emit(ops::Pad{}, {x, PaddingsConstant(b, amounts), neutral}), node.input(1)});
}

}  // namespace flatlite
