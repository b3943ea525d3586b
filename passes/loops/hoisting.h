// Moves work out of a loop's body, to before the loop.
#pragma once

#include <cstdint>
#include <optional>

#include "passes/loops/loop.h"

namespace flatlite {

// Computes once, before the loop, what is the same in every iteration. Unless the body is known to
// run, it moves only operators that cannot fail on any data.
void HoistInvariants(Loop& loop, bool is_known_to_run);

// Where each iteration takes one row of a sequence through a dense layer or a convolution, as a
// recurrent layer does with its input, applies the layer to all rows at once, before the loop.
void HoistProjections(Loop& loop, std::optional<int64_t> trips);

}  // namespace flatlite
