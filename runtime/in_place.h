// A loop that keeps each step's result writes one row of a buffer in each iteration. Were the
// buffer copied each time, the loop would take quadratic time.
#pragma once

#include <vector>

#include "graph/model.h"

namespace flatlite {

struct Step;

// How the Room of a function's input, if it has one, is handed from node to node up to a result.
// Only a value's last reader may take its room.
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

// Has a kernel's step, which takes its first operand, work in that one's room whenever it can.
void PreferInPlace(Step& step, int64_t max_tensor_bytes);

}  // namespace flatlite
