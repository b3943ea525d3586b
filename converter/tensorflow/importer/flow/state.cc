// Variables that are written, and lookup tables.
#include "converter/tensorflow/importer/flow/state.h"

#include <map>

#include "converter/tensorflow/importer/flow/lookup.h"
#include "converter/tensorflow/importer/operation.h"
#include "graph/ops/control.h"
#include "graph/ops/state.h"
#include "passes/passes.h"

namespace flatlite::importer {
namespace {

// Each says which of the source's it is, so that its type is at hand wherever it is used.
struct VariableHandle final : NonTensor {
  explicit VariableHandle(const SourceVariable& named) : variable(named) {}
  std::string_view description() const override { return "a variable"; }
  const SourceVariable& variable;
};

struct TableHandle final : NonTensor {
  explicit TableHandle(int position) : index(position) {}
  std::string_view description() const override { return "a lookup table"; }
  int index;
};

struct UsedState {
  std::map<std::string, Tensor> variables;
  std::map<int, SourceTable> hash_tables;  // From strings to int64, as the builtin wants them.
  std::map<int, SourceTable> sorted_tables;
};

template <class Handle>
const Handle* HandleInput(NodeImporter& in) {
  const Handle* handle = in.imported()[0].As<Handle>();
  if (handle == nullptr) {
    if (in.imported()[0].is_blocked()) in.Input(0);
    Refuse(in, "its variable or table must be known while converting");
  }
  return handle;
}

Results MakeVariableHandle(NodeImporter& in) {
  const std::vector<SourceVariable>& variables = in.parent().source().variables;
  const int index = in.IntAttr("index");
  if (index < 0 || index >= std::ssize(variables)) return Reject(in, "there is no such variable");
  const SourceVariable& variable = variables[index];
  if (variable.initial.dtype() == DType::kString) {
    return Refuse(in, "a variable that is written cannot hold strings");
  }
  return Imported(std::make_shared<const VariableHandle>(variable));
}

Value* EmitHandle(NodeImporter& in, const SourceVariable& variable) {
  in.parent().State<UsedState>().variables.emplace(variable.name, variable.initial);
  return in.Emit(ops::VarHandle{variable.name}, {});
}

// A complex variable holds its real and imaginary parts along one more axis.
Type TypeOfParts(const Shape& shape) {
  Dims dims = shape.dims();
  dims.emplace_back(2);
  return {DType::kF32, shape.has_rank() ? Shape(dims) : shape};
}

Value* StoredForm(Builder& builder, const Imported& value) {
  return value.is_complex() ? builder.Pack({value.value, value.imaginary}, -1) : value.value;
}

Results ImportRead(NodeImporter& in) {
  const auto* handle = HandleInput<VariableHandle>(in);
  if (handle == nullptr) return {};
  const Type type{Widened(handle->variable.initial.dtype()), handle->variable.shape};
  if (type.dtype != DType::kC64) {
    return in.Emit(ops::ReadVariable{{type}}, {EmitHandle(in, handle->variable)});
  }
  Value* parts =
      in.Emit(ops::ReadVariable{{TypeOfParts(type.shape)}}, {EmitHandle(in, handle->variable)});
  return Complex{in(in.IndexAxis(parts, -1, 0)), in(in.IndexAxis(parts, -1, 1))};
}

Results ImportAssign(NodeImporter& in) {
  const auto* handle = HandleInput<VariableHandle>(in);
  const Imported& assigned = in.imported()[1];
  const Value* value = assigned.is_complex() ? assigned.value : in.Input(1);
  if (!in.ok()) return {};
  const SourceVariable& variable = handle->variable;
  const DType dtype = assigned.is_complex() ? DType::kC64 : value->dtype();
  if (dtype != Widened(variable.initial.dtype())) {
    return Reject(in, "it assigns ", NumpyName(dtype), " to ", Quoted(variable.name));
  }
  if (!MayEqual(value->shape(), variable.shape)) {
    return Refuse(in, "it assigns shape ", Describe(value->shape()), " to a variable of shape ",
                  Describe(variable.shape));
  }
  return in.EmitAll(ops::AssignVariable{}, {EmitHandle(in, variable), StoredForm(in, assigned)}, 0);
}

Results MakeTableHandle(NodeImporter& in) {
  const int index = in.IntAttr("index");
  if (index < 0 || index >= std::ssize(in.parent().source().tables)) {
    return Reject(in, "there is no such table");
  }
  return Imported(std::make_shared<const TableHandle>(index));
}

// Null after a failure.
const SourceTable* SortedTableOf(NodeImporter& in, const TableHandle* handle) {
  if (handle == nullptr) return nullptr;
  const SourceTable& table = in.parent().source().tables[handle->index];
  if ((table.keys.dtype() != DType::kString && !IsIndex(table.keys.dtype())) ||
      table.values.dtype() == DType::kC64) {
    Refuse(in, "a table's keys must be strings or integers, and its values not complex");
    return nullptr;
  }
  std::map<int, SourceTable>& sorted = in.parent().State<UsedState>().sorted_tables;
  if (!sorted.contains(handle->index)) sorted[handle->index] = SortedByKey(table);
  return &sorted[handle->index];
}

Results ImportFind(NodeImporter& in) {
  const auto* handle = HandleInput<TableHandle>(in);
  const SourceTable* table = SortedTableOf(in, handle);
  Value* keys = in.Input(1);
  Value* fallback = in.Input(2);
  if (!in.ok()) return {};
  if (keys->dtype() != table->keys.dtype() || fallback->dtype() != Widened(table->values.dtype())) {
    return Reject(in, "its keys or its default are not of the table's types");
  }
  if (fallback->shape().element_count() != 1) return Refuse(in, "its default must be one value");
  if (keys->dtype() != DType::kString) return FindIntegerKeys(in, *table, keys, fallback);

  const bool is_direct = table->values.dtype() == DType::kI64;
  std::map<int, SourceTable>& tables = in.parent().State<UsedState>().hash_tables;
  if (!tables.contains(handle->index)) {
    tables[handle->index] = {table->name, table->keys,
                             is_direct ? table->values : PositionsBelow(table->keys.size())};
  }
  Value* missing = is_direct ? fallback : in.Scalar(table->keys.size(), DType::kI64);
  Value* found = in.Emit(ops::TableFind{}, {in.Emit(ops::HashTable{handle->index}, {}), keys,
                                            in.Reshape(missing, Ints{1})});
  return is_direct ? found : in.Gather(ValuesThenDefault(in, *table, fallback), found);
}

Results ImportTableSize(NodeImporter& in) {
  const SourceTable* table = SortedTableOf(in, HandleInput<TableHandle>(in));
  return in.Scalar(table != nullptr ? table->keys.size() : 0, DType::kI64);
}

}  // namespace

Operations StateOperations() {
  constexpr std::string_view kFixedTables = "tables that no signature changes";
  return {
      {"_Variable", 0, MakeVariableHandle},
      {"ReadVariableOp", 1, ImportRead},
      {"AssignVariableOp", 2, ImportAssign,
       "also the additions, scatters and slice assignments on variables of either generation"},
      {"_Table", 0, MakeTableHandle},
      {"LookupTableFind", 3, ImportFind, kFixedTables},
      {"LookupTableFindV2", 3, ImportFind, kFixedTables},
      {"LookupTableSize", 1, ImportTableSize, kFixedTables},
      {"LookupTableSizeV2", 1, ImportTableSize, kFixedTables},
  };
}

absl::Status AddStateInitializer(ModelImporter& model_importer) {
  const UsedState& used = model_importer.State<UsedState>();
  if (used.variables.empty() && used.hash_tables.empty()) return absl::OkStatus();
  Model& model = model_importer.model();
  Builder builder(model.AddFunction("initialize"), FoldConstants);
  for (const auto& [name, initial] : used.variables) {
    builder.SetOrigin(std::make_shared<Origin>(Origin{name, "AssignVariableOp"}));
    Value* handle = builder.Emit(ops::VarHandle{name}, {});
    builder.EmitAll(ops::AssignVariable{},
                    {handle, StoredForm(builder, ImportConstant(builder, initial))}, 0);
  }
  for (const auto& [id, table] : used.hash_tables) {
    builder.SetOrigin(std::make_shared<Origin>(Origin{table.name, "LookupTableImportV2"}));
    builder.EmitAll(ops::TableImport{},
                    {builder.Emit(ops::HashTable{id}, {}), builder.Constant(table.keys),
                     builder.Constant(table.values)},
                    0);
  }
  FL_RETURN_IF_ERROR(builder.status());
  const auto origin = std::make_shared<Origin>(Origin{"initialize", "NoOp"});
  for (const Signature& signature : model.signatures()) {
    Function& function = model.FunctionOf(signature);
    const ops::CallOnce call{{builder.function().name()}};
    FL_RETURN_IF_ERROR(function.AddNode(call, {}, origin, function.first_node()).status());
  }
  return absl::OkStatus();
}

}  // namespace flatlite::importer
