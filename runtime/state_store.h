#pragma once

#include <deque>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "graph/op.h"
#include "runtime/memory.h"

namespace flatlite {

// An interpreter's variables and tables, and the operators of graph/ops/state.h on them.
class StateStore {
 public:
  static bool Runs(const Op& op);
  absl::Status Run(const Op& op, std::span<const Tensor* const> inputs,
                   std::span<Slot* const> outputs);
  // Starts as real zeros, and stays in its place. `limit` is InterpreterOptions::max_tensor_bytes.
  absl::StatusOr<Slot*> VariableTensor(int64_t id, const Type& type, int64_t limit);
  void Reset();

 private:
  struct Resource {
    std::string name;
    bool filled = false;
    Slot contents{Slot::kHeap};  // A variable's value, or a table's values.
    Tensor keys;
    std::unordered_map<std::string_view, int64_t> rows;  // Points into `keys`.
  };

  template <class Key>
  absl::Status Open(std::map<Key, int32_t>& known, const Key& key, Slot& handle);
  static absl::Status Assign(Resource& variable, const Tensor& value);
  static absl::Status Import(Resource& table, const Tensor& keys, const Tensor& values);
  static absl::Status Find(const Resource& table, const Tensor& keys, const Tensor& fallback,
                           Slot& found);

  std::map<std::string, int32_t> variables_;
  std::map<int, int32_t> tables_;
  std::map<int64_t, Slot> variable_tensors_;
  std::deque<Resource> resources_;  // By handle.
};

}  // namespace flatlite
