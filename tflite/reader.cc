#include "tflite/reader.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "graph/ops/control.h"
#include "graph/ops/opaque.h"
#include "graph/ops/state.h"
#include "graph/verifier.h"
#include "support/limits.h"
#include "support/mapped_file.h"
#include "support/status.h"
#include "tflite/builtins.h"
#include "tflite/file_extras.h"
#include "tflite/file_view.h"
#include "tflite/metadata_names.h"
#include "tflite/opaque_operators.h"

namespace flatlite {
namespace {

using IndexVector = flatbuffers::Vector<int32_t>;
using PortVector = flatbuffers::Vector<flatbuffers::Offset<schema::TensorMap>>;

// Roughly what a value or a node takes in memory.
constexpr uint64_t kObjectBytes = 64;

class SubgraphReader {
 public:
  SubgraphReader(FileView& file, const schema::SubGraph& subgraph, Function& function,
                 FileExtras& extras)
      : file_(file), subgraph_(subgraph), function_(function), extras_(extras) {}

  // `builtins` has one for each operator code: null where flatlite does not know it.
  absl::Status Read(const std::vector<const Builtin*>& builtins) {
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
      const schema::OperatorCode& code =
          *file_.model().operator_codes()->Get(stored.opcode_index());
      Origin origin{Cat("operator ", i), NameOfCode(code)};
      const absl::Status status =
          ReadOperator(stored, code, builtins[stored.opcode_index()], origin);
      if (!status.ok()) return InContext(status, Cat("at ", origin));
    }
    FL_ASSIGN_OR_RETURN(Values outputs, ValuesAt(subgraph_.outputs()));
    FL_REQUIRE(std::count(outputs.begin(), outputs.end(), nullptr) == 0, "an output is missing");
    function_.SetOutputs(std::move(outputs));
    return absl::OkStatus();
  }

  // `stored` is null for a file without signatures.
  absl::StatusOr<Signature> ReadSignature(const schema::SignatureDef* stored) {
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
    function_.SetOutputs(std::move(outputs));
    return signature;
  }

  absl::StatusOr<StoredPorts> PortsOf(const Signature& signature) {
    StoredPorts ports;
    for (size_t i = 0; i < std::min(signature.inputs.size(), function_.inputs().size()); ++i) {
      FL_ASSIGN_OR_RETURN(ports.inputs[signature.inputs[i]], PortOf(*function_.inputs()[i]));
    }
    for (size_t i = 0; i < signature.outputs.size(); ++i) {
      FL_ASSIGN_OR_RETURN(ports.outputs[signature.outputs[i]], PortOf(*function_.outputs()[i]));
    }
    return ports;
  }

 private:
  absl::StatusOr<StoredPort> PortOf(const Value& value) {
    FL_RETURN_IF_ERROR(file_.Spend(kObjectBytes + value.name().size()));
    const IndexVector* shape = subgraph_.tensors()->Get(tensor_indices_[value.id()])->shape();
    if (shape == nullptr || shape->size() > limits::kRank) return StoredPort{value.name()};
    return StoredPort{value.name(), Ints(shape->begin(), shape->end())};
  }

  absl::StatusOr<const schema::Tensor*> TensorAt(int64_t index) {
    FL_REQUIRE(index >= 0 && index < std::ssize(values_), "there is no tensor ", index);
    FL_RETURN_IF_ERROR(file_.Spend(kObjectBytes));
    return subgraph_.tensors()->Get(index);
  }

  absl::StatusOr<Type> DeclaredType(int64_t index) {
    FL_ASSIGN_OR_RETURN(const schema::Tensor* tensor, TensorAt(index));
    return file_.TypeOf(*tensor);
  }

  absl::Status Define(int64_t index, Value* value) {
    FL_REQUIRE(values_[index] == nullptr, "tensor ", index, " is written twice");
    values_[index] = value;
    tensor_indices_.resize(function_.value_id_limit());
    tensor_indices_[value->id()] = static_cast<uint32_t>(index);
    FL_ASSIGN_OR_RETURN(std::string name, file_.Text(subgraph_.tensors()->Get(index)->name()));
    function_.SetName(value, std::move(name));
    return absl::OkStatus();
  }

  absl::StatusOr<Value*> ValueAt(int64_t index) {
    FL_ASSIGN_OR_RETURN(const schema::Tensor* tensor, TensorAt(index));
    if (values_[index] == nullptr) {
      FL_ASSIGN_OR_RETURN(Tensor constant, file_.ConstantOf(*tensor, subgraph_));
      FL_RETURN_IF_ERROR(Define(index, function_.AddConstant(std::move(constant))));
    }
    return values_[index];
  }

  absl::StatusOr<Values> ValuesAt(const IndexVector* indices) {
    FL_RETURN_IF_ERROR(file_.Spend(SizeOfVector(indices) * sizeof(void*)));
    Values values(SizeOfVector(indices));
    for (uint32_t i = 0; i < values.size(); ++i) {
      if (indices->Get(i) == -1) continue;
      FL_ASSIGN_OR_RETURN(values[i], ValueAt(indices->Get(i)));
    }
    return values;
  }

  absl::Status ReadOperator(const schema::Operator& stored, const schema::OperatorCode& code,
                            const Builtin* builtin, Origin& origin) {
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
    if (builtin != nullptr) node = AddBuiltin(stored, *builtin, context, shared);
    if (absl::IsUnimplemented(node.status())) {
      ops::Opaque op{origin.operation, std::string(MessageOf(node.status())), context.results};
      node = AddOpaque(stored, code, std::move(op), shared);
    }
    FL_RETURN_IF_ERROR(node.status());
    for (Value* output : (*node)->outputs()) {
      function_.SetQuantization(output, context.results[output->index()].quantization);
      FL_RETURN_IF_ERROR(Define(stored.outputs()->Get(output->index()), output));
    }
    return absl::OkStatus();
  }

  // Adds nothing if it fails as unsupported.
  absl::StatusOr<Node*> AddBuiltin(const schema::Operator& stored, const Builtin& builtin,
                                   OptionsContext& context, const OriginPtr& origin) {
    if (TouchesState(stored)) return Unsupported("with a variable tensor");
    FL_ASSIGN_OR_RETURN(Values operands, ValuesAt(stored.inputs()));
    FL_ASSIGN_OR_RETURN(Op op, ReadOptions(stored, builtin, context, operands));
    FL_ASSIGN_OR_RETURN(Node * node, function_.AddNode(std::move(op), std::move(operands), origin));
    FL_REQUIRE(node->outputs().size() == context.results.size(), "it has ", node->outputs().size(),
               " results, not ", context.results.size());
    for (int i = 0; i < node->input_count(); ++i) {
      if (node->input(i)->dtype() != DType::kI4 || TakesAsInt4({node, i})) continue;
      function_.Erase(*node);
      return Unsupported("with these int4 weights");
    }
    // Like LiteRT, this takes shapes from inference: files often declare stale ones.
    for (const Value* output : node->outputs()) {
      const DType declared = context.results[output->index()].dtype;
      if (declared == output->dtype()) continue;
      const absl::Status refusal =
          Unsupported("its result is ", NumpyName(declared), ", where flatlite's is ",
                      NumpyName(output->dtype()));
      function_.Erase(*node);
      return refusal;
    }
    return node;
  }

  // A variable tensor that is read before anything writes it holds what the last run left.
  bool IsState(int64_t index) const {
    return index >= 0 && index < std::ssize(values_) && values_[index] == nullptr &&
           subgraph_.tensors()->Get(index)->is_variable();
  }

  bool TouchesState(const schema::Operator& stored) const {
    const auto any_of = [](const IndexVector* indices, const auto& holds) {
      return indices != nullptr && std::any_of(indices->begin(), indices->end(), holds);
    };
    return any_of(stored.inputs(), [&](int32_t index) { return IsState(index); }) ||
           any_of(stored.outputs(), [&](int32_t index) { return kept_.contains(index); });
  }

  absl::StatusOr<Node*> AddOpaque(const schema::Operator& stored, const schema::OperatorCode& code,
                                  ops::Opaque op, const OriginPtr& origin) {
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
    for (uint32_t i = 0; i < op.results.size(); ++i) {
      const schema::Tensor& tensor = *subgraph_.tensors()->Get(stored.outputs()->Get(i));
      NoteLostScale(tensor, op.results[i], record);
      NoteLostSize(tensor, op.results[i], record);
      NoteLostState(tensor, record);
      if (kept_.contains(stored.outputs()->Get(i)))
        record.obstacle = "it writes another operator's variable or intermediate tensor";
    }
    const Builtin* builtin = BuiltinFor(CodeOf(code));
    if (builtin != nullptr && !builtin->op.callees().empty()) {
      record.obstacle = "it names subgraphs, whose numbers would change";
    }
    op.record = static_cast<int>(extras_.opaque_records.size());
    extras_.opaque_records.push_back(std::move(record));
    return function_.AddNode(std::move(op), std::move(operands), origin);
  }

  // Gives its entry of OpaqueRecord::operands.
  absl::StatusOr<int64_t> ReadOpaqueOperand(int32_t index, OpaqueRecord& record, Values& operands) {
    FL_RETURN_IF_ERROR(file_.Spend(sizeof(int64_t)));
    if (index == -1) return OpaqueRecord::kLeftOut;
    if (IsState(index)) return Keep(index, record);
    FL_ASSIGN_OR_RETURN(const schema::Tensor* tensor, TensorAt(index));
    if (tensor->sparsity() != nullptr) {
      // As plain bytes, so that a summary counts them.
      FL_ASSIGN_OR_RETURN(const auto bytes, file_.BufferBytes(tensor->buffer()));
      operands.push_back(function_.AddConstant(
          Tensor::View(DType::kU8, {std::ssize(bytes)}, bytes, extras_.owner)));
      record.obstacle = "a constant of it is stored sparsely";
    } else {
      FL_ASSIGN_OR_RETURN(operands.emplace_back(), ValueAt(index));
      NoteLostScale(*tensor, operands.back()->type(), record);
      NoteLostState(*tensor, record);
    }
    return OpaqueRecord::kNextInput;
  }

  // Gives the tensor's index among those that are kept.
  absl::StatusOr<int64_t> Keep(int32_t index, OpaqueRecord& record) {
    if (index == -1) return OpaqueRecord::kLeftOut;
    FL_ASSIGN_OR_RETURN(const schema::Tensor* tensor, TensorAt(index));
    const auto [entry, is_new] = kept_.try_emplace(index, std::ssize(extras_.kept_tensors));
    if (is_new) {
      FL_ASSIGN_OR_RETURN(std::string name, file_.Text(tensor->name()));
      FL_ASSIGN_OR_RETURN(Type type, file_.TypeOf(*tensor));
      extras_.kept_tensors.push_back({std::move(name), std::move(type), tensor->is_variable()});
    }
    const Type& type = extras_.kept_tensors[entry->second].type;
    NoteLostScale(*tensor, type, record);
    NoteLostSize(*tensor, type, record);
    FL_ASSIGN_OR_RETURN(const auto bytes, file_.BufferBytes(tensor->buffer()));
    if (!bytes.empty() || values_[index] != nullptr) {
      record.obstacle = "a variable or intermediate tensor of it is given a value";
    }
    return entry->second;
  }

  absl::StatusOr<Op> ReadOptions(const schema::Operator& stored, const Builtin& builtin,
                                 OptionsContext& context, Values& operands) {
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
    // Any number of operators may share one table, so what is copied from it counts.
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
  absl::StatusOr<std::vector<std::string>> NamePorts(const PortVector* ports, Values& values,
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

  FileView& file_;
  const schema::SubGraph& subgraph_;
  Function& function_;
  FileExtras& extras_;
  std::map<int32_t, int64_t> kept_;       // From tensor indices to FileExtras::kept_tensors.
  Values values_;                         // By tensor index.
  std::vector<uint32_t> tensor_indices_;  // By value id.
};

// A file does not say which branches and loops touch state.
void MarkEffects(Model& model) {
  std::set<std::string> stateful;
  for (Function* function : model.CalleesFirst()) {
    for (Node* node = function->first_node(); node != nullptr; node = node->next()) {
      const std::vector<std::string> callees = node->op().callees();
      const bool has_effects = std::any_of(callees.begin(), callees.end(), [&](const auto& name) {
        return stateful.contains(name);
      });
      const auto mark = [&](auto call) {
        call.has_effects = has_effects;
        function->SetOp(*node, std::move(call));
      };
      if (const auto* branch = node->As<ops::If>()) mark(*branch);
      if (const auto* loop = node->As<ops::While>()) mark(*loop);
      if (node->op().traits().effect != Effect::kNone) stateful.insert(function->name());
    }
  }
}

// Zero unless the text starts as "2.17".
Release ParseRelease(std::string_view text) {
  uint8_t major = 0;
  uint8_t minor = 0;
  const char* end = text.data() + text.size();
  const char* dot = std::from_chars(text.data(), end, major).ptr;
  if (dot == end || *dot != '.' || std::from_chars(dot + 1, end, minor).ec != std::errc()) return 0;
  return minor < 100 ? 100 * major + minor : 0;
}

absl::Status ReadMetadata(FileView& file, Model& model, FileExtras& extras) {
  for (uint32_t i = 0; i < SizeOfVector(file.model().metadata()); ++i) {
    const schema::Metadata& stored = *file.model().metadata()->Get(i);
    FL_ASSIGN_OR_RETURN(const std::string name, file.Text(stored.name()));
    FL_ASSIGN_OR_RETURN(const auto bytes, file.BufferBytes(stored.buffer()));
    FL_RETURN_IF_ERROR(file.Spend(bytes.size()));
    const std::string_view content(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    if (name == kMinRuntimeVersionKey) extras.min_release = ParseRelease(content);
    if (std::count(kFileMetadataKeys.begin(), kFileMetadataKeys.end(), name) > 0) continue;
    model.metadata()[name] = content;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Model> ReadTflite(std::span<const std::byte> bytes,
                                 std::shared_ptr<const void> owner) {
  FL_ASSIGN_OR_RETURN(FileView file, FileView::Open(bytes, owner));
  const schema::Model& stored = file.model();
  FL_REQUIRE(SizeOfVector(stored.subgraphs()) > 0, "it has no subgraph");
  std::vector<const Builtin*> builtins;
  for (uint32_t i = 0; i < SizeOfVector(stored.operator_codes()); ++i) {
    builtins.push_back(BuiltinFor(CodeOf(*stored.operator_codes()->Get(i))));
  }

  Model model;
  FileExtras extras{.bytes = bytes, .owner = std::move(owner)};
  std::vector<SubgraphReader> readers;
  for (const schema::SubGraph* subgraph : *stored.subgraphs()) {
    FL_RETURN_IF_ERROR(file.Spend(sizeof(Function)));
    FL_ASSIGN_OR_RETURN(const std::string name, file.Text(subgraph->name()));
    Function& function = model.AddFunction(name.empty() ? "subgraph" : Printable(name));
    extras.subgraphs.push_back(function.name());
    readers.emplace_back(file, *subgraph, function, extras);
  }
  for (SubgraphReader& reader : readers) FL_RETURN_IF_ERROR(reader.Read(builtins));

  FL_ASSIGN_OR_RETURN(extras.description, file.Text(stored.description()));
  const uint32_t signature_count = SizeOfVector(stored.signature_defs());
  for (uint32_t i = 0; i < std::max(signature_count, 1U); ++i) {
    const schema::SignatureDef* def =
        signature_count > 0 ? stored.signature_defs()->Get(i) : nullptr;
    const uint32_t index = def != nullptr ? def->subgraph_index() : 0;
    FL_REQUIRE(index < readers.size(), "a signature names the missing subgraph ", index);
    FL_ASSIGN_OR_RETURN(Signature signature, readers[index].ReadSignature(def));
    FL_ASSIGN_OR_RETURN(extras.signatures[signature.name], readers[index].PortsOf(signature));
    model.signatures().push_back(std::move(signature));
  }
  FL_RETURN_IF_ERROR(ReadMetadata(file, model, extras));
  model.SetFileExtras(std::make_shared<const FileExtras>(std::move(extras)));
  std::stable_partition(model.signatures().begin(), model.signatures().end(),
                        [](const Signature& each) { return each.name == "serving_default"; });
  model.RemoveUnreachableFunctions();
  MarkEffects(model);
  FL_RETURN_IF_ERROR(Verify(model));
  return model;
}

absl::StatusOr<Model> ReadTfliteFile(const std::string& path) {
  FL_ASSIGN_OR_RETURN(const std::shared_ptr<const MappedFile> file, MappedFile::Open(path));
  absl::StatusOr<Model> model = ReadTflite(file->bytes(), file);
  if (!model.ok()) return InContext(model.status(), Printable(path));
  return model;
}

}  // namespace flatlite
