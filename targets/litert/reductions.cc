// Workarounds for reductions. SortReducedAxes must come before the others.
#include <algorithm>
#include <bit>
#include <set>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/compose/step_functions.h"
#include "graph/compose/weighted.h"
#include "graph/ops/control.h"
#include "targets/integer_arithmetic.h"
#include "targets/litert/workarounds.h"

namespace flatlite::litert {
namespace {

// Whether the node itself decides the size of `value`, which may then be zero.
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
  return Weighted::InFloat(&node) || (node.op().Is<ops::Gather>() && IsWeight(node.input(0)));
}

// Also true if the search gives up.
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

// Whether a reduction may get an empty input: after a mask, a slice or the like, or in an input. An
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

// One more element along each reduced axis of unknown size. Empty unless the node may get an empty
// input.
std::optional<Ints> PaddingAgainstNothing(const Node& node, const Ints& axes) {
  constexpr int kHighestPaddedRank = 5;
  const Value* x = node.input(0);
  Ints amounts(2 * x->rank());
  for (const int64_t axis : axes) amounts[2 * axis + 1] = x->dim(axis).is_number() ? 0 : 1;
  const bool may_be_empty = !ReducedCount(node).is_number() && x->rank() <= kHighestPaddedRank &&
                            !IsPaddedBy(x, amounts) && MayMeetNothing(node);
  return may_be_empty ? std::optional(amounts) : std::nullopt;
}

}  // namespace

Value* SortReducedAxes(Builder& b, const Node& node, const ops::Reduce& op) {
  const std::optional<Ints> given = AxesOf(node.input(1), node.input(0)->rank());
  if (!given) return nullptr;
  const std::set<int64_t> distinct(given->begin(), given->end());
  const Ints axes(distinct.begin(), distinct.end());
  if (node.input(1)->Numbers() == axes && !axes.empty()) return nullptr;
  return b.Reduce(op.kind, node.input(0), axes, op.keep_dims);
}

// For a mean whose rounding would show, or whose sum may need PadEmptyReduction.
Value* MeanByDividing(Builder& b, const Node& node, const ops::Reduce& op) {
  Value* x = node.input(0);
  const std::optional<Ints> axes = AxesOf(node.input(1), x->rank());
  if (op.kind != ops::Reduce::kMean || !axes || !IsFloat32(x)) return nullptr;
  const bool rounds = !std::has_single_bit(static_cast<uint64_t>(ReducedCount(node).number_or(0)));
  if (!PaddingAgainstNothing(node, *axes) && !(rounds && FeedsStepFunction(node.output()))) {
    return nullptr;
  }
  Value* count = b.Int(1);
  for (const int64_t axis : *axes) {
    Value* size = b.DimOf(x, static_cast<int>(axis));
    count = axis == axes->front() ? size : b.Mul(count, size);
  }
  return b.Div(b.Emit(ops::Reduce{ops::Reduce::kSum, op.keep_dims}, node.inputs()),
               b.Cast(count, DType::kF32));
}

// Pads the input with a neutral element, so that it is never empty.
Value* PadEmptyReduction(Builder& b, const Node& node, const ops::Reduce& op) {
  using ops::Reduce;
  Value* x = node.input(0);
  const std::optional<Ints> axes = AxesOf(node.input(1), x->rank());
  if (op.kind == Reduce::kProd || op.kind == Reduce::kMean || !axes || !IsFloat32(x))
    return nullptr;
  const std::optional<Ints> amounts = PaddingAgainstNothing(node, *axes);
  if (!amounts) return nullptr;
  Value* neutral = op.kind == Reduce::kSum
                       ? nullptr
                       : b.Scalar(op.kind == Reduce::kMax ? -kInfinity : kInfinity);
  return b.Emit(op,
                {b.Emit(ops::Pad{}, {x, PaddingsConstant(b, *amounts), neutral}), node.input(1)});
}

}  // namespace flatlite::litert
