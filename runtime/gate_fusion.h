// An int8 swish or hard swish multiplies a value by a gate, which a few steps compute from that
// same value. Each result depends on one int8 input alone, so a lookup table can replace the steps.
#pragma once

#include <span>

namespace flatlite {

struct Step;
struct Workspace;

// Turns each gate's last step into a table lookup, and skips the steps before it. Does nothing if
// an observer reads every value.
void FuseGates(std::span<Step> steps, Workspace& workspace);

}  // namespace flatlite
