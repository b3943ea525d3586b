// Moves work out of a loop's body, to before the loop.
#pragma once

#include <cstdint>
#include <optional>

#include "passes/loops/loop.h"

namespace flatlite {

// What is the same in every iteration is computed once. Unless the body is known to run, only
// operators that no data can make fail are moved.
void HoistInvariants(Loop& loop, bool is_known_to_run);

// Where each iteration takes one row of a sequence through a dense layer or a convolution, as a
// recurrent layer does with its input, all rows go through at once.
void HoistProjections(Loop& loop, std::optional<int64_t> trips);

}  // namespace flatlite
