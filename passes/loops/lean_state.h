// Reduces a loop's state, since each state costs a copy in every iteration. These only make state
// unused: Loop::RemoveUnusedState then drops it.
#pragma once

#include <cstdint>

#include "passes/loops/loop.h"

namespace flatlite {

// Replaces a state that never changes by its initial value. A constant is copied into the loop's
// functions.
void ForwardInvariants(Loop& loop);

// Merges states that are always equal, such as TensorFlow's iteration counter and the user's.
void MergeEqualState(Loop& loop);

// Removes bounds that a counter never reaches. JAX clamps each index of a scan.
void DropBoundsOfCounters(Loop& loop, int64_t trips);

// If a buffer gets one row in each iteration and only its last row is read, keeps just that row.
void KeepOnlyLastRows(Loop& loop, int64_t trips);

// If a state only holds a copy of another, perhaps reshaped, computes it from that one after the
// loop. The body must run at least once.
absl::Status DeriveRecordedState(Loop& loop);

}  // namespace flatlite
