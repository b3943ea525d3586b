// An operator of a .tflite file that flatlite carries, but does not understand.
#pragma once

#include "graph/model.h"

namespace flatlite::ops {

// (anything) -> what the file declares. It may do anything, so it counts as changing state.
struct Opaque {
  std::string name;    // For messages and reports: "SVDF", "CUSTOM:SignalWindow".
  std::string reason;  // If flatlite knows the builtin: why it does not understand this use.
  std::vector<Type> results;
  int record = 0;  // Where the model's FileExtras keep its code, version and options.

  static constexpr std::string_view kName = "opaque";
  static constexpr Traits kTraits{
      .min_operands = 0, .max_operands = kAnyCount, .effect = Effect::kWrites};
  void Fields(FieldVisitor& visit) {
    visit("name", name);
    visit("reason", reason);
    visit("results", results);
    visit("record", record);
  }
  absl::Status Infer(Inference& in) const;
};

}  // namespace flatlite::ops

namespace flatlite {

bool HoldsOpaque(const Model& model);

// Fails if there are opaque operators, and names them. `action` is a verb, such as "run".
absl::Status RequireNoOpaque(const Function& function, std::string_view action);
absl::Status RequireNoOpaque(const Model& model, std::string_view action);

}  // namespace flatlite
