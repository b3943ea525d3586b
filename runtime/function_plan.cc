#include <algorithm>
#include <utility>

#include "graph/memory/lifetimes.h"
#include "graph/ops/carried.h"
#include "graph/ops/opaque.h"
#include "graph/ops/shaping.h"
#include "runtime/gate_fusion.h"
#include "runtime/session.h"
#include "support/status.h"

namespace flatlite {
namespace {

bool AllStatic(const std::vector<Slot*>& slots) {
  return std::all_of(slots.begin(), slots.end(),
                     [](const Slot* slot) { return slot->fact.type.shape.is_static(); });
}

bool HoldsStrings(const std::vector<Slot*>& slots) {
  return std::any_of(slots.begin(), slots.end(),
                     [](const Slot* slot) { return slot->fact.type.dtype == DType::kString; });
}

// Results computed while planning stay in memory, and a model may be planned only to report its
// arena. So a fill or a broadcast from a few bytes to gigabytes is left for the run.
bool IsComputedWhilePlanning(const Step& step) {
  if (MeaningOf(*step.node).traits().effect != Effect::kNone) return false;
  int64_t most_elements = 1 << 16;
  for (const Slot* input : step.inputs) {
    if (input->place != Slot::kConstant) return false;
    most_elements = std::max(most_elements, input->tensor.size());
  }
  return std::all_of(step.outputs.begin(), step.outputs.end(),
                     [&](const Slot* output) { return output->tensor.size() <= most_elements; });
}

void PlaceResult(Slot& slot) {
  const Type& type = slot.fact.type;
  const std::optional<Ints> dims = type.shape.numbers();
  slot.place = dims && type.dtype != DType::kString ? Slot::kArena : Slot::kHeap;
  if (dims) slot.tensor = Tensor::Unbound(type.dtype, *dims, type.quantization);
}

// As for the shape of a tensor, once the inputs' shapes are numbers.
bool TakeInferredElements(Slot& slot) {
  const std::optional<Ints> numbers =
      slot.fact.elements ? AsNumbers(*slot.fact.elements) : std::nullopt;
  if (!numbers) return false;
  slot.tensor = Tensor::OfInts(slot.tensor.dtype(), slot.tensor.dims(), *numbers);
  slot.place = Slot::kConstant;
  return true;
}

absl::Status AtNode(const Node& node, const absl::Status& status) {
  return status.ok() ? status : InContext(status, Cat("at ", *node.origin()));
}

}  // namespace

Slot& FunctionPlan::SlotOf(const Value* value) {
  Slot& slot = slots_[value->id()];
  if (slot.place == Slot::kUnused && value->constant() != nullptr) {
    slot = {Slot::kConstant, {value->type()}, *value->constant()};
  }
  return slot;
}

// Such a step needs no kernel: its result shares the block of its input.
bool FunctionPlan::IsAlias(const Step& step) const {
  const Op& op = step.node->op();
  return (op.Is<ops::Reshape>() || op.Is<ops::Squeeze>() || op.Is<ops::ExpandDims>()) &&
         step.inputs[0]->place == Slot::kArena && step.outputs[0]->place == Slot::kArena &&
         !handovers_.MayHaveRoom(*step.node->input(0));
}

absl::Status FunctionPlan::Build(TensorRefs inputs) {
  const std::vector<Signature>& signatures = session_.model.signatures();
  const bool is_signature =
      std::any_of(signatures.begin(), signatures.end(),
                  [&](const Signature& each) { return each.function == function_.name(); });
  if (!is_signature) handovers_ = Handovers(function_);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Value* input = function_.inputs()[i];
    const Tensor tensor = Tensor::Unbound(input->dtype(), inputs[i]->dims(), input->quantization());
    SlotOf(input) = {Slot::kInput, {tensor.type()}, tensor};
  }
  steps_.reserve(function_.nodes().size());
  for (const Node& node : function_.nodes()) {
    ++session_.planned_nodes;
    FL_RETURN_IF_ERROR(AtNode(node, PlanNode(steps_.emplace_back(Step{&node}))));
  }
  const Values& outputs = function_.outputs();
  for (size_t i = 0; i < outputs.size(); ++i) {
    Slot* slot = &SlotOf(outputs[i]);
    // A streaming caller feeds each result back in at its position, so another input needs a copy.
    if (is_signature && slot->place == Slot::kInput &&
        (i >= inputs.size() || function_.inputs()[i] != outputs[i])) {
      slot = &(moved_inputs_[i] = {Slot::kHeap, slot->fact});
    }
    outputs_.push_back(slot);
  }
  FuseGates(steps_, session_.workspace);
  return LayOutArena();
}

absl::Status FunctionPlan::PlanNode(Step& step) {
  const Node& node = *step.node;
  std::vector<Operand> operands;
  for (const Value* input : node.inputs()) {
    Slot& slot = SlotOf(input);
    step.inputs.push_back(&slot);
    step.input_tensors.push_back(&slot.tensor);
    operands.push_back({&slot.fact.type, slot.place == Slot::kConstant ? &slot.tensor : nullptr,
                        slot.fact.elements ? &*slot.fact.elements : nullptr});
  }
  FL_ASSIGN_OR_RETURN(std::vector<Fact> results, node.op().Infer(operands));
  for (const Value* output : node.outputs()) {
    Slot* slot = step.outputs.emplace_back(&SlotOf(output));
    slot->fact = std::move(results[output->index()]);
    slot->fact.type.quantization = output->quantization();
  }
  const bool is_control_flow = !node.op().callees().empty();
  if (is_control_flow) PlanControlFlow(session_, handovers_, step);
  for (Slot* output : step.outputs) PlaceResult(*output);
  if (is_control_flow) return absl::OkStatus();
  if (!StateStore::Runs(node.op())) {
    FL_RETURN_IF_ERROR(PlanKernel(step));
    if (step.run && node.input_count() > 0 && handovers_.Takes(node, *node.input(0))) {
      PreferInPlace(step, session_.workspace.options.max_tensor_bytes);
    }
    return absl::OkStatus();
  }
  step.run = [&state = session_.state](const Step& self) {
    return state.Run(self.node->op(), self.input_tensors, self.outputs);
  };
  return absl::OkStatus();
}

absl::Status FunctionPlan::PlanKernel(Step& step) {
  if (step.outputs.size() == 1 && TakeInferredElements(*step.outputs[0])) return absl::OkStatus();
  if (IsAlias(step)) return absl::OkStatus();
  Workspace& workspace = session_.workspace;
  const Op& op = MeaningOf(*step.node);
  // A kernel finds its variable tensors behind its results, and changes them in place.
  std::vector<Slot*> written = step.outputs;
  const ops::VariableTensors* states = ops::VariableTensorsOf(op);
  for (size_t i = 0; states != nullptr && i < states->ids.size(); ++i) {
    FL_ASSIGN_OR_RETURN(written.emplace_back(),
                        session_.state.VariableTensor(states->ids[i], states->types[i],
                                                      workspace.options.max_tensor_bytes));
  }
  NodeKernel kernel(op, step.inputs, std::move(written));

  // Computing them now lets weights that are stored as float16 or integers be packed like any
  // others.
  if (IsComputedWhilePlanning(step)) {
    for (Slot* output : step.outputs) output->place = Slot::kHeap;
    FL_RETURN_IF_ERROR(kernel.InferAndRun(workspace));
    for (Slot* output : step.outputs) {
      output->place = Slot::kConstant;
      output->fact.type.shape = Shape(output->tensor.dims());
    }
    return absl::OkStatus();
  }

  // Strings lie outside the arena, where nothing holds them to their planned shape.
  if (!AllStatic(step.inputs) || !AllStatic(step.outputs) || HoldsStrings(step.inputs) ||
      HoldsStrings(step.outputs)) {
    step.run = [&workspace, kernel = std::move(kernel)](const Step&) mutable {
      return kernel.InferAndRun(workspace);
    };
    return absl::OkStatus();
  }
  for (const Slot* output : step.outputs) {
    FL_RETURN_IF_ERROR(
        CheckAllocation(output->tensor.byte_size(), workspace.options.max_tensor_bytes));
  }
  FL_RETURN_IF_ERROR(kernel.Prepare(workspace));
  step.run = [&workspace, kernel = std::move(kernel)](const Step&) {
    return kernel.Run(workspace);
  };
  return absl::OkStatus();
}

absl::Status FunctionPlan::LayOutArena() {
  int step = -1;
  const auto bytes_of = [&](const Value& value) {
    const Slot& slot = slots_[value.id()];
    return slot.place == Slot::kArena ? std::optional(slot.tensor.byte_size()) : std::nullopt;
  };
  const auto is_alias = [&](const Node& /*node*/) { return IsAlias(steps_[step]); };
  const std::vector<int> block_of = WalkLifetimes(function_, {bytes_of, is_alias}, step, blocks_);
  const size_t size = PlanArena(blocks_, kArenaAlignment);
  FL_RETURN_IF_ERROR(CheckAllocation(size, session_.workspace.options.max_tensor_bytes));
  arena_.Reserve(size);
  for (size_t id = 0; id < slots_.size(); ++id) {
    if (block_of[id] >= 0) slots_[id].tensor.Bind(arena_.data() + blocks_[block_of[id]].offset);
  }
  return absl::OkStatus();
}

bool FunctionPlan::Fits(TensorRefs inputs) const {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (slots_[function_.inputs()[i]->id()].tensor.dims() != inputs[i]->dims()) return false;
  }
  return true;
}

const Shape& FunctionPlan::output_shape(size_t index) const {
  return slots_[function_.outputs()[index]->id()].fact.type.shape;
}

absl::Status FunctionPlan::RunStep(const Step& step) const {
  FL_RETURN_IF_ERROR(session_.CheckCancelled());
  RunObserver* observer = session_.workspace.options.observer;
  if (observer != nullptr) observer->BeforeNode(*step.node);
  if (step.run) FL_RETURN_IF_ERROR(step.run(step));
  if (observer != nullptr) {
    for (Slot* input : step.inputs) {
      if (input->room != nullptr) input->tensor.Bind(input->room->data());  // It may have moved.
    }
    observer->AfterNode(*step.node, step.input_tensors);
    for (const Value* output : step.node->outputs()) {
      observer->OnValue(function_, *output, slots_[output->id()].tensor);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<SlotRefs> FunctionPlan::Run(TensorRefs inputs, Rooms rooms) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Value* input = function_.inputs()[i];
    slots_[input->id()].room = rooms.empty() ? nullptr : rooms[i];
    Tensor& tensor = slots_[input->id()].tensor;
    if (input->dtype() == DType::kString) {
      tensor = *inputs[i];
    } else {
      tensor.Bind(inputs[i]->raw());
    }
    if (RunObserver* observer = session_.workspace.options.observer) {
      observer->OnValue(function_, *input, tensor);
    }
  }
  for (const Step& step : steps_) FL_RETURN_IF_ERROR(AtNode(*step.node, RunStep(step)));
  for (auto& [index, slot] : moved_inputs_) {
    FL_RETURN_IF_ERROR(slot.CopyFrom(slots_[function_.outputs()[index]->id()].tensor));
  }
  return SlotRefs(outputs_);
}

}  // namespace flatlite
