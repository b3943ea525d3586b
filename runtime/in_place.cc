#include "runtime/in_place.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "graph/ops/control.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/shaping.h"
#include "runtime/kernels/reference/walk.h"
#include "runtime/session.h"
#include "support/status.h"

namespace flatlite {
namespace {

bool CanWorkInPlace(const Op& op, int operand) {
  if (op.Is<ops::While>()) return true;
  if (op.Is<ops::If>()) return operand > 0;
  return operand == 0 && (op.Is<ops::DynamicUpdateSlice>() || op.Is<ops::Concat>() ||
                          op.Is<ops::Pad>() || op.Is<ops::Reshape>());
}

void OverwriteSlice(const Tensor& update, const Tensor& start, Tensor& whole) {
  const reference::PerAxis from = reference::StridesOf(update);
  const reference::PerAxis to = reference::StridesOf(whole);
  int64_t first = 0;
  reference::Walk walk;
  for (int axis = 0; axis < whole.rank(); ++axis) {
    first +=
        std::clamp<int64_t>(start.IntAt(axis), 0, whole.dim(axis) - update.dim(axis)) * to[axis];
    walk.Add(update.dim(axis), {to[axis], from[axis]});
  }
  reference::CopyAlong(walk, whole, first, update, 0);
}

// Whether the result starts with the first operand's bytes, but for an update.
bool KeepsFirstOperand(const Step& step, const Ints& dims) {
  const auto is_like_result = [&](const Tensor* operand) {
    return SameQuantization(operand->quantization(), step.outputs[0]->fact.type.quantization);
  };
  const Tensor& first = *step.input_tensors[0];
  const auto* concat = step.node->As<ops::Concat>();
  if (concat == nullptr) return Product(dims) == first.size() && is_like_result(&first);
  const int axis = NormalizeAxis(concat->axis, first.rank()).value_or(0);
  return Product(std::span(dims).first(axis)) == 1 &&
         std::all_of(step.input_tensors.begin(), step.input_tensors.end(), is_like_result);
}

absl::Status RunInPlace(const Step& step, const Ints& dims, int64_t max_tensor_bytes) {
  const std::vector<const Tensor*>& operands = step.input_tensors;
  Room& room = *step.inputs[0]->room;
  if (step.node->As<ops::Concat>()) {
    size_t end = operands[0]->byte_size();
    const size_t size = ByteSize(operands[0]->dtype(), Product(dims));
    FL_RETURN_IF_ERROR(CheckAllocation(size, max_tensor_bytes));
    room.Grow(size, end);
    for (const Tensor* part : std::span(operands).subspan(1)) {
      std::memcpy(room.data() + end, part->raw(), part->byte_size());
      end += part->byte_size();
    }
  }
  step.outputs[0]->EnterRoom(room, dims);
  if (step.node->As<ops::DynamicUpdateSlice>()) {
    OverwriteSlice(*operands[1], *operands[2], step.outputs[0]->tensor);
  }
  return absl::OkStatus();
}

}  // namespace

Handovers::Handovers(const Function& function)
    : takers_(function.value_id_limit()), may_have_room_(function.value_id_limit()) {
  std::vector<bool> is_read_later(takers_.size());
  for (const Value* output : function.outputs()) is_read_later[output->id()] = true;
  const std::vector<bool> is_result = is_read_later;
  for (auto node = function.nodes().rbegin(); node != function.nodes().rend(); ++node) {
    const bool leads_on =
        std::any_of(node->outputs().begin(), node->outputs().end(), [&](const Value* output) {
          return is_result[output->id()] || takers_[output->id()] != nullptr;
        });
    for (int i = 0; i < node->input_count(); ++i) {
      const Value& operand = *node->input(i);
      const Node*& taker = takers_[operand.id()];
      if (taker == &*node) {
        taker = nullptr;  // It reads the value twice.
      } else if (!is_read_later[operand.id()] && leads_on && CanWorkInPlace(node->op(), i)) {
        taker = &*node;
      }
      is_read_later[operand.id()] = true;
    }
  }
  for (const Value* input : function.inputs()) may_have_room_[input->id()] = true;
  for (const Node& node : function.nodes()) {
    const bool takes = std::any_of(node.inputs().begin(), node.inputs().end(),
                                   [&](const Value* operand) { return Takes(node, *operand); });
    for (const Value* output : node.outputs()) may_have_room_[output->id()] = takes;
  }
}

void PreferInPlace(Step& step, int64_t max_tensor_bytes) {
  const auto is_on_heap = [](const Slot* slot) { return slot->place == Slot::kHeap; };
  const bool is_planned = !is_on_heap(step.outputs[0]) &&
                          std::none_of(step.inputs.begin(), step.inputs.end(), is_on_heap);
  step.run = [kernel = std::move(step.run), is_planned, max_tensor_bytes,
              dims = step.outputs[0]->tensor.dims()](const Step& self) mutable -> absl::Status {
    if (self.inputs[0]->room != nullptr) {
      if (!is_planned) {
        FL_ASSIGN_OR_RETURN(const std::vector<Ints> inferred,
                            InferResultDims(self.node->op(), self.input_tensors));
        dims = inferred[0];
      }
      if (KeepsFirstOperand(self, dims)) return RunInPlace(self, dims, max_tensor_bytes);
    }
    self.outputs[0]->LeaveRoom();
    return kernel(self);
  };
}

}  // namespace flatlite
