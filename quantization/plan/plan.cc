#include "quantization/plan/plan.h"

#include <algorithm>

#include "quantization/plan/operands.h"
#include "quantization/plan/placement.h"
#include "quantization/plan/scales.h"
#include "quantization/plan/weights.h"

namespace flatlite::quantization {

Tensor CarriedConstants::Add(const Tensor& integers) {
  Tensor real = RealTensor(integers);
  entries_[real.identity()] = {real, integers};
  return real;
}

const Tensor* CarriedConstants::Find(const Value& value) const {
  if (value.constant() == nullptr) return nullptr;
  const auto entry = entries_.find(value.constant()->identity());
  const bool found =
      entry != entries_.end() && entry->second.real.dims() == value.constant()->dims();
  return found ? &entry->second.integers : nullptr;
}

bool IsActivation(const Value* value) {
  return value != nullptr && value->dtype() == DType::kF32 && value->constant() == nullptr;
}

bool IsEntryPoint(const Function& function) {
  const std::vector<Signature>& signatures = function.model().signatures();
  return std::any_of(signatures.begin(), signatures.end(), [&](const Signature& signature) {
    return signature.function == function.name();
  });
}

Plan MakePlan(const Model& model, const Statistics& statistics, const Policy& policy) {
  Plan plan;
  for (const auto& function : model.functions()) {
    const FunctionStatistics& seen = statistics.at(*function);
    FunctionPlan& values = plan.values[*function];
    PlaceKernels(*function, seen, policy, values, plan.warnings);
    Scales scales(*function, seen, policy, values);
    PlanWeights(*function, seen, policy, values);
    scales.MeetKernelLimits();
    PlanOperands(*function, policy, values);
  }
  return plan;
}

}  // namespace flatlite::quantization
