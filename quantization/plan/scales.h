// Chooses each activation's scale and zero point.
#pragma once

#include <vector>

#include "quantization/disjoint_sets.h"
#include "quantization/plan/plan.h"

namespace flatlite::quantization {

// Values form a group if a kernel requires them to have the same parameters.
class Scales {
 public:
  // Sets the parameters in a plan whose kernels are placed.
  Scales(const Function& function, const FunctionStatistics& statistics, const Policy& policy,
         FunctionPlan& plan);

  // Once the weights are planned, widens the scales that a kernel or a delegate would reject. A
  // node for which that is not possible goes back to float.
  void MeetKernelLimits();

 private:
  struct Group {
    Range range;
    QuantizationPtr parameters;
    bool pinned = false;  // By a kernel, or by a marker in the model.
    bool symmetric = false;
  };

  Group& GroupOf(const Value* value) { return groups_[sets_.Find(value->id())]; }
  void FindWishes();
  void Start(const Value* value, const QuantizationPtr& pinned);
  void Share(const Node& node);
  void JoinIfCheap(const Value* result, const Value* operand);
  Range ConstantRange(const Node& node, const Value& constant) const;
  float LeastResultScale(const Node& node);
  bool Widen(const Value* value, float least_scale, bool allowed);
  void Publish();

  const Function& function_;
  const FunctionStatistics& statistics_;
  const Policy& policy_;
  FunctionPlan& plan_;
  DisjointSets sets_;
  std::vector<Group> groups_;
  // By value id: the parameters of the marker that is the value's only destination, if any.
  std::vector<QuantizationPtr> wishes_;
};

}  // namespace flatlite::quantization
