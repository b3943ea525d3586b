#include "quantization/rewrite/loop_state.h"

#include <utility>
#include <vector>

#include "graph/compose/looping.h"
#include "graph/compose/substitute.h"
#include "graph/ops/control.h"
#include "graph/ops/indexing.h"
#include "graph/rewriter.h"
#include "graph/rounding.h"
#include "quantization/plan/plan.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

// What the body makes of a state: one type, if it only quantizes it or hands it on unchanged.
const Type* QuantizedForm(const Value& state, int index) {
  const Type* form = nullptr;
  for (const Use& use : state.uses()) {
    if (use.node == nullptr && use.index == index) continue;
    if (use.node == nullptr || !use.node->op().Is<ops::Quantize>()) return nullptr;
    const Type& type = use.node->output()->type();
    if (form == nullptr || type.quantization->scale() > form->quantization->scale()) form = &type;
  }
  return form;
}

bool Covers(const Type& wide, const Type& narrow) {
  const Range held = RangeOf(*wide.quantization, wide.dtype);
  const Range given = RangeOf(*narrow.quantization, narrow.dtype);
  const float slack = wide.quantization->scale();
  return wide.dtype == narrow.dtype && given.lo >= held.lo - slack && given.hi <= held.hi + slack;
}

// Of the quantized types that an iteration reads and writes, the one whose range covers the other.
const Type* WiderForm(const Type& read, const Value* next) {
  const auto dequantize = Producer<ops::Dequantize>(next);
  if (!dequantize || dequantize.input(0)->constant() != nullptr) return nullptr;
  const Type& given = dequantize.input(0)->type();
  return Covers(read, given) ? &read : Covers(given, read) ? &given : nullptr;
}

Value* InForm(Builder& builder, Value* real, const Type& form) {
  if (real->constant() != nullptr) {
    return builder.Constant(QuantizeTensor(*real->constant(), form.dtype, form.quantization));
  }
  return builder.EmitQuantized(ops::Quantize{form.dtype}, {real}, form.quantization);
}

absl::Status CarryAsIntegers(Function& owner, Node& node) {
  ops::While loop = *node.As<ops::While>();
  Function& condition = *owner.model().FindFunction(loop.condition.name);
  Function& body = *owner.model().FindFunction(loop.body.name);
  Builder outside(owner);
  Builder inside(body);
  outside.SetOrigin(node.origin());
  inside.SetOrigin(node.origin());
  std::vector<int> changed;
  for (int i = 0; i < node.input_count(); ++i) {
    Value* state = body.inputs()[i];
    Values next = body.outputs();
    const Type* wanted = IsActivation(state) ? QuantizedForm(*state, i) : nullptr;
    if (wanted != nullptr && next[i] != state) wanted = WiderForm(*wanted, next[i]);
    if (wanted == nullptr || !condition.inputs()[i]->uses().empty()) continue;
    // A state that never changes would come out rounded, where it may be wanted as it went in.
    if (next[i] == state && !node.output(i)->uses().empty()) continue;

    const Type form{wanted->dtype, state->shape(), wanted->quantization};
    if (next[i] != state) next[i] = InForm(inside, next[i], form);
    body.SetOutputs(next);
    body.SetInputType(state, form);
    condition.SetInputType(condition.inputs()[i], form);
    outside.InsertBefore(&node);
    owner.SetInput(node, i, InForm(outside, node.input(i), form));
    loop.results[i] = {form.dtype, loop.results[i].shape, form.quantization};
    changed.push_back(i);
  }
  FL_RETURN_IF_ERROR(inside.status());
  if (changed.empty()) return absl::OkStatus();

  Values results = outside.EmitAll(loop, node.inputs(), node.input_count());
  for (const int i : changed) results[i] = outside.Emit(ops::Dequantize{}, {results[i]});
  FL_RETURN_IF_ERROR(outside.status());
  for (int i = 0; i < node.input_count(); ++i) {
    FL_RETURN_IF_ERROR(Substitute(owner, node.output(i), results[i]));
  }
  owner.Erase(node);
  return absl::OkStatus();
}

// Converts integers to integers directly, without a Dequantize in between.
void SkipFloats(const Node& node, const ops::Quantize& op, Patch& patch) {
  Value* x = node.input(0);
  const auto dequantize = Producer<ops::Dequantize>(x);
  if (dequantize) x = dequantize.input(0);
  const QuantizationPtr& wanted = node.output()->quantization();
  if (x->dtype() != op.to || x->quantization() == nullptr || x->quantization()->per_channel())
    return;
  if (SameQuantization(x->quantization(), wanted)) return patch.Replace(x);
  if (dequantize) patch.Replace(patch.EmitQuantized(op, {x}, wanted));
}

}  // namespace

void ShareRangesOfState(const Model& model, Statistics& statistics) {
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      const auto* loop = node.As<ops::While>();
      if (loop == nullptr) continue;
      const Function& body = *model.FindFunction(loop->body.name);
      FunctionStatistics& seen = statistics[body];
      for (int i = 0; i < node.input_count(); ++i) {
        if (!IsActivation(body.inputs()[i]) || !IsActivation(body.outputs()[i])) continue;
        Range& current = seen[body.inputs()[i]->id()].range;
        Range& next = seen[body.outputs()[i]->id()].range;
        // Calibration does not look into a list that each step only adds a row to.
        const auto write = Producer<ops::DynamicUpdateSlice>(body.outputs()[i]);
        if (write && write.input(0) == body.inputs()[i] && next.empty()) {
          const Value& initial = *node.input(i);
          current = initial.constant() != nullptr ? RangeOf(*initial.constant())
                                                  : statistics[*function][initial.id()].range;
          next = seen[write.input(1)->id()].range;
        }
        if (current.empty() || next.empty()) continue;
        current = next = current.Union(next);
      }
    }
  }
}

absl::Status CarryStateAsIntegers(Model& model) {
  const auto loops = LoopsWithOwnFunctions(model);
  for (const auto& [owner, loop] : loops) FL_RETURN_IF_ERROR(CarryAsIntegers(*owner, *loop));
  return loops.empty() ? absl::OkStatus() : Everywhere<SkipFloats>(model);
}

}  // namespace flatlite::quantization
