#include "tflite/reader.h"

#include <algorithm>
#include <map>
#include <set>

#include "graph/ops/control.h"
#include "graph/ops/state.h"
#include "graph/verifier.h"
#include "support/limits.h"
#include "support/mapped_file.h"
#include "support/status.h"
#include "tflite/builtins.h"
#include "tflite/file_extras.h"
#include "tflite/file_view.h"
#include "tflite/metadata_names.h"

namespace flatlite {
namespace {

using IndexVector = flatbuffers::Vector<int32_t>;
using PortVector = flatbuffers::Vector<flatbuffers::Offset<schema::TensorMap>>;

// Roughly what a value or a node takes in memory.
constexpr uint64_t kObjectBytes = 64;

schema::BuiltinOperator CodeOf(const schema::OperatorCode& code) {
  return std::max(code.builtin_code(),
                  static_cast<schema::BuiltinOperator>(code.deprecated_builtin_code()));
}

// One for each operator code. Fails with all those that the runtime lacks.
absl::StatusOr<std::vector<const Builtin*>> ResolveCodes(const schema::Model& file) {
  std::vector<const Builtin*> builtins;
  std::set<std::string> missing;
  for (uint32_t i = 0; i < SizeOfVector(file.operator_codes()); ++i) {
    const schema::OperatorCode& code = *file.operator_codes()->Get(i);
    builtins.push_back(BuiltinFor(CodeOf(code)));
    if (builtins.back() != nullptr || missing.size() > 20) continue;
    const std::string name = code.custom_code() ? Printable(code.custom_code()->string_view())
                                                : schema::EnumNameBuiltinOperator(CodeOf(code));
    missing.insert(name.empty() ? Cat("builtin ", static_cast<int>(CodeOf(code))) : name);
  }
  if (missing.empty()) return builtins;
  return Unsupported("it holds operators that flatlite cannot run: ", Join(missing));
}

class SubgraphReader {
 public:
  SubgraphReader(FileView& file, const schema::SubGraph& subgraph, Function& function)
      : file_(file), subgraph_(subgraph), function_(function) {}

  absl::Status Read(const std::vector<const Builtin*>& builtins,
                    const std::vector<std::string>& subgraphs) {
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
      const Builtin& builtin = *builtins[stored.opcode_index()];
      Origin origin{Cat("operator ", i), schema::EnumNameBuiltinOperator(builtin.code)};
      const absl::Status status = ReadOperator(stored, builtin, subgraphs, origin);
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
      FL_ASSIGN_OR_RETURN(Tensor constant, file_.ConstantOf(*tensor));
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

  absl::Status ReadOperator(const schema::Operator& stored, const Builtin& builtin,
                            const std::vector<std::string>& subgraphs, Origin& origin) {
    FL_RETURN_IF_ERROR(file_.Spend(kObjectBytes));
    OptionsContext context{nullptr, &subgraphs};
    for (uint32_t i = 0; i < SizeOfVector(stored.outputs()); ++i) {
      FL_ASSIGN_OR_RETURN(Type type, DeclaredType(stored.outputs()->Get(i)));
      context.results.push_back(std::move(type));
    }
    if (!context.results.empty()) {
      FL_ASSIGN_OR_RETURN(std::string name,
                          file_.Text(subgraph_.tensors()->Get(stored.outputs()->Get(0))->name()));
      if (!name.empty()) origin.layer = std::move(name);
    }
    FL_ASSIGN_OR_RETURN(Values operands, ValuesAt(stored.inputs()));
    FL_ASSIGN_OR_RETURN(Op op, ReadOptions(stored, builtin, context, operands));
    FL_ASSIGN_OR_RETURN(const Node* node,
                        function_.AddNode(std::move(op), std::move(operands),
                                          std::make_shared<const Origin>(origin)));
    FL_REQUIRE(node->outputs().size() == context.results.size(), "it has ", node->outputs().size(),
               " results, not ", context.results.size());
    // Like LiteRT, this takes shapes from inference: files often declare stale ones.
    for (Value* output : node->outputs()) {
      const Type& declared = context.results[output->index()];
      if (declared.dtype != output->dtype()) {
        return Unsupported("its result is ", NumpyName(declared.dtype), ", where flatlite's is ",
                           NumpyName(output->dtype()));
      }
      function_.SetQuantization(output, declared.quantization);
      FL_RETURN_IF_ERROR(Define(stored.outputs()->Get(output->index()), output));
    }
    return absl::OkStatus();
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

absl::Status ReadMetadata(FileView& file, Model& model) {
  for (uint32_t i = 0; i < SizeOfVector(file.model().metadata()); ++i) {
    const schema::Metadata& stored = *file.model().metadata()->Get(i);
    FL_ASSIGN_OR_RETURN(const std::string name, file.Text(stored.name()));
    FL_ASSIGN_OR_RETURN(const auto bytes, file.BufferBytes(stored.buffer()));
    FL_RETURN_IF_ERROR(file.Spend(bytes.size()));
    if (std::count(kFileMetadataKeys.begin(), kFileMetadataKeys.end(), name) > 0) continue;
    model.metadata()[name].assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Model> ReadTflite(std::span<const std::byte> bytes,
                                 std::shared_ptr<const void> owner) {
  FL_ASSIGN_OR_RETURN(FileView file, FileView::Open(bytes, owner));
  const schema::Model& stored = file.model();
  FL_REQUIRE(SizeOfVector(stored.subgraphs()) > 0, "it has no subgraph");
  FL_ASSIGN_OR_RETURN(const std::vector<const Builtin*> builtins, ResolveCodes(stored));

  Model model;
  std::vector<std::string> names;
  std::vector<SubgraphReader> readers;
  for (const schema::SubGraph* subgraph : *stored.subgraphs()) {
    FL_RETURN_IF_ERROR(file.Spend(sizeof(Function)));
    FL_ASSIGN_OR_RETURN(const std::string name, file.Text(subgraph->name()));
    Function& function = model.AddFunction(name.empty() ? "subgraph" : Printable(name));
    names.push_back(function.name());
    readers.emplace_back(file, *subgraph, function);
  }
  for (SubgraphReader& reader : readers) FL_RETURN_IF_ERROR(reader.Read(builtins, names));

  FileExtras extras{.bytes = bytes, .owner = std::move(owner)};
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
  model.SetFileExtras(std::make_shared<const FileExtras>(std::move(extras)));
  std::stable_partition(model.signatures().begin(), model.signatures().end(),
                        [](const Signature& each) { return each.name == "serving_default"; });
  FL_RETURN_IF_ERROR(ReadMetadata(file, model));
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
