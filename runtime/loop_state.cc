#include "runtime/loop_state.h"

#include <cstring>

#include "support/status.h"

namespace flatlite {

LoopState::LoopState(const Step& step, const Function& body, const Handovers& handovers)
    : parts_(step.inputs.size()), tensors_(parts_.size()), rooms_(parts_.size()) {
  for (size_t i = 0; i < parts_.size(); ++i) {
    Part& part = parts_[i];
    part.is_invariant = body.outputs()[i] == body.inputs()[i];
    part.takes_room = handovers.Takes(*step.node, *step.node->inputs()[i]);
    part.current = part.set_aside = {Slot::kHeap, step.outputs[i]->fact};
  }
}

void LoopState::Store(size_t index, const Tensor& tensor) {
  Slot& current = parts_[index].current;
  Room* room = rooms_[index];
  if (room == nullptr) {
    current.tensor = tensor;
    return;
  }
  if (room->data() != tensor.raw()) {
    room->Grow(tensor.byte_size(), 0);
    std::memcpy(room->data(), tensor.raw(), tensor.byte_size());
  }
  current.EnterRoom(*room, tensor.dims());
}

void LoopState::Start(const Step& step) {
  for (size_t i = 0; i < parts_.size(); ++i) {
    Part& part = parts_[i];
    const Slot& operand = *step.inputs[i];
    Slot& output = *step.outputs[i];
    output.LeaveRoom();
    rooms_[i] = part.takes_room ? operand.room : nullptr;
    tensors_[i] = part.is_invariant ? &operand.tensor : &part.current.tensor;
    if (part.is_invariant) continue;
    if (rooms_[i] == nullptr && operand.tensor.dtype() != DType::kString) {
      if (output.place == Slot::kArena) part.own_room.Use(output.tensor);
      rooms_[i] = &part.own_room;
    }
    Store(i, operand.tensor);
  }
}

absl::Status LoopState::Advance(SlotRefs results) {
  // Another state's room may be overwritten first.
  const auto lies_elsewhere = [&](size_t i) {
    return results[i]->room != nullptr && results[i]->room != rooms_[i];
  };
  for (size_t i = 0; i < parts_.size(); ++i) {
    if (lies_elsewhere(i)) FL_RETURN_IF_ERROR(parts_[i].set_aside.CopyFrom(results[i]->tensor));
  }
  for (size_t i = 0; i < parts_.size(); ++i) {
    if (parts_[i].is_invariant) continue;
    Store(i, lies_elsewhere(i) ? parts_[i].set_aside.tensor : results[i]->tensor);
  }
  return absl::OkStatus();
}

absl::Status LoopState::Finish(const Step& step) {
  for (size_t i = 0; i < parts_.size(); ++i) {
    Part& part = parts_[i];
    Slot& output = *step.outputs[i];
    const Tensor& last = *tensors_[i];
    if (rooms_[i] != nullptr && rooms_[i] != &part.own_room) {
      output.EnterRoom(*rooms_[i], last.dims());
    } else if (part.is_invariant && last.dtype() != DType::kString &&
               step.node->outputs()[i]->uses().empty()) {
      // Only an observer will look.
      part.own_room.Use(last);
      output.EnterRoom(part.own_room, last.dims());
    } else {
      FL_RETURN_IF_ERROR(output.CopyFrom(last));
    }
  }
  return absl::OkStatus();
}

}  // namespace flatlite
