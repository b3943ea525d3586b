// Moves ("sinks") reshapes and transposes past the operators that they commute with, until they
// meet another and cancel. That also brings a bias and an activation next to their convolution.
#include <algorithm>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/compose/weighted.h"
#include "graph/ops/layout.h"
#include "graph/ops/shaping.h"
#include "passes/simplify/rules.h"

namespace flatlite {
namespace {

bool IgnoresLayout(const Op& op) {
  return op.Is<ops::Unary>() || op.Is<ops::Binary>() || op.Is<ops::Clamp>() ||
         op.Is<ops::LeakyRelu>() || op.Is<ops::Cast>();
}

// Whether the producer of `value` becomes dead once it has moved past `node` or, as in x *
// sigmoid(x), past the next node too.
bool DiesBySinking(const Value* value, const Node& node) {
  if (value->uses().size() > 2) return false;
  const Node* next = SoleUser(node.output());
  return std::all_of(value->uses().begin(), value->uses().end(), [&](const Use& use) {
    return use.node == &node ||
           (use.node == next && next != nullptr && next->op().Is<ops::Binary>());
  });
}

// A constant that acts on `from` as `constant` does on its reshaped form `to`. Null if none does.
Value* ConstantBeforeReshape(Builder& builder, Value* constant, const Shape& from,
                             const Shape& to) {
  const int64_t count = constant->constant()->size();
  if (!BroadcastsInto(constant->shape(), to) || count == 0) return nullptr;
  if (count == 1) return builder.Reshape(constant, Ints{});
  if (const std::optional<Ints> map = MapAxes(to, from)) {
    Ints dims;
    for (const int64_t axis : *map) {
      const int64_t size = axis < 0 ? 1 : constant->dim(axis - to.rank()).number_or(1);
      if (size != 1 || !dims.empty()) dims.push_back(size);
    }
    return builder.Reshape(constant, dims);
  }
  // Otherwise it must repeat as a whole along the flattened elements.
  int64_t spanned = 1;
  for (int axis = -1; spanned < count; --axis) {
    if (constant->dim(axis) != to[axis]) return nullptr;
    spanned *= constant->dim(axis).number();
  }
  Ints dims;
  for (int axis = -1; dims.empty() || Product(dims) % count != 0; --axis) {
    if (from[axis].number_or(0) == 0) return nullptr;
    dims.insert(dims.begin(), from[axis].number());
  }
  const int64_t repeats = Product(dims) / count;
  if (repeats > 1 && dims.size() > 1) return nullptr;
  if (repeats > 1) {
    constant = builder.Emit(ops::Tile{},
                            {builder.Reshape(constant, Ints{count}), builder.IntVector({repeats})});
  }
  return constant->constant() != nullptr ? builder.Reshape(constant, dims) : nullptr;
}

// Whether a scale or shift is about to fold into the weights after it.
bool FoldsForward(const Node& node) {
  const Node* at = &node;
  for (int step = 0; step < 2 && at != nullptr; ++step) {
    if (at->outputs().size() != 1 || !(ScaleOf(at->output()) || ShiftOf(at->output()))) break;
    const std::vector<Use>& uses = at->output()->uses();
    if (!uses.empty() && Weighted::InFloat(uses.front().node)) return true;
    at = SoleUser(at->output());
  }
  return false;
}

void SinkReshape(const Node& node, Patch& patch) {
  if (!IgnoresLayout(node.op())) return;
  const auto chosen = std::find_if(node.inputs().begin(), node.inputs().end(), [&](Value* input) {
    return ReshapedFrom(input) != nullptr && input->shape() == node.output()->shape() &&
           DiesBySinking(input, node);
  });
  if (chosen == node.inputs().end()) return;
  const Value* reshaped = *chosen;
  const Value* x = ReshapedFrom(reshaped);
  if (x->rank() < 0 || x->rank() > std::max(reshaped->rank(), 4)) return;
  if (FoldsForward(node) && !Weighted::LinearProducer(x)) return;

  Values inputs;
  for (Value* input : node.inputs()) {
    Value* before = ReshapedFrom(input);
    if (input->constant() != nullptr) {
      before = ConstantBeforeReshape(patch, input, x->shape(), reshaped->shape());
    } else if (before != nullptr &&
               (before->shape() != x->shape() || input->shape() != reshaped->shape())) {
      return;
    }
    if (before == nullptr) return;
    inputs.push_back(before);
  }
  const Node& reshape = *reshaped->producer();
  patch.Replace(patch.Emit(reshape.op(), InputsWith(reshape, 0, patch.Emit(node.op(), inputs))));
}

// The permutation of a transpose that would die by sinking below `node`.
std::optional<Ints> SinkablePermutation(const Value* value, const Node& node) {
  const auto transpose = Producer<ops::Transpose>(value);
  if (!transpose || !DiesBySinking(value, node)) return std::nullopt;
  return AxesOf(transpose.input(1), value->rank());
}

// What gives `value` when transposed by `order`. Null if getting it would cost another node.
Value* Untransposed(Builder& builder, Value* value, const Ints& order) {
  const int rank = static_cast<int>(order.size());
  if (value->rank() < 0 || value->rank() > rank) return nullptr;
  if (const auto transpose = Producer<ops::Transpose>(value)) {
    return AxesOf(transpose.input(1), value->rank()) == order ? transpose.input(0) : nullptr;
  }
  if (value->rank() == 0) return value;
  const Ints inverse = InversePermutation(order);
  if (value->constant() != nullptr) {
    if (!MayRewriteWeights(value)) return nullptr;
    return builder.Transpose(ExpandToRank(builder, value, rank), inverse);
  }
  // A reshape, as of a gate for each channel, may give the other order just as well.
  if (ReshapedFrom(value) == nullptr || value->rank() != rank || !HasOneUse(value)) return nullptr;
  Dims dims;
  Ints moved;
  for (const int64_t axis : inverse) {
    dims.push_back(value->dim(axis));
    if (dims.back() != 1) moved.push_back(axis);
  }
  return std::is_sorted(moved.begin(), moved.end()) ? TryReshape(builder, value, dims) : nullptr;
}

void SinkTranspose(const Node& node, Patch& patch) {
  const auto* concat = node.As<ops::Concat>();
  if (!IgnoresLayout(node.op()) && concat == nullptr) return;
  std::optional<Ints> order;
  for (const Value* input : node.inputs()) {
    if (!order && input->rank() == node.output()->rank()) order = SinkablePermutation(input, node);
  }
  if (!order) return;
  Values inputs;
  for (Value* input : node.inputs()) {
    inputs.push_back(Untransposed(patch, input, *order));
    if (inputs.back() == nullptr) return;
  }
  const int rank = static_cast<int>(order->size());
  Value* result =
      concat == nullptr
          ? patch.Emit(node.op(), inputs)
          : patch.Concat(inputs, (*order)[NormalizeAxis(concat->axis, rank).value_or(0)]);
  patch.Replace(patch.Transpose(result, *order));
}

void SinkTransposeBelowPad(const Node& node, Patch& patch) {
  if (!node.op().Is<ops::Pad>() && !node.op().Is<ops::MirrorPad>()) return;
  const std::optional<Ints> order = SinkablePermutation(node.input(0), node);
  const std::optional<Ints> amounts = node.input(1)->Numbers();
  if (!order || !amounts || !HasOneUse(node.input(0))) return;
  Ints moved;
  for (const int64_t axis : InversePermutation(*order)) {
    moved.insert(moved.end(), {(*amounts)[2 * axis], (*amounts)[2 * axis + 1]});
  }
  Value* x = node.input(0)->producer()->input(0);
  Value* padded = patch.Emit(node.op(), {x, PaddingsConstant(patch, moved), node.input(2)});
  patch.Replace(patch.Transpose(padded, *order));
}

void SinkTransposeBelowReduce(const Node& node, const ops::Reduce& op, Patch& patch) {
  const auto transpose = Producer<ops::Transpose>(node.input(0));
  if (!transpose) return;
  const int rank = node.input(0)->rank();
  const std::optional<Ints> order = AxesOf(transpose.input(1), rank);
  std::optional<Ints> axes = AxesOf(node.input(1), rank);
  if (!order || !axes) return;
  for (int64_t& axis : *axes) axis = (*order)[axis];
  std::sort(axes->begin(), axes->end());
  Ints kept = *order;
  std::erase_if(kept, [&](int64_t axis) { return std::count(axes->begin(), axes->end(), axis); });
  if (!HasOneUse(node.input(0)) && !std::is_sorted(kept.begin(), kept.end())) return;

  Ints rest;
  for (const int64_t axis : kept) {
    rest.push_back(std::count_if(kept.begin(), kept.end(), [&](int64_t a) { return a < axis; }));
  }
  Value* reduced = patch.Reduce(op.kind, transpose.input(0), *axes, op.keep_dims);
  patch.Replace(patch.Transpose(reduced, op.keep_dims ? *order : rest));
}

}  // namespace

Rules SinkingRules() {
  static constexpr Rule kRules[] = {
      PlainRule<SinkReshape>("sink_reshape"),
      PlainRule<SinkTranspose>("sink_transpose"),
      PlainRule<SinkTransposeBelowPad>("sink_transpose_below_pad"),
      PlainRule<SinkTransposeBelowReduce>("sink_transpose_below_reduce"),
  };
  return kRules;
}

}  // namespace flatlite
