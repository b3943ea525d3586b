// Below four axes, the GPU's DYNAMIC_UPDATE_SLICE ignores where the update starts along the first.
// A loop's list of results is given four axes once, outside the loop, and not in each step.
#include <utility>

#include "graph/compose/looping.h"
#include "graph/compose/matching.h"
#include "graph/compose/substitute.h"
#include "graph/ops/control.h"
#include "support/status.h"
#include "targets/equivalents.h"
#include "targets/gpu/faults.h"

namespace flatlite::gpu {
namespace {

bool IsMisplaced(const Node& update) {
  const Value* x = update.input(0);
  return x->rank() > 0 && x->rank() < kImageRank && x->dtype() != DType::kI64 &&
         x->dim(0) != update.input(1)->dim(0);
}

Value* UpdateImage(Builder& b, const Node& update, Value* image) {
  const int added = kImageRank - update.output()->rank();
  Value* start = update.input(2);
  if (const auto packed = Producer<ops::Pack>(start)) {
    Values entries(added, b.ScalarLike(start, 0));
    entries.insert(entries.end(), packed.node->inputs().begin(), packed.node->inputs().end());
    start = b.Pack(entries);
  } else {
    start = b.Concat({b.Constant(Tensor::Zeros(start->dtype(), {added})), start}, 0);
  }
  return b.Emit(update.op(), {image, AtRank(b, update.input(1), kImageRank), start});
}

void UpdateBetweenReshapes(const Node& node, const ops::DynamicUpdateSlice& /*op*/, Patch& patch) {
  if (!IsMisplaced(node)) return;
  Value* updated = UpdateImage(patch, node, AtRank(patch, node.input(0), kImageRank));
  patch.Replace(AtRank(patch, updated, node.output()->rank()));
}

Type AsImage(Type type) {
  Dims dims = type.shape.dims();
  dims.insert(dims.begin(), kImageRank - dims.size(), 1);
  type.shape = dims;
  return type;
}

absl::Status CarryImages(Function& owner, Node& node) {
  ops::While loop = *node.As<ops::While>();
  Function& condition = *owner.model().FindFunction(loop.condition.name);
  Function& body = *owner.model().FindFunction(loop.body.name);
  Builder outside(owner);
  outside.InsertBefore(&node);
  outside.SetOrigin(node.origin());
  Values initial = node.inputs();
  for (int i = 0; i < node.input_count(); ++i) {
    Value* list = body.inputs()[i];
    const auto write = SoleUseProducer<ops::DynamicUpdateSlice>(body.outputs()[i]);
    if (!write || write.input(0) != list || !HasOneUse(list) || !IsMisplaced(*write.node) ||
        !condition.inputs()[i]->uses().empty() || initial[i]->rank() != list->rank() ||
        loop.results[i].shape.rank() != list->rank() ||
        condition.inputs()[i]->rank() != list->rank()) {
      continue;
    }
    Builder inside(body);
    inside.SetOrigin(write.node->origin());
    body.SetInputType(list, AsImage(list->type()));
    condition.SetInputType(condition.inputs()[i], AsImage(condition.inputs()[i]->type()));
    Values next = body.outputs();
    next[i] = UpdateImage(inside, *write.node, list);
    FL_RETURN_IF_ERROR(inside.status());
    body.SetOutputs(std::move(next));
    body.RemoveDeadNodes();
    initial[i] = AtRank(outside, initial[i], kImageRank);
    loop.results[i] = AsImage(loop.results[i]);
  }
  if (initial == node.inputs()) return absl::OkStatus();
  const Values results = outside.EmitAll(loop, initial, node.input_count());
  for (int i = 0; i < node.input_count() && outside.ok(); ++i) {
    Value* result = initial[i] == node.input(i)
                        ? results[i]
                        : AtRank(outside, results[i], node.output(i)->rank());
    FL_RETURN_IF_ERROR(Substitute(owner, node.output(i), result));
  }
  FL_RETURN_IF_ERROR(outside.status());
  owner.Erase(node);
  return absl::OkStatus();
}

}  // namespace

absl::Status UpdateImages(Model& model) {
  for (const auto& [owner, loop] : LoopsWithOwnFunctions(model))
    FL_RETURN_IF_ERROR(CarryImages(*owner, *loop));
  return Everywhere<UpdateBetweenReshapes>(model);
}

}  // namespace flatlite::gpu
