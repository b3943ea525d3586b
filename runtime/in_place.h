// A loop that keeps each step's result writes one row of a buffer in each iteration. Were the
// buffer copied each time, the loop would take quadratic time.
#pragma once

#include <vector>

#include "graph/model.h"

namespace flatlite {

struct Step;

// Tracks which nodes pass the Room (a loop state's writable buffer) of a function's input on to a
// result. Only a value's last reader may take over its room.
class Handovers {
 public:
  Handovers() = default;  // None.
  explicit Handovers(const Function& function);

  bool MayHaveRoom(const Value& value) const {
    return !may_have_room_.empty() && may_have_room_[value.id()];
  }
  bool Takes(const Node& node, const Value& operand) const {
    return MayHaveRoom(operand) && takers_[operand.id()] == &node;
  }

 private:
  // By value id.
  std::vector<const Node*> takers_;
  std::vector<bool> may_have_room_;
};

// Makes a step that takes over its first operand's room write its result there whenever it can.
void PreferInPlace(Step& step, int64_t max_tensor_bytes);

}  // namespace flatlite
