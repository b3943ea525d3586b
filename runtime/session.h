// The inside of an interpreter: its functions' plans, and what they share.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "runtime/in_place.h"
#include "runtime/node_kernel.h"
#include "runtime/state_store.h"

namespace flatlite {

class FunctionPlan;

using TensorRefs = std::span<const Tensor* const>;
using SlotRefs = std::span<const Slot* const>;
// For each input, the room that it lies in if the function may change it, or null. May be empty.
using Rooms = std::span<Room* const>;

struct Session {
  Session(const Model& model, const InterpreterOptions& options)
      : model(model), workspace(options) {}

  // Plans the function, unless its plan is for these shapes already. Reads only their dimensions.
  absl::StatusOr<FunctionPlan*> PlanFor(const Function& function, TensorRefs inputs);
  // The results are valid until the function is called again.
  absl::StatusOr<SlotRefs> Call(const Function& function, TensorRefs inputs, Rooms rooms = {});
  absl::Status CheckCancelled() const;

  const Model& model;
  Workspace workspace;
  StateStore state;
  std::map<const Function*, std::unique_ptr<FunctionPlan>> plans;
  std::set<const Function*> called_once;
  // Both count from the start of a run.
  int64_t loop_iterations = 0;
  int64_t planned_nodes = 0;
};

// One node of a plan.
struct Step {
  const Node* node = nullptr;
  std::vector<Slot*> inputs;
  std::vector<Slot*> outputs;
  std::vector<const Tensor*> input_tensors;
  std::function<absl::Status(const Step&)> run;  // Empty where planning gave the results.
};

// A function with its kernels prepared and its arena laid out for inputs of certain shapes.
class FunctionPlan {
 public:
  FunctionPlan(Session& session, const Function& function)
      : session_(session), function_(function), slots_(function.value_id_limit()) {}

  absl::Status Build(TensorRefs inputs);
  bool Fits(TensorRefs inputs) const;
  absl::StatusOr<SlotRefs> Run(TensorRefs inputs, Rooms rooms);

  // As far as it is known before a run.
  const Shape& output_shape(size_t index) const;
  size_t arena_bytes() const { return arena_.size(); }
  const std::vector<ArenaBlock>& blocks() const { return blocks_; }

 private:
  Slot& SlotOf(const Value* value);
  absl::Status PlanNode(Step& step);
  absl::Status PlanKernel(Step& step);
  bool IsAlias(const Step& step) const;
  absl::Status LayOutArena();
  absl::Status RunStep(const Step& step) const;

  Session& session_;
  const Function& function_;
  std::vector<Slot> slots_;  // By value id.
  Handovers handovers_;
  std::vector<Step> steps_;
  std::vector<ArenaBlock> blocks_;
  AlignedBuffer arena_;
  std::map<size_t, Slot> moved_inputs_;  // By the output that returns one.
  std::vector<const Slot*> outputs_;
};

// Sets the step's `run`, and refines its outputs' shapes from the plans of the functions that it
// calls.
void PlanControlFlow(Session& session, const Handovers& handovers, Step& step);

}  // namespace flatlite
