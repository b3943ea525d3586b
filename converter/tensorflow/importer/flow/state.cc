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
struct VariableHandle final : Extension {
  explicit VariableHandle(const SourceVariable& named) : variable(named) {}
  std::string_view description() const override { return "a variable"; }
  const SourceVariable& variable;
};

struct TableHandle final : Extension {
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
const Handle* HandleInput(Site& site) {
  const Handle* handle = site.imported()[0].As<Handle>();
  if (handle == nullptr) {
    if (site.imported()[0].is_blocked()) site.Input(0);
    site.Refuse("its variable or table must be known while converting");
  }
  return handle;
}

Results MakeVariableHandle(Site& site) {
  const std::vector<SourceVariable>& variables = site.session().source().variables;
  const int index = site.IntAttr("index");
  if (index < 0 || index >= std::ssize(variables)) return site.Reject("there is no such variable");
  const SourceVariable& variable = variables[index];
  if (variable.initial.dtype() == DType::kString) {
    return site.Refuse("a variable that is written cannot hold strings");
  }
  return Imported(std::make_shared<const VariableHandle>(variable));
}

Value* EmitHandle(Site& site, const SourceVariable& variable) {
  site.session().State<UsedState>().variables.emplace(variable.name, variable.initial);
  return site.Emit(ops::VarHandle{variable.name}, {});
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

Results ImportRead(Site& site) {
  const auto* handle = HandleInput<VariableHandle>(site);
  if (handle == nullptr) return {};
  const Type type{Widened(handle->variable.initial.dtype()), handle->variable.shape};
  if (type.dtype != DType::kC64) {
    return site.Emit(ops::ReadVariable{{type}}, {EmitHandle(site, handle->variable)});
  }
  Value* parts =
      site.Emit(ops::ReadVariable{{TypeOfParts(type.shape)}}, {EmitHandle(site, handle->variable)});
  return Complex{site(site.IndexAxis(parts, -1, 0)), site(site.IndexAxis(parts, -1, 1))};
}

Results ImportAssign(Site& site) {
  const auto* handle = HandleInput<VariableHandle>(site);
  const Imported& assigned = site.imported()[1];
  const Value* value = assigned.is_complex() ? assigned.value : site.Input(1);
  if (!site.ok()) return {};
  const SourceVariable& variable = handle->variable;
  const DType dtype = assigned.is_complex() ? DType::kC64 : value->dtype();
  if (dtype != Widened(variable.initial.dtype())) {
    return site.Reject("it assigns ", NumpyName(dtype), " to ", Quoted(variable.name));
  }
  if (!MayEqual(value->shape(), variable.shape)) {
    return site.Refuse("it assigns shape ", Describe(value->shape()), " to a variable of shape ",
                       Describe(variable.shape));
  }
  return site.EmitAll(ops::AssignVariable{},
                      {EmitHandle(site, variable), StoredForm(site, assigned)}, 0);
}

Results MakeTableHandle(Site& site) {
  const int index = site.IntAttr("index");
  if (index < 0 || index >= std::ssize(site.session().source().tables)) {
    return site.Reject("there is no such table");
  }
  return Imported(std::make_shared<const TableHandle>(index));
}

// Null after a failure.
const SourceTable* SortedTableOf(Site& site, const TableHandle* handle) {
  if (handle == nullptr) return nullptr;
  const SourceTable& table = site.session().source().tables[handle->index];
  if ((table.keys.dtype() != DType::kString && !IsIndex(table.keys.dtype())) ||
      table.values.dtype() == DType::kC64) {
    site.Refuse("a table's keys must be strings or integers, and its values not complex");
    return nullptr;
  }
  std::map<int, SourceTable>& sorted = site.session().State<UsedState>().sorted_tables;
  if (!sorted.contains(handle->index)) sorted[handle->index] = SortedByKey(table);
  return &sorted[handle->index];
}

Results ImportFind(Site& site) {
  const auto* handle = HandleInput<TableHandle>(site);
  const SourceTable* table = SortedTableOf(site, handle);
  Value* keys = site.Input(1);
  Value* fallback = site.Input(2);
  if (!site.ok()) return {};
  if (keys->dtype() != table->keys.dtype() || fallback->dtype() != Widened(table->values.dtype())) {
    return site.Reject("its keys or its default are not of the table's types");
  }
  if (fallback->shape().element_count() != 1) return site.Refuse("its default must be one value");
  if (keys->dtype() != DType::kString) return FindIntegerKeys(site, *table, keys, fallback);

  const bool is_direct = table->values.dtype() == DType::kI64;
  std::map<int, SourceTable>& tables = site.session().State<UsedState>().hash_tables;
  if (!tables.contains(handle->index)) {
    tables[handle->index] = {table->name, table->keys,
                             is_direct ? table->values : PositionsBelow(table->keys.size())};
  }
  Value* missing = is_direct ? fallback : site.Scalar(table->keys.size(), DType::kI64);
  Value* found = site.Emit(ops::TableFind{}, {site.Emit(ops::HashTable{handle->index}, {}), keys,
                                              site.Reshape(missing, Ints{1})});
  return is_direct ? found : site.Gather(ValuesThenDefault(site, *table, fallback), found);
}

Results ImportTableSize(Site& site) {
  const SourceTable* table = SortedTableOf(site, HandleInput<TableHandle>(site));
  return site.Scalar(table != nullptr ? table->keys.size() : 0, DType::kI64);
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

absl::Status AddStateInitializer(Session& session) {
  const UsedState& used = session.State<UsedState>();
  if (used.variables.empty() && used.hash_tables.empty()) return absl::OkStatus();
  Model& model = session.model();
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
