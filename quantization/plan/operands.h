// Says in what form each integer node takes its operands.
#pragma once

#include "quantization/plan/plan.h"

namespace flatlite::quantization {

// For a plan whose scales and weights are final.
void PlanOperands(const Function& function, const Policy& policy, FunctionPlan& plan);

}  // namespace flatlite::quantization
