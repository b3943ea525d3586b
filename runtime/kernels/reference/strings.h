// Lets kernels for integers move and compare strings.
#pragma once

#include <functional>

#include "runtime/kernels/kernel.h"

namespace flatlite::reference {

// On each run, maps the operands' strings to int64 ids (equal strings alike, the empty one to
// zero), prepares and runs a kernel on the ids, and maps its results back to strings. This
// allocates.
Kernel OnNumberedStrings(std::function<absl::StatusOr<Kernel>(Setup&)> prepare);

}  // namespace flatlite::reference
