#include "tflite/subgraph_reader.h"

#include <algorithm>
#include <utility>

#include "graph/ops/shaping.h"
#include "graph/ops/state.h"
#include "support/limits.h"
#include "support/status.h"
#include "tflite/opaque_meanings.h"
#include "tflite/opaque_operators.h"
#include "tflite/sparsity.h"

namespace flatlite {
namespace {

// Roughly what a value or a node takes in memory.
constexpr uint64_t kObjectBytes = 64;

Ints DefaultShapeOf(const schema::Tensor& tensor) {
  const auto* shape = tensor.shape();
  if (shape == nullptr || shape->size() > limits::kRank) return {};
  return {shape->begin(), shape->end()};
}

bool AnyIndex(const flatbuffers::Vector<int32_t>* indices, const auto& holds) {
  return indices != nullptr && std::any_of(indices->begin(), indices->end(), holds);
}

// Unlike the graph, the file says how many results an operator has and of which types.
absl::Status RequireDeclared(const std::vector<DType>& inferred,
                             const std::vector<Type>& declared) {
  FL_REQUIRE(inferred.size() == declared.size(), "it has ", inferred.size(), " results, not ",
             declared.size());
  // Like LiteRT, this takes shapes from inference: files often declare stale ones.
  for (size_t i = 0; i < inferred.size(); ++i) {
    if (inferred[i] == declared[i].dtype) continue;
    return Unsupported("its result is ", NumpyName(declared[i].dtype), ", where flatlite's is ",
                       NumpyName(inferred[i]));
  }
  return absl::OkStatus();
}

absl::Status CheckAgainstFile(const Op& op, const Values& inputs,
                              const std::vector<Type>& declared) {
  std::vector<Operand> operands;
  for (const Value* input : inputs) {
    FL_REQUIRE(input != nullptr, op.name(), ": an operand is missing");
    operands.push_back(input->operand());
  }
  FL_ASSIGN_OR_RETURN(const std::vector<Fact> results, op.Infer(operands));
  std::vector<DType> inferred;
  for (const Fact& result : results) inferred.push_back(result.type.dtype);
  return RequireDeclared(inferred, declared);
}

}  // namespace

absl::Status SubgraphReader::Read(const std::vector<const Builtin*>& builtins) {
  FL_RETURN_IF_ERROR(file_.Spend(SizeOfVector(subgraph_.tensors()) * sizeof(void*)));
  values_.resize(SizeOfVector(subgraph_.tensors()));
  for (uint32_t i = 0; i < SizeOfVector(subgraph_.inputs()); ++i) {
    const int32_t index = subgraph_.inputs()->Get(i);
    FL_ASSIGN_OR_RETURN(Type type, DeclaredType(index));
    FL_RETURN_IF_ERROR(Define(index, function_.AddInput("", std::move(type))));
  }
  if (SizeOfVector(subgraph_.operators()) > limits::kNodes) {
    return Unsupported("it has more operators than the limit of ", limits::kNodes);
  }
  for (uint32_t i = 0; i < SizeOfVector(subgraph_.operators()); ++i) {
    const schema::Operator& stored = *subgraph_.operators()->Get(i);
    FL_REQUIRE(stored.opcode_index() < builtins.size(), "operator ", i, " has no code");
    const schema::OperatorCode& code = *file_.model().operator_codes()->Get(stored.opcode_index());
    if (OnlyZeroesState(stored, code)) continue;
    Origin origin{Cat("operator ", i), NameOfCode(code)};
    const absl::Status status = ReadOperator(stored, code, builtins[stored.opcode_index()], origin);
    if (!status.ok()) return InContext(status, Cat("at ", origin));
  }
  Values outputs;
  for (uint32_t i = 0; i < SizeOfVector(subgraph_.outputs()); ++i) {
    FL_ASSIGN_OR_RETURN(outputs.emplace_back(), OutputAt(subgraph_.outputs()->Get(i)));
  }
  function_.SetOutputs(std::move(outputs));
  return absl::OkStatus();
}

absl::StatusOr<Signature> SubgraphReader::ReadSignature(const schema::SignatureDef* stored) {
  Signature signature{"serving_default", function_.name()};
  if (stored != nullptr) {
    FL_ASSIGN_OR_RETURN(signature.name, file_.Text(stored->signature_key()));
  }
  Values inputs = function_.inputs();
  Values outputs = function_.outputs();
  FL_ASSIGN_OR_RETURN(signature.inputs,
                      NamePorts(stored ? stored->inputs() : nullptr, inputs, "input_"));
  FL_ASSIGN_OR_RETURN(signature.outputs,
                      NamePorts(stored ? stored->outputs() : nullptr, outputs, "output_"));
  // A lone output needs no name to tell it apart, so it goes by the one that LiteRT reports.
  if (stored == nullptr && outputs.size() == 1) signature.outputs = {outputs[0]->name()};
  function_.SetOutputs(std::move(outputs));
  return signature;
}

absl::StatusOr<StoredPorts> SubgraphReader::PortsOf(const Signature& signature) {
  StoredPorts ports;
  for (size_t i = 0; i < std::min(signature.inputs.size(), function_.inputs().size()); ++i) {
    FL_ASSIGN_OR_RETURN(ports.inputs[signature.inputs[i]], PortOf(*function_.inputs()[i]));
  }
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    FL_ASSIGN_OR_RETURN(ports.outputs[signature.outputs[i]], PortOf(*function_.outputs()[i]));
  }
  return ports;
}

absl::StatusOr<StoredPort> SubgraphReader::PortOf(const Value& value) {
  FL_RETURN_IF_ERROR(file_.Spend(kObjectBytes + value.name().size()));
  const schema::Tensor& tensor = TensorOf(value);
  const absl::StatusOr<Type> type = file_.TypeOf(tensor);
  return StoredPort{value.name(), DefaultShapeOf(tensor),
                    type.ok() ? type->shape : Shape::Unranked()};
}

absl::StatusOr<const schema::Tensor*> SubgraphReader::TensorAt(int64_t index) {
  FL_REQUIRE(index >= 0 && index < std::ssize(values_), "there is no tensor ", index);
  FL_RETURN_IF_ERROR(file_.Spend(kObjectBytes));
  return subgraph_.tensors()->Get(index);
}

absl::StatusOr<Type> SubgraphReader::DeclaredType(int64_t index) {
  FL_ASSIGN_OR_RETURN(const schema::Tensor* tensor, TensorAt(index));
  absl::StatusOr<Type> type = file_.TypeOf(*tensor);
  if (!absl::IsUnimplemented(type.status())) return type;
  // A handle is the placeholder type, so that the file can still be inspected.
  extras_.obstacle = stand_ins_[static_cast<int32_t>(index)] = MessageOf(type.status());
  const Ints dims = DefaultShapeOf(*tensor);
  return Type{DType::kHandle, CheckDims(dims).empty() ? Shape(dims) : Shape::Unranked()};
}

absl::Status SubgraphReader::Define(int64_t index, Value* value) {
  FL_REQUIRE(values_[index] == nullptr, "tensor ", index, " is written twice");
  values_[index] = value;
  tensor_indices_.resize(function_.value_id_limit());
  tensor_indices_[value->id()] = static_cast<uint32_t>(index);
  FL_ASSIGN_OR_RETURN(std::string name, file_.Text(subgraph_.tensors()->Get(index)->name()));
  function_.SetName(value, std::move(name));
  return absl::OkStatus();
}

absl::StatusOr<Value*> SubgraphReader::ValueAt(int64_t index) {
  FL_ASSIGN_OR_RETURN(const schema::Tensor* tensor, TensorAt(index));
  if (values_[index] == nullptr) {
    FL_ASSIGN_OR_RETURN(Tensor constant, file_.ConstantOf(*tensor, subgraph_));
    FL_RETURN_IF_ERROR(Define(index, function_.AddConstant(std::move(constant))));
  }
  return values_[index];
}

// What cannot be read, such as a variable tensor, comes from an opaque node.
absl::StatusOr<Value*> SubgraphReader::OutputAt(int32_t index) {
  absl::StatusOr<Value*> value = ValueAt(index);
  if (changed_.erase(index) > 0) {
    values_[index] = nullptr;
    value = Unsupported("it is a state that an LSTM has changed");
  }
  if (!absl::IsUnimplemented(value.status())) return value;
  FL_ASSIGN_OR_RETURN(Type type, DeclaredType(index));
  extras_.obstacle = MessageOf(value.status());
  const ops::Opaque source{"OUTPUT", extras_.obstacle, {std::move(type)}, -1};
  FL_ASSIGN_OR_RETURN(const Node* node, function_.AddNode(source, {}, nullptr));
  FL_RETURN_IF_ERROR(Define(index, node->output()));
  return node->output();
}

absl::StatusOr<Values> SubgraphReader::ValuesAt(const IndexVector* indices) {
  FL_RETURN_IF_ERROR(file_.Spend(SizeOfVector(indices) * sizeof(void*)));
  Values values(SizeOfVector(indices));
  for (uint32_t i = 0; i < values.size(); ++i) {
    if (indices->Get(i) == -1) continue;
    FL_ASSIGN_OR_RETURN(values[i], ValueAt(indices->Get(i)));
  }
  return values;
}

absl::Status SubgraphReader::ReadOperator(const schema::Operator& stored,
                                          const schema::OperatorCode& code, const Builtin* builtin,
                                          Origin& origin) {
  FL_RETURN_IF_ERROR(file_.Spend(kObjectBytes + origin.operation.size()));
  OptionsContext context{nullptr, &extras_.subgraphs};
  for (uint32_t i = 0; i < SizeOfVector(stored.outputs()); ++i) {
    FL_ASSIGN_OR_RETURN(Type type, DeclaredType(stored.outputs()->Get(i)));
    context.results.push_back(std::move(type));
  }
  if (!context.results.empty()) {
    FL_ASSIGN_OR_RETURN(std::string name,
                        file_.Text(subgraph_.tensors()->Get(stored.outputs()->Get(0))->name()));
    if (!name.empty()) origin.layer = std::move(name);
  }
  const OriginPtr shared = std::make_shared<const Origin>(origin);
  absl::StatusOr<Node*> node = Unsupported("");
  std::string misfit;
  if (builtin != nullptr) node = AddBuiltin(stored, *builtin, context, shared, misfit);
  if (absl::IsUnimplemented(node.status())) {
    ops::Opaque op{origin.operation, std::string(MessageOf(node.status())), context.results};
    node = AddOpaque(stored, code, std::move(op), shared);
    // An operator whose shapes do not fit may be damaged, so it must not be written out again.
    if (node.ok() && !misfit.empty()) extras_.opaque_records.back().obstacle = misfit;
  }
  FL_RETURN_IF_ERROR(node.status());
  for (Value* output : (*node)->outputs()) {
    function_.SetQuantization(output, context.results[output->index()].quantization);
    FL_RETURN_IF_ERROR(Define(stored.outputs()->Get(output->index()), output));
  }
  return absl::OkStatus();
}

// Adds nothing if it fails as unsupported. `misfit` is set if that is for its operands' shapes.
absl::StatusOr<Node*> SubgraphReader::AddBuiltin(const schema::Operator& stored,
                                                 const Builtin& builtin, OptionsContext& context,
                                                 const OriginPtr& origin, std::string& misfit) {
  if (TouchesState(stored)) return Unsupported("with a variable tensor");
  // Branches and loops only pass their tensors on.
  const auto is_changed = [&](int32_t index) { return changed_.contains(index); };
  if (builtin.op.callees().empty() || AnyIndex(stored.inputs(), is_changed))
    FL_RETURN_IF_ERROR(RequireNoStandIn(stored));
  FL_ASSIGN_OR_RETURN(Values operands, ValuesAt(stored.inputs()));
  FL_ASSIGN_OR_RETURN(Op op, ReadOptions(stored, builtin, context, operands));
  while (!operands.empty() && operands.back() == nullptr) operands.pop_back();
  if (const absl::Status fit = CheckAgainstFile(op, operands, context.results); !fit.ok()) {
    if (!absl::IsUnimplemented(fit)) misfit = MessageOf(fit);
    return Unsupported(MessageOf(fit));
  }
  FL_ASSIGN_OR_RETURN(Node * node, function_.AddNode(std::move(op), std::move(operands), origin));
  for (int i = 0; i < node->input_count(); ++i) {
    if (node->input(i)->dtype() != DType::kI4 || TakesAsInt4({node, i})) continue;
    function_.Erase(*node);
    return Unsupported("with these int4 weights");
  }
  return node;
}

absl::Status SubgraphReader::RequireNoStandIn(const schema::Operator& stored) const {
  std::string why;
  const auto is_stand_in = [&](int32_t index) {
    if (stand_ins_.contains(index)) why = stand_ins_.at(index);
    return !why.empty();
  };
  return AnyIndex(stored.inputs(), is_stand_in) || AnyIndex(stored.outputs(), is_stand_in)
             ? Unsupported(why)
             : absl::OkStatus();
}

// A variable tensor that is read before anything writes it holds what the last run left.
bool SubgraphReader::IsState(int64_t index) const {
  return index >= 0 && index < std::ssize(values_) && values_[index] == nullptr &&
         subgraph_.tensors()->Get(index)->is_variable();
}

// A float16 file dequantizes zeros into each state. LiteRT does so once, when it is zero anyway.
bool SubgraphReader::OnlyZeroesState(const schema::Operator& stored,
                                     const schema::OperatorCode& code) {
  if (CodeOf(code) != schema::BuiltinOperator::DEQUANTIZE || SizeOfVector(stored.inputs()) != 1 ||
      SizeOfVector(stored.outputs()) != 1 || !IsState(stored.outputs()->Get(0)) ||
      WritesKept(stored)) {
    return false;
  }
  const Value* source = ValueAt(stored.inputs()->Get(0)).value_or(nullptr);
  return source != nullptr && source->constant() != nullptr && source->dtype() == DType::kF16 &&
         file_.Spend(source->constant()->byte_size()).ok() &&
         std::ranges::all_of(source->constant()->bytes(),
                             [](std::byte b) { return b == std::byte{0}; });
}

// The runtime starts from a copy of such a state, so nothing may see what LiteRT leaves in it.
absl::Status SubgraphReader::TakeStartingState(const Value* value) {
  const Node* source = value->producer();
  const auto is_constant = [](const Value* input) { return input->constant() != nullptr; };
  // LiteRT runs most operators on constants only once, and the state would then last.
  const bool is_fresh = source == nullptr
                            ? value->constant() == nullptr
                            : source->As<ops::Fill>() || source->op().name() == "maximum" ||
                                  !std::ranges::all_of(source->inputs(), is_constant);
  FL_REQUIRE(is_fresh && TensorOf(*value).is_variable(),
             "its state is not in variable tensors of its own");
  const auto index = static_cast<int32_t>(tensor_indices_[value->id()]);
  FL_REQUIRE(stand_ins_.emplace(index, "it reads a state that an LSTM has changed").second,
             "its two states are one tensor");
  changed_.insert(index);
  return absl::OkStatus();
}

const schema::Tensor& SubgraphReader::TensorOf(const Value& value) const {
  return *subgraph_.tensors()->Get(tensor_indices_[value.id()]);
}

bool SubgraphReader::TouchesState(const schema::Operator& stored) const {
  return AnyIndex(stored.inputs(), [&](int32_t index) { return IsState(index); }) ||
         WritesKept(stored);
}

bool SubgraphReader::WritesKept(const schema::Operator& stored) const {
  return AnyIndex(stored.outputs(), [&](int32_t index) { return kept_.contains(index); });
}

absl::StatusOr<Node*> SubgraphReader::AddOpaque(const schema::Operator& stored,
                                                const schema::OperatorCode& code, ops::Opaque op,
                                                const OriginPtr& origin) {
  Values operands;
  FL_ASSIGN_OR_RETURN(OpaqueRecord record, ReadOpaqueRecord(file_, code, stored));
  for (uint32_t i = 0; i < SizeOfVector(stored.inputs()); ++i) {
    FL_ASSIGN_OR_RETURN(const int64_t operand,
                        ReadOpaqueOperand(stored.inputs()->Get(i), record, operands));
    record.operands.push_back(operand);
  }
  for (uint32_t i = 0; i < SizeOfVector(stored.intermediates()); ++i) {
    FL_ASSIGN_OR_RETURN(const int64_t kept, Keep(stored.intermediates()->Get(i), record));
    record.intermediates.push_back(kept);
  }
  if (WritesKept(stored)) {
    record.obstacle = "it writes another operator's variable or intermediate tensor";
  } else if (const absl::Status known = FindMeaning(stored, code, record, operands, op);
             !known.ok()) {
    op.reason = MessageOf(known);
  }
  for (uint32_t i = 0, operand = 0; i < record.operands.size(); ++i) {
    if (record.operands[i] != OpaqueRecord::kNextInput) continue;
    if (op.meaning && StartsState(*op.meaning, static_cast<int>(operand++))) continue;
    NoteLostState(*subgraph_.tensors()->Get(stored.inputs()->Get(i)), record);
  }
  for (uint32_t i = 0; i < op.results.size(); ++i) {
    const schema::Tensor& tensor = *subgraph_.tensors()->Get(stored.outputs()->Get(i));
    NoteLostScale(tensor, op.results[i], record);
    if (!op.meaning && !op.is_composite()) NoteLostSize(tensor, op.results[i], record);
    if (!WritesKept(stored)) NoteLostState(tensor, record);
  }
  if (CompositeOptionsOf(code, stored) != nullptr && !op.is_composite()) {
    record.obstacle = op.reason;
  }
  const Builtin* builtin = BuiltinFor(CodeOf(code));
  if (builtin != nullptr && !builtin->op.callees().empty()) {
    record.obstacle = "it names subgraphs, whose numbers would change";
  }
  op.record = static_cast<int>(extras_.opaque_records.size());
  extras_.opaque_records.push_back(std::move(record));
  return function_.AddNode(std::move(op), std::move(operands), origin);
}

// Leaves `op` without a meaning if it is unknown, or fails for a form of it that is.
absl::Status SubgraphReader::FindMeaning(const schema::Operator& stored,
                                         const schema::OperatorCode& code,
                                         const OpaqueRecord& record, const Values& operands,
                                         ops::Opaque& op) {
  FL_RETURN_IF_ERROR(RequireNoStandIn(stored));
  const bool is_plain = std::ranges::all_of(record.operands, [](int64_t id) { return id < 0; });
  if (const auto* composite = CompositeOptionsOf(code, stored)) {
    const size_t index = composite->decomposition_subgraph_index();
    FL_REQUIRE(index < extras_.subgraphs.size(), "its decomposition is missing");
    FL_REQUIRE(is_plain, "with a variable tensor");
    op.decomposition = {extras_.subgraphs[index]};
    return absl::OkStatus();
  }
  FL_ASSIGN_OR_RETURN(std::optional<Op> meaning,
                      ReadMeaning(file_.model(), stored, record, extras_.kept_tensors, op.results));
  const auto is_sparse = [&](const Value* value) {
    return value->constant() && extras_.sparse_constants.contains(value->constant()->identity());
  };
  if (CodeOf(code) == schema::BuiltinOperator::FULLY_CONNECTED && is_plain && operands.size() > 1 &&
      is_sparse(operands[1])) {
    OptionsContext context{nullptr, &extras_.subgraphs, op.results};
    Values same = operands;
    FL_ASSIGN_OR_RETURN(meaning, ReadOptions(stored, *BuiltinFor(CodeOf(code)), context, same));
  } else if (meaning && CodeOf(code) != schema::BuiltinOperator::DENSIFY) {
    FL_REQUIRE(std::ranges::none_of(operands, is_sparse), "a constant is stored sparsely");
  }
  if (!meaning) return absl::OkStatus();
  FL_REQUIRE(std::ranges::count(operands, DType::kI4, &Value::dtype) == 0, "with int4 weights");
  FL_RETURN_IF_ERROR(CheckAgainstFile(*meaning, operands, op.results));
  for (int i = 0; i < std::ssize(operands); ++i) {
    if (StartsState(*meaning, i)) FL_RETURN_IF_ERROR(TakeStartingState(operands[i]));
  }
  op.meaning = std::move(meaning);
  op.reason.clear();
  return absl::OkStatus();
}

// Gives its entry of OpaqueRecord::operands.
absl::StatusOr<int64_t> SubgraphReader::ReadOpaqueOperand(int32_t index, OpaqueRecord& record,
                                                          Values& operands) {
  FL_RETURN_IF_ERROR(file_.Spend(sizeof(int64_t)));
  if (index == -1) return OpaqueRecord::kLeftOut;
  if (IsState(index)) return Keep(index, record);
  FL_ASSIGN_OR_RETURN(const schema::Tensor* tensor, TensorAt(index));
  const absl::StatusOr<Value*> value =
      tensor->sparsity() != nullptr ? SparseValueAt(index, *tensor) : ValueAt(index);
  if (absl::IsUnimplemented(value.status())) {
    // As plain bytes, so that a summary counts them.
    FL_ASSIGN_OR_RETURN(Tensor bytes, file_.StoredBytesOf(*tensor));
    operands.push_back(function_.AddConstant(std::move(bytes)));
    record.obstacle = stand_ins_[index] = MessageOf(value.status());
    return OpaqueRecord::kNextInput;
  }
  FL_RETURN_IF_ERROR(value.status());
  operands.push_back(*value);
  NoteLostScale(*tensor, (*value)->type(), record);
  return OpaqueRecord::kNextInput;
}

// Kept apart from values_, so that only opaque operators read it, and it is written sparse again.
absl::StatusOr<Value*> SubgraphReader::SparseValueAt(int32_t index, const schema::Tensor& tensor) {
  if (values_[index] != nullptr) return values_[index];
  Value*& value = sparse_values_[index];
  if (value != nullptr) return value;
  FL_ASSIGN_OR_RETURN(SparseConstant constant, ReadSparseConstant(file_, tensor));
  FL_ASSIGN_OR_RETURN(std::string name, file_.Text(tensor.name()));
  value = function_.AddConstant(constant.dense);
  function_.SetName(value, std::move(name));
  extras_.sparse_constants.emplace(value->constant()->identity(), std::move(constant));
  return value;
}

// Gives the tensor's index among those that are kept.
absl::StatusOr<int64_t> SubgraphReader::Keep(int32_t index, OpaqueRecord& record) {
  if (index == -1) return OpaqueRecord::kLeftOut;
  FL_ASSIGN_OR_RETURN(const schema::Tensor* tensor, TensorAt(index));
  const auto [entry, is_new] = kept_.try_emplace(index, std::ssize(extras_.kept_tensors));
  if (is_new) {
    FL_ASSIGN_OR_RETURN(std::string name, file_.Text(tensor->name()));
    FL_ASSIGN_OR_RETURN(Type type, DeclaredType(index));
    Ints shape = DefaultShapeOf(*tensor);
    FL_REQUIRE(CheckDims(shape).empty(), CheckDims(shape));
    FL_REQUIRE(MayEqual(type.shape, Shape(shape)), "a tensor has two shapes that differ");
    extras_.kept_tensors.push_back(
        {std::move(name), std::move(type), std::move(shape), tensor->is_variable()});
  }
  const Type& type = extras_.kept_tensors[entry->second].type;
  NoteLostScale(*tensor, type, record);
  FL_ASSIGN_OR_RETURN(const auto bytes, file_.BufferBytes(tensor->buffer()));
  if (!bytes.empty() || values_[index] != nullptr) {
    record.obstacle = "a variable or intermediate tensor of it is given a value";
  }
  return entry->second;
}

absl::StatusOr<Op> SubgraphReader::ReadOptions(const schema::Operator& stored,
                                               const Builtin& builtin, OptionsContext& context,
                                               Values& operands) {
  Op op = builtin.op;
  if (builtin.link == nullptr) return op;
  for (const Value* operand : operands) {
    if (operand != nullptr) context.operands.push_back(operand->type());
  }
  schema::BuiltinOptionsUnion options;
  if (stored.builtin_options() != nullptr) {
    options.type = stored.builtin_options_type();
    options.value =
        schema::BuiltinOptionsUnion::UnPack(stored.builtin_options(), options.type, nullptr);
  }
  builtin.link(op, options, context);
  FL_RETURN_IF_ERROR(context.status);
  // Many operators may share one table, so each copy from it counts against the memory limit.
  if (const auto* variable = op.As<ops::VarHandle>()) {
    FL_RETURN_IF_ERROR(file_.Spend(variable->name.size()));
  }
  if (const auto* reshape = options.AsReshapeOptions()) {
    FL_RETURN_IF_ERROR(file_.Spend(reshape->new_shape.size() * sizeof(int32_t)));
  }
  if (!context.added_operands.empty()) operands.resize(1);
  for (Tensor& added : context.added_operands)
    operands.push_back(function_.AddConstant(std::move(added)));
  return op;
}

// Gives a name for each of `values`, to which it adds those that only the ports list.
absl::StatusOr<std::vector<std::string>> SubgraphReader::NamePorts(const PortVector* ports,
                                                                   Values& values,
                                                                   std::string_view prefix) {
  FL_RETURN_IF_ERROR(file_.Spend(values.size() * kObjectBytes));
  std::multimap<const Value*, size_t> unnamed;
  for (size_t i = 0; i < values.size(); ++i) unnamed.emplace(values[i], i);
  std::vector<std::string> names(values.size());
  for (uint32_t i = 0; i < SizeOfVector(ports); ++i) {
    FL_ASSIGN_OR_RETURN(Value * value, ValueAt(ports->Get(i)->tensor_index()));
    FL_ASSIGN_OR_RETURN(std::string name, file_.Text(ports->Get(i)->name()));
    const auto place = unnamed.lower_bound(value);
    if (place != unnamed.end() && place->first == value) {
      names[place->second] = std::move(name);
      unnamed.erase(place);
    } else {
      values.push_back(value);
      names.push_back(std::move(name));
    }
  }
  std::set<std::string> taken(names.begin(), names.end());
  taken.insert("");
  for (size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty()) continue;
    names[i] = taken.insert(values[i]->name()).second ? values[i]->name() : Cat(prefix, i);
  }
  return names;
}

}  // namespace flatlite
