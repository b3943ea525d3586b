// An operator of a .tflite file that flatlite carries as it is, and never rewrites.
#pragma once

#include "graph/model.h"

namespace flatlite::ops {

// (anything) -> what the file declares. It may do anything, so it counts as changing state.
struct Opaque {
  std::string name;    // For messages and reports: "SVDF", "CUSTOM:SignalWindow".
  std::string reason;  // If flatlite knows the builtin: why it does not understand this use.
  std::vector<Type> results;
  int record = 0;  // Where the model's FileExtras keep its code, version and options.
  // The runtime can run the operator if one of these two is set. Both take the same operands as it.
  std::optional<Op> meaning;
  FunctionName decomposition;  // Of a composite.

  bool is_composite() const { return !decomposition.name.empty(); }

  static constexpr std::string_view kName = "opaque";
  static constexpr Traits kTraits{
      .min_operands = 0, .max_operands = kAnyCount, .effect = Effect::kWrites};
  void Fields(FieldVisitor& visit) {
    visit("name", name);
    visit("reason", reason);
    visit("results", results);
    visit("record", record);
    if (is_composite()) visit("decomposition", decomposition);
  }
  absl::Status Infer(Inference& in) const;
};

}  // namespace flatlite::ops

namespace flatlite {

// What the runtime computes for the node: its own operator, unless that is opaque and has a
// meaning.
const Op& MeaningOf(const Node& node);

bool HoldsOpaque(const Model& model);

// Fails if there are opaque operators that the runtime cannot run, and names them.
// `action` is a verb, such as "run".
absl::Status RequireRunnable(const Function& function, std::string_view action);
absl::Status RequireRunnable(const Model& model, std::string_view action);
// The same, if there are any at all.
absl::Status RequireNoOpaque(const Model& model, std::string_view action);

}  // namespace flatlite
