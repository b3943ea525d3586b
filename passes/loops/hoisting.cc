#include "passes/loops/hoisting.h"

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/compose/substitute.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "graph/ops/shaping.h"
#include "passes/passes.h"

namespace flatlite {
namespace {

bool IsSafeToRunNeedlessly(const Node& node) {
  const Op& op = node.op();
  if (op.Is<ops::Binary>()) {
    return IsFloat32(node.input(0)) && node.output()->shape().is_static();
  }
  return op.Is<ops::Unary>() || op.Is<ops::Clamp>() || op.Is<ops::Cast>() ||
         op.Is<ops::ShapeOf>() || op.Is<ops::ExpandDims>() || op.Is<ops::Transpose>();
}

// By the id of each value of the body: the same value before the loop, where it never changes.
Values InvariantsOf(const Loop& loop) {
  Values outer(loop.body().value_id_limit());
  for (int state = 0; state < loop.size(); ++state) {
    if (loop.IsInvariant(state)) outer[loop.current(state)->id()] = loop.initial()[state];
  }
  return outer;
}

// A value of the body that is one row of a tensor which can be computed before the loop.
struct SequenceRow {
  Value* sequence = nullptr;
  Value* index = nullptr;  // In the body.
  bool is_projected = false;
};

// The weights as they are before the loop, with the node that marks them as quantized, if any.
Value* CopyWeights(const Value* weights, Builder& outside) {
  if (weights->constant() != nullptr) return outside.Constant(*weights->constant());
  Values inputs;
  for (const Value* input : weights->producer()->inputs()) {
    inputs.push_back(outside.Constant(*input->constant()));
  }
  return outside.Emit(weights->producer()->op(), inputs);
}

bool IsFixedWeight(const Value* value) {
  if (value->constant() != nullptr) return true;
  if (!IsWeight(value)) return false;
  const Values& inputs = value->producer()->inputs();
  return std::all_of(inputs.begin(), inputs.end(), [](const Value* x) { return x->constant(); });
}

// Applies the node to every row of `sequence`, which stands for its input at `position`. Null if it
// would mix the rows.
Value* ApplyToAllRows(const Node& node, int position, Value* sequence, Builder& outside) {
  const int row_rank = node.input(position)->rank();
  const auto* dense = node.As<ops::FullyConnected>();
  const bool is_convolution = node.As<ops::Conv2D>() || node.As<ops::DepthwiseConv2D>();
  const bool is_product = position == 0 && (dense != nullptr || is_convolution);
  const bool is_elementwise =
      node.As<ops::Unary>() || node.As<ops::Binary>() || node.As<ops::Clamp>();
  if ((!is_product && !is_elementwise) || node.output()->rank() != row_rank || row_rank < 1 ||
      row_rank > 4 || !IsFloat32(node.output()) || TouchesQuantized(node)) {
    return nullptr;
  }
  if (dense != nullptr && node.input(0)->dim(-1) != node.input(1)->dim(1)) return nullptr;
  for (int i = 0; i < node.input_count(); ++i) {
    if (i != position && !IsFixedWeight(node.input(i))) return nullptr;
  }
  Values inputs;
  for (int i = 0; i < node.input_count(); ++i) {
    inputs.push_back(i == position ? sequence : CopyWeights(node.input(i), outside));
  }
  if (dense != nullptr) {
    ops::FullyConnected on_rows = *dense;
    on_rows.keep_dims = true;
    return outside.Emit(on_rows, inputs);
  }
  if (!is_convolution) return outside.Emit(node.op(), inputs);

  // The rows join the batch.
  const Values sizes = SizesOf(outside, sequence);
  inputs[0] = ReshapeToSizes(outside, sequence,
                             {ProductOf(outside, sizes, 0, 2), sizes[2], sizes[3], sizes[4]});
  Value* images = outside.Emit(node.op(), inputs);
  if (!outside.ok()) return nullptr;
  const Values image = SizesOf(outside, images);
  return ReshapeToSizes(outside, images, {sizes[0], sizes[1], image[1], image[2], image[3]});
}

}  // namespace

void HoistInvariants(Loop& loop, bool is_known_to_run) {
  Builder& outside = loop.outside();
  Values outer = InvariantsOf(loop);
  std::vector<Node*> hoisted;
  for (Node* next = loop.body().first_node(); next != nullptr;) {
    Node& node = *std::exchange(next, next->next());
    const Values& inputs = node.inputs();
    const auto is_outer = [&](const Value* input) { return outer[input->id()] != nullptr; };
    const auto is_fixed = [&](const Value* input) { return is_outer(input) || input->constant(); };
    if (std::none_of(inputs.begin(), inputs.end(), is_outer) ||
        !std::all_of(inputs.begin(), inputs.end(), is_fixed) ||
        node.op().traits().effect != Effect::kNone || !node.op().callees().empty() ||
        TouchesQuantized(node) || !(is_known_to_run || IsSafeToRunNeedlessly(node))) {
      continue;
    }
    Values operands;
    for (const Value* input : inputs) {
      operands.push_back(is_outer(input) ? outer[input->id()]
                                         : outside.Constant(*input->constant()));
    }
    outside.SetOrigin(node.origin());
    const Values results = outside.EmitAll(node.op(), operands, std::ssize(node.outputs()));
    for (size_t i = 0; i < results.size(); ++i) outer[node.outputs()[i]->id()] = results[i];
    hoisted.push_back(&node);
  }
  if (!outside.ok()) return;
  // In reverse order, so that a value used only by other hoisted nodes is unused when it is
  // reached.
  for (auto node = hoisted.rbegin(); node != hoisted.rend(); ++node) {
    for (Value* value : (*node)->outputs()) {
      if (!value->uses().empty()) loop.body().ReplaceUses(value, loop.Capture(outer[value->id()]));
    }
    loop.body().Erase(**node);
  }
  loop.body().RemoveDeadNodes();
}

void HoistProjections(Loop& loop, std::optional<int64_t> trips) {
  Builder& outside = loop.outside();
  const Values outer = InvariantsOf(loop);
  std::vector<SequenceRow> rows(loop.body().value_id_limit());
  std::vector<Node*> projected;
  for (Node* node = loop.body().first_node(); node != nullptr; node = node->next()) {
    if (const auto* gather = node->As<ops::Gather>(); gather && gather->axis == 0) {
      Value* sequence = outer[node->input(0)->id()];
      const std::optional<int> state = loop.StateOf(node->input(1));
      const std::optional<Counter> counter = state ? loop.AsCounter(*state) : std::nullopt;
      if (sequence == nullptr || !counter || std::abs(counter->step) != 1) continue;
      // Rows that no iteration takes would be computed in vain.
      const bool takes_few = trips && sequence->dim(0).number_or(0) > 2 * *trips;
      if (!takes_few && sequence->rank() == node->output()->rank() + 1) {
        rows[node->output()->id()] = {sequence, node->input(1)};
      }
      continue;
    }
    for (int i = 0; i < std::min(node->input_count(), 2); ++i) {
      const SequenceRow row = rows[node->input(i)->id()];
      if (row.sequence == nullptr) continue;
      outside.SetOrigin(node->origin());
      Value* all = ApplyToAllRows(*node, i, row.sequence, outside);
      if (all == nullptr) continue;
      const bool is_projected = row.is_projected || !node->op().traits().elementwise;
      rows[node->output()->id()] = {all, row.index, is_projected};
      if (is_projected) projected.push_back(node);
      break;
    }
  }
  if (!outside.ok()) return;
  Builder inside(loop.body(), FoldConstants);
  std::reverse(projected.begin(), projected.end());
  for (Node* node : projected) {
    if (Function::IsDead(*node)) {
      loop.body().Erase(*node);
      continue;
    }
    const SequenceRow& row = rows[node->output()->id()];
    inside.InsertBefore(node);
    inside.SetOrigin(node->origin());
    Value* gathered = inside.Gather(loop.Capture(row.sequence), row.index);
    if (inside.ok()) inside.Fail(Substitute(loop.body(), node->output(), gathered));
    if (inside.ok()) loop.body().Erase(*node);
  }
  if (!inside.ok()) outside.Fail(inside.status());
  loop.body().RemoveDeadNodes();
}

}  // namespace flatlite
