// Lets kernels for integers move and compare strings.
#pragma once

#include <functional>

#include "runtime/kernels/kernel.h"

namespace flatlite::reference {

// On each run, numbers the operands' strings, so that equal ones get the same int64 and the empty
// one zero; prepares and runs a kernel on those numbers; and spells out its results. This
// allocates.
Kernel OnNumberedStrings(std::function<absl::StatusOr<Kernel>(Setup&)> prepare);

}  // namespace flatlite::reference
