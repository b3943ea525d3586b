// Every state costs a copy in each iteration. These leave state unused, for
// Loop::RemoveUnusedState to drop.
#pragma once

#include <cstdint>

#include "passes/loops/loop.h"

namespace flatlite {

// What never changes is taken from before the loop, and a constant moves into its functions.
void ForwardInvariants(Loop& loop);

// Two states that are always equal, such as TensorFlow's iteration count and the user's, are one.
void MergeEqualState(Loop& loop);

// A bound that a counter never reaches does nothing. JAX clamps each index of a scan.
void DropBoundsOfCounters(Loop& loop, int64_t trips);

// A buffer that gets one row each iteration, and of which only the last row is read, is that row.
void KeepOnlyLastRows(Loop& loop, int64_t trips);

// A state that only records another, perhaps reshaped, is made from it after the loop. The body
// must run at least once.
absl::Status DeriveRecordedState(Loop& loop);

}  // namespace flatlite
