// A StableHLO module, as its portable bytecode holds it.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "converter/stablehlo/bytecode/tables.h"

namespace flatlite::stablehlo {

struct Operation;

// A region's values are numbered in a row, its arguments first. Lower numbers are those of the
// regions around it.
struct Region {
  int first_value = 0;
  int value_count = 0;
  std::vector<int> argument_types;
  std::vector<Operation> operations;
  std::vector<int> captures;  // The values from around it that it uses, at any depth. Sorted.
};

// All fields but its values are indices into the Tables.
struct Operation {
  int name = 0;
  int location = 0;
  int dictionary = -1;
  int properties = -1;
  int first_result = 0;
  std::vector<int> result_types;
  std::vector<int> operands;
  std::vector<Region> regions;
};

class Module {
 public:
  // The bytes must stay alive.
  static absl::StatusOr<Module> Read(std::string_view file);

  Tables& tables() { return tables_; }
  const OperationName& NameOf(const Operation& operation) const {
    return tables_.names()[operation.name];
  }

  // Null if there is none.
  const Region* FindFunction(std::string_view name) const;

  // An index into the table of attributes, or -1.
  int FindAttribute(const Operation& operation, std::string_view name);

  // The name that its source location gives it. May be empty.
  std::string_view LayerOf(const Operation& operation);

 private:
  explicit Module(Tables tables) : tables_(std::move(tables)) {}

  Tables tables_;
  std::map<std::string_view, Region> functions_;
};

}  // namespace flatlite::stablehlo
