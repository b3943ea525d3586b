// Operators that run other functions. Inference cannot see those, so their results are declared.
#pragma once

#include "graph/op.h"

namespace flatlite::ops {

// (condition, arguments...). Both functions take the arguments.
struct If {
  FunctionName then_branch;
  FunctionName else_branch;
  std::vector<Type> results;
  bool has_effects = false;  // Whether its functions, at any depth, touch state.

  static constexpr std::string_view kName = "if";
  Traits GetTraits() const;
  void Fields(FieldVisitor& visit) {
    visit("then_branch", then_branch);
    visit("else_branch", else_branch);
    visit("results", results);
    visit("has_effects", has_effects);
  }
  absl::Status Infer(Inference& in) const;
};

// (state...). Both functions take the state; `condition` gives one bool and `body` the next state.
struct While {
  FunctionName condition;
  FunctionName body;
  std::vector<Type> results;
  bool has_effects = false;  // Whether its functions, at any depth, touch state.

  static constexpr std::string_view kName = "while";
  Traits GetTraits() const;
  void Fields(FieldVisitor& visit) {
    visit("condition", condition);
    visit("body", body);
    visit("results", results);
    visit("has_effects", has_effects);
  }
  absl::Status Infer(Inference& in) const;
};

// (). Runs a function without inputs or outputs, the first time that any node names it.
struct CallOnce {
  FunctionName initializer;

  static constexpr std::string_view kName = "call_once";
  static constexpr Traits kTraits{.min_operands = 0, .effect = Effect::kWrites};
  void Fields(FieldVisitor& visit) { visit("initializer", initializer); }
  absl::Status Infer(Inference& in) const;
};

}  // namespace flatlite::ops
