#include "runtime/interpreter.h"

#include <algorithm>
#include <new>

#include "graph/ops/opaque.h"
#include "runtime/session.h"
#include "support/status.h"

namespace flatlite {
namespace {

absl::Status CheckInputs(const Signature& signature, const Function& function,
                         std::span<const Tensor> inputs) {
  if (inputs.size() != function.inputs().size()) {
    return WrongUsage("the signature ", Quoted(signature.name), " takes ",
                      Counted(static_cast<int64_t>(function.inputs().size()), "input"), ", not ",
                      inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Value& declared = *function.inputs()[i];
    const Tensor& given = inputs[i];
    bool fits = given.dtype() == declared.dtype() &&
                (declared.rank() < 0 || declared.rank() == given.rank());
    for (int axis = 0; fits && axis < given.rank(); ++axis) {
      fits = MayEqual(declared.dim(axis), given.dim(axis));
    }
    if (!fits || !CheckDims(given.dims()).empty()) {
      return WrongUsage("the input ", Quoted(signature.inputs[i]), " is ",
                        NumpyName(declared.dtype()), Describe(declared.shape()), ", not ",
                        NumpyName(given.dtype()), given.dims());
    }
  }
  return absl::OkStatus();
}

absl::Status OutOfMemory() { return Unsupported("there is not enough memory to run the model"); }

std::vector<Tensor> UnboundInputs(const Function& function, std::span<const Ints> input_dims) {
  const Values& declared = function.inputs();
  std::vector<Tensor> inputs;
  for (size_t i = 0; i < input_dims.size(); ++i) {
    const DType dtype = i < declared.size() ? declared[i]->dtype() : DType::kF32;
    inputs.push_back(Tensor::Unbound(dtype, input_dims[i], nullptr));
  }
  return inputs;
}

}  // namespace

absl::StatusOr<FunctionPlan*> Session::PlanFor(const Function& function, TensorRefs inputs) {
  std::unique_ptr<FunctionPlan>& plan = plans[&function];
  if (plan == nullptr || !plan->Fits(inputs)) {
    if (plan == nullptr) FL_RETURN_IF_ERROR(RequireRunnable(function, "run"));
    // The earlier plan lasts until now, so that the new one can share its packed weights.
    auto fresh = std::make_unique<FunctionPlan>(*this, function);
    FL_RETURN_IF_ERROR(fresh->Build(inputs));
    plan = std::move(fresh);
  }
  return plan.get();
}

absl::Status Session::CheckCancelled() const {
  const std::atomic<bool>* cancel = workspace.options.cancel;
  if (cancel == nullptr || !*cancel) return absl::OkStatus();
  return absl::CancelledError("the run was cancelled");
}

absl::StatusOr<SlotRefs> Session::Call(const Function& function, TensorRefs inputs, Rooms rooms) {
  FL_RETURN_IF_ERROR(CheckCancelled());
  FL_ASSIGN_OR_RETURN(FunctionPlan * plan, PlanFor(function, inputs));
  return plan->Run(inputs, rooms);
}

struct Interpreter::Parts {
  Session session;
  std::vector<const Tensor*> inputs;
  std::vector<Tensor> recycled_inputs;
  std::vector<Tensor> outputs;

  absl::StatusOr<const Function*> Begin(const Signature& signature, std::span<const Tensor> given) {
    const Function& function = session.model.FunctionOf(signature);
    FL_RETURN_IF_ERROR(CheckInputs(signature, function, given));
    session.loop_iterations = 0;
    session.planned_nodes = 0;
    inputs.clear();
    for (const Tensor& input : given) inputs.push_back(&input);
    return &function;
  }

  // A streaming caller feeds outputs back in, and those lie in the arena that the run overwrites.
  void CopyRecycledInputs() {
    recycled_inputs.resize(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      const auto is_same = [&](const Tensor& output) {
        return output.identity() == inputs[i]->identity();
      };
      if (std::none_of(outputs.begin(), outputs.end(), is_same)) continue;
      recycled_inputs[i] = inputs[i]->Clone();
      inputs[i] = &recycled_inputs[i];
    }
  }
};

Interpreter::Interpreter(const Model& model, const InterpreterOptions& options)
    : parts_(new Parts{Session(model, options)}) {}

Interpreter::~Interpreter() = default;

absl::StatusOr<std::span<const Tensor>> Interpreter::Run(const Signature& signature,
                                                         std::span<const Tensor> inputs) try {
  FL_ASSIGN_OR_RETURN(const Function* function, parts_->Begin(signature, inputs));
  parts_->CopyRecycledInputs();
  FL_ASSIGN_OR_RETURN(const SlotRefs results, parts_->session.Call(*function, parts_->inputs));
  parts_->outputs.resize(results.size());
  for (size_t i = 0; i < results.size(); ++i) parts_->outputs[i] = results[i]->tensor;
  return std::span<const Tensor>(parts_->outputs);
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

absl::StatusOr<MemoryPlan> Interpreter::Plan(const Signature& signature,
                                             std::span<const Ints> input_dims) try {
  Session& session = parts_->session;
  const std::vector<Tensor> inputs = UnboundInputs(session.model.FunctionOf(signature), input_dims);
  FL_ASSIGN_OR_RETURN(const Function* function, parts_->Begin(signature, inputs));
  session.plans.clear();  // So that only this signature's functions are counted.
  FL_ASSIGN_OR_RETURN(const FunctionPlan* plan, session.PlanFor(*function, parts_->inputs));
  MemoryPlan memory{0, session.workspace.scratch.size(), plan->blocks()};
  for (const auto& entry : session.plans) {
    if (entry.second != nullptr) memory.arena_bytes += entry.second->arena_bytes();
  }
  return memory;
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

absl::StatusOr<std::vector<Shape>> Interpreter::OutputShapes(const Signature& signature,
                                                             std::span<const Ints> input_dims) try {
  Session& session = parts_->session;
  const std::vector<Tensor> inputs = UnboundInputs(session.model.FunctionOf(signature), input_dims);
  FL_ASSIGN_OR_RETURN(const Function* function, parts_->Begin(signature, inputs));
  FL_ASSIGN_OR_RETURN(const FunctionPlan* plan, session.PlanFor(*function, parts_->inputs));
  std::vector<Shape> shapes;
  for (size_t i = 0; i < function->outputs().size(); ++i) shapes.push_back(plan->output_shape(i));
  return shapes;
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

void Interpreter::ResetState() {
  parts_->session.state.Reset();
  parts_->session.called_once.clear();
}

}  // namespace flatlite
