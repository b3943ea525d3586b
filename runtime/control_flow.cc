#include <algorithm>
#include <memory>
#include <utility>

#include "graph/ops/control.h"
#include "graph/ops/opaque.h"
#include "runtime/loop_state.h"
#include "runtime/session.h"
#include "support/limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

// The shapes that the callee gives for these arguments, or none that are known. A failure here is
// not the run's: the callee may never be called.
std::vector<Shape> PlannedResults(Session& session, const Function& callee, const Step& step,
                                  int first_argument) {
  std::vector<Shape> shapes(callee.outputs().size(), Shape::Unranked());
  const bool arguments_known =
      std::all_of(step.inputs.begin() + first_argument, step.inputs.end(),
                  [](const Slot* slot) { return slot->fact.type.shape.is_static(); });
  // Functions that are called with several shapes at each depth would be planned without end.
  if (!arguments_known || session.planned_nodes > limits::kNodes) return shapes;
  const auto plan = session.PlanFor(callee, TensorRefs(step.input_tensors).subspan(first_argument));
  for (size_t i = 0; plan.ok() && i < shapes.size(); ++i) shapes[i] = (*plan)->output_shape(i);
  return shapes;
}

absl::StatusOr<bool> TruthOf(const Tensor& condition) {
  FL_REQUIRE(condition.size() == 1, "a condition has the shape ", condition.dims());
  return condition.IntAt(0) != 0;
}

// A result stays in the room that the branch borrowed, unless an earlier result has taken that
// room.
absl::Status TakeBranchResults(SlotRefs results, std::vector<Room*>& lent, const Step& step) {
  for (size_t i = 0; i < results.size(); ++i) {
    const Slot& result = *results[i];
    const auto room =
        result.room != nullptr ? std::find(lent.begin(), lent.end(), result.room) : lent.end();
    if (room != lent.end()) {
      step.outputs[i]->EnterRoom(*std::exchange(*room, nullptr), result.tensor.dims());
    } else {
      step.outputs[i]->LeaveRoom();
      FL_RETURN_IF_ERROR(step.outputs[i]->CopyFrom(result.tensor));
    }
  }
  return absl::OkStatus();
}

void PlanIf(Session& session, const ops::If& op, const Handovers& handovers, Step& step) {
  const Function* then_branch = session.model.FindFunction(op.then_branch.name);
  const Function* else_branch = session.model.FindFunction(op.else_branch.name);
  const std::vector<Shape> if_true = PlannedResults(session, *then_branch, step, 1);
  const std::vector<Shape> if_false = PlannedResults(session, *else_branch, step, 1);
  for (size_t i = 0; i < step.outputs.size(); ++i) {
    step.outputs[i]->fact.type.shape = Generalize(if_true[i], if_false[i]);
  }
  std::vector<bool> takes;
  for (const Value* operand : step.node->inputs())
    takes.push_back(handovers.Takes(*step.node, *operand));
  step.run = [&session, then_branch, else_branch, takes,
              lent = std::vector<Room*>(takes.size())](const Step& self) mutable -> absl::Status {
    FL_ASSIGN_OR_RETURN(const bool holds, TruthOf(*self.input_tensors[0]));
    for (size_t i = 0; i < lent.size(); ++i) lent[i] = takes[i] ? self.inputs[i]->room : nullptr;
    FL_ASSIGN_OR_RETURN(
        const SlotRefs results,
        session.Call(holds ? *then_branch : *else_branch, TensorRefs(self.input_tensors).subspan(1),
                     Rooms(lent).subspan(1)));
    return TakeBranchResults(results, lent, self);
  };
}

void PlanWhile(Session& session, const ops::While& op, const Handovers& handovers, Step& step) {
  const Function* condition = session.model.FindFunction(op.condition.name);
  const Function* body = session.model.FindFunction(op.body.name);
  PlannedResults(session, *condition, step, 0);
  const std::vector<Shape> next = PlannedResults(session, *body, step, 0);
  // One shape that changes may change any other in a later iteration.
  bool steady = true;
  for (size_t i = 0; i < next.size(); ++i) steady &= next[i] == step.inputs[i]->fact.type.shape;
  for (size_t i = 0; i < next.size(); ++i) {
    step.outputs[i]->fact.type.shape = steady ? next[i] : Shape::Unranked();
  }
  const auto state = std::make_shared<LoopState>(step, *body, handovers);
  step.run = [&session, condition, body, state](const Step& self) -> absl::Status {
    const int64_t bound = session.workspace.options.max_loop_iterations;
    state->Start(self);
    while (true) {
      FL_ASSIGN_OR_RETURN(const SlotRefs verdict, session.Call(*condition, state->tensors()));
      FL_ASSIGN_OR_RETURN(const bool goes_on, TruthOf(verdict[0]->tensor));
      if (!goes_on) return state->Finish(self);
      if (bound > 0 && ++session.loop_iterations > bound) {
        return Unsupported("the loop is still running at the limit of ",
                           Counted(bound, "iteration"));
      }
      FL_ASSIGN_OR_RETURN(const SlotRefs results,
                          session.Call(*body, state->tensors(), state->rooms()));
      FL_RETURN_IF_ERROR(state->Advance(results));
    }
  };
}

void PlanComposite(Session& session, const ops::Opaque& op, Step& step) {
  const Function* body = session.model.FindFunction(op.decomposition.name);
  const std::vector<Shape> shapes = PlannedResults(session, *body, step, 0);
  for (size_t i = 0; i < shapes.size(); ++i) step.outputs[i]->fact.type.shape = shapes[i];
  step.run = [&session, body](const Step& self) -> absl::Status {
    FL_ASSIGN_OR_RETURN(const SlotRefs results, session.Call(*body, self.input_tensors));
    std::vector<Room*> none_lent;
    return TakeBranchResults(results, none_lent, self);
  };
}

void PlanCallOnce(Session& session, const ops::CallOnce& op, Step& step) {
  const Function* initializer = session.model.FindFunction(op.initializer.name);
  step.run = [&session, initializer](const Step&) -> absl::Status {
    if (session.called_once.contains(initializer)) return absl::OkStatus();
    FL_RETURN_IF_ERROR(session.Call(*initializer, {}).status());
    session.called_once.insert(initializer);
    return absl::OkStatus();
  };
}

}  // namespace

void PlanControlFlow(Session& session, const Handovers& handovers, Step& step) {
  if (const auto* branch = step.node->As<ops::If>())
    return PlanIf(session, *branch, handovers, step);
  if (const auto* loop = step.node->As<ops::While>())
    return PlanWhile(session, *loop, handovers, step);
  if (const auto* composite = step.node->As<ops::Opaque>())
    return PlanComposite(session, *composite, step);
  PlanCallOnce(session, *step.node->As<ops::CallOnce>(), step);
}

}  // namespace flatlite
