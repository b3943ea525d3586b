// Variables and lookup tables, which live as long as the interpreter.
#pragma once

#include "graph/op.h"

namespace flatlite::ops {

// () -> handle. Handles of the same name are one variable, in every function.
struct VarHandle {
  std::string name;

  static constexpr std::string_view kName = "var_handle";
  static constexpr Traits kTraits{.min_operands = 0};
  void Fields(FieldVisitor& visit) { visit("name", name); }
  absl::Status Infer(Inference& in) const;
};

// (handle)
struct ReadVariable {
  std::vector<Type> results;  // The one declared type.

  static constexpr std::string_view kName = "read_variable";
  static constexpr Traits kTraits{.effect = Effect::kReads};
  void Fields(FieldVisitor& visit) { visit("results", results); }
  absl::Status Infer(Inference& in) const;
};

// (handle, value)
struct AssignVariable {
  static constexpr std::string_view kName = "assign_variable";
  static constexpr Traits kTraits{.min_operands = 2, .effect = Effect::kWrites};
  absl::Status Infer(Inference& in) const;
};

// () -> handle. Handles of the same id are one table, in every function.
struct HashTable {
  int id = 0;
  DType key_type = DType::kString;
  DType value_type = DType::kI64;

  static constexpr std::string_view kName = "hash_table";
  static constexpr Traits kTraits{.min_operands = 0};
  void Fields(FieldVisitor& visit) {
    visit("id", id);
    visit("key_type", key_type);
    visit("value_type", value_type);
  }
  absl::Status Infer(Inference& in) const;
};

// (handle, keys, default)
struct TableFind {
  static constexpr std::string_view kName = "table_find";
  static constexpr Traits kTraits{.min_operands = 3, .effect = Effect::kReads};
  absl::Status Infer(Inference& in) const;
};

// (handle, keys, values). Only a table's first import counts.
struct TableImport {
  static constexpr std::string_view kName = "table_import";
  static constexpr Traits kTraits{.min_operands = 3, .effect = Effect::kWrites};
  absl::Status Infer(Inference& in) const;
};

// (handle) -> int64 [1]
struct TableSize {
  static constexpr std::string_view kName = "table_size";
  static constexpr Traits kTraits{.effect = Effect::kReads};
  absl::Status Infer(Inference& in) const;
};

}  // namespace flatlite::ops
