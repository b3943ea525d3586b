// Decides which nodes run on integers.
#pragma once

#include <string>
#include <vector>

#include "quantization/plan/plan.h"

namespace flatlite::quantization {

// Sets each node's `integer` and `reason`.
void PlaceKernels(const Function& function, const FunctionStatistics& statistics,
                  const Policy& policy, FunctionPlan& plan, std::vector<std::string>& warnings);

}  // namespace flatlite::quantization
