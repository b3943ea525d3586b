// An int8 swish or hard swish is a value times a few steps on that same value. Each result depends
// on one level alone, so one table gives what all the steps would.
#pragma once

#include <span>

namespace flatlite {

struct Step;
struct Workspace;

// Has each gate's last step look up its result, and leaves the steps before it nothing to do.
// An observer sees every value, so with one nothing changes.
void FuseGates(std::span<Step> steps, Workspace& workspace);

}  // namespace flatlite
