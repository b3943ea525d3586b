#include "runtime/state_store.h"

#include <cstring>
#include <vector>

#include "graph/ops/state.h"
#include "runtime/kernels/reference/elements.h"
#include "support/status.h"

namespace flatlite {
namespace {

std::string_view ElementBytes(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == DType::kString) return tensor.StringAt(index);
  const size_t size = SizeOf(tensor.dtype());
  return {tensor.data<char>() + index * size, size};
}

}  // namespace

bool StateStore::Runs(const Op& op) {
  return op.Is<ops::VarHandle>() || op.Is<ops::ReadVariable>() || op.Is<ops::AssignVariable>() ||
         op.Is<ops::HashTable>() || op.Is<ops::TableFind>() || op.Is<ops::TableImport>() ||
         op.Is<ops::TableSize>();
}

template <class Key>
absl::Status StateStore::Open(std::map<Key, int32_t>& known, const Key& key, Slot& handle) {
  const auto [entry, is_new] = known.try_emplace(key, static_cast<int32_t>(resources_.size()));
  if (is_new) resources_.push_back({Cat(key)});
  handle.tensor.mutable_data<int32_t>()[0] = entry->second;
  return absl::OkStatus();
}

absl::Status StateStore::Run(const Op& op, std::span<const Tensor* const> inputs,
                             std::span<Slot* const> outputs) {
  if (const auto* variable = op.As<ops::VarHandle>()) {
    return Open(variables_, variable->name, *outputs[0]);
  }
  if (const auto* table = op.As<ops::HashTable>()) return Open(tables_, table->id, *outputs[0]);

  const int64_t handle = inputs[0]->size() == 1 ? inputs[0]->IntAt(0) : -1;
  FL_REQUIRE(handle >= 0 && handle < static_cast<int64_t>(resources_.size()),
             "the handle names no variable or table");
  Resource& resource = resources_[handle];
  if (op.Is<ops::AssignVariable>()) return Assign(resource, *inputs[1]);
  if (op.Is<ops::TableImport>()) return Import(resource, *inputs[1], *inputs[2]);
  if (op.Is<ops::TableSize>()) {
    outputs[0]->tensor.mutable_data<int64_t>()[0] = static_cast<int64_t>(resource.rows.size());
    return absl::OkStatus();
  }
  FL_REQUIRE(resource.filled, op.Is<ops::TableFind>() ? "table " : "the variable ",
             Quoted(resource.name), " is read before anything is written to it");
  if (op.Is<ops::TableFind>()) return Find(resource, *inputs[1], *inputs[2], *outputs[0]);
  return outputs[0]->CopyFrom(resource.contents.tensor);
}

absl::Status StateStore::Assign(Resource& variable, const Tensor& value) {
  FL_REQUIRE(variable.keys.identity() == nullptr, "a table is assigned to as a variable");
  variable.filled = true;
  variable.contents.fact.type.dtype = value.dtype();
  return variable.contents.CopyFrom(value);
}

absl::Status StateStore::Import(Resource& table, const Tensor& keys, const Tensor& values) {
  if (table.filled) return absl::OkStatus();
  FL_REQUIRE(keys.size() == values.size(), "there are ", keys.size(), " keys for ", values.size(),
             " values");
  FL_RETURN_IF_ERROR(Assign(table, values));
  table.keys = keys.Clone();
  for (int64_t i = 0; i < keys.size(); ++i) table.rows.emplace(ElementBytes(table.keys, i), i);
  return absl::OkStatus();
}

absl::Status StateStore::Find(const Resource& table, const Tensor& keys, const Tensor& fallback,
                              Slot& found) {
  const Tensor& values = table.contents.tensor;
  FL_REQUIRE(keys.dtype() == table.keys.dtype() && fallback.dtype() == values.dtype() &&
                 fallback.size() == 1,
             "the keys or the default do not fit the table");
  const auto value_at = [&](int64_t index) {
    const auto row = table.rows.find(ElementBytes(keys, index));
    return row != table.rows.end() ? ElementBytes(values, row->second) : ElementBytes(fallback, 0);
  };
  if (values.dtype() == DType::kString) {
    std::vector<std::string_view> strings(keys.size());
    for (int64_t i = 0; i < keys.size(); ++i) strings[i] = value_at(i);
    return found.CopyFrom(Tensor::OfStrings(keys.dims(), strings));
  }
  FL_RETURN_IF_ERROR(found.Resize(keys.dims(), 0));
  const size_t size = SizeOf(values.dtype());
  for (int64_t i = 0; i < keys.size(); ++i) {
    std::memcpy(found.tensor.mutable_raw() + i * size, value_at(i).data(), size);
  }
  return absl::OkStatus();
}

absl::StatusOr<Slot*> StateStore::VariableTensor(int64_t id, const Type& type, int64_t limit) {
  const Ints dims = *type.shape.numbers();
  FL_REQUIRE(type.dtype == DType::kF32 || type.dtype == DType::kI8 || type.dtype == DType::kI16,
             "its state is ", NumpyName(type.dtype));
  if (!variable_tensors_.contains(id)) {
    FL_RETURN_IF_ERROR(CheckAllocation(ByteSize(type.dtype, Product(dims)), limit));
    Tensor zeros = Tensor::Uninitialized(type.dtype, dims).WithQuantization(type.quantization);
    reference::FillWithZero(zeros);
    variable_tensors_[id] = {Slot::kHeap, {type}, std::move(zeros)};
  }
  Slot& slot = variable_tensors_[id];
  FL_REQUIRE(slot.tensor.dtype() == type.dtype && slot.tensor.dims() == dims,
             "it shares its state with an operator of another size");
  return &slot;
}

void StateStore::Reset() {
  for (auto& entry : variable_tensors_) reference::FillWithZero(entry.second.tensor);
  for (Resource& resource : resources_) resource = {resource.name};
}

}  // namespace flatlite
