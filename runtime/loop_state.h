#pragma once

#include <vector>

#include "runtime/session.h"

namespace flatlite {

// What a running loop hands from one iteration to the next. Only what the body replaces is copied.
class LoopState {
 public:
  LoopState(const Step& step, const Function& body, const Handovers& handovers);

  void Start(const Step& step);
  absl::Status Advance(SlotRefs results);
  // Fills the step's outputs.
  absl::Status Finish(const Step& step);

  TensorRefs tensors() const { return tensors_; }
  Rooms rooms() const { return rooms_; }

 private:
  struct Part {
    bool is_invariant = false;
    bool takes_room = false;  // Of its operand, if that has one.
    Room own_room;
    Slot current;
    Slot set_aside;
  };

  void Store(size_t index, const Tensor& tensor);

  std::vector<Part> parts_;
  std::vector<const Tensor*> tensors_;
  std::vector<Room*> rooms_;  // Null for strings, and for invariants that it may not change.
};

}  // namespace flatlite
