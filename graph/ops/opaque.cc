#include "graph/ops/opaque.h"

#include <set>

#include "support/status.h"

namespace flatlite {
namespace {

absl::Status RequireNoOpaqueIn(std::span<const Function* const> functions, std::string_view action,
                               bool spares_runnable) {
  constexpr size_t kMostNamed = 20;
  std::set<std::string> names;
  for (const Function* function : functions) {
    for (const Node& node : function->nodes()) {
      const auto* opaque = node.As<ops::Opaque>();
      if (opaque == nullptr || names.size() == kMostNamed) continue;
      if (spares_runnable && (opaque->meaning || opaque->is_composite())) continue;
      names.insert(opaque->reason.empty() ? opaque->name
                                          : Cat(opaque->name, " (", opaque->reason, ')'));
    }
  }
  if (names.empty()) return absl::OkStatus();
  return Unsupported("the model holds operators that flatlite cannot ", action, ": ", Join(names));
}

}  // namespace

absl::Status ops::Opaque::Infer(Inference& in) const {
  if (meaning) {
    FL_ASSIGN_OR_RETURN(in.results(), meaning->Infer(in.operands()));
    return absl::OkStatus();
  }
  for (const Type& result : results) FL_RETURN_IF_ERROR(in.Yield(result));
  return absl::OkStatus();
}

const Op& MeaningOf(const Node& node) {
  const auto* opaque = node.As<ops::Opaque>();
  return opaque != nullptr && opaque->meaning ? *opaque->meaning : node.op();
}

bool HoldsOpaque(const Model& model) { return !RequireNoOpaque(model, "").ok(); }

absl::Status RequireRunnable(const Function& function, std::string_view action) {
  const Function* const only[] = {&function};
  return RequireNoOpaqueIn(only, action, true);
}

absl::Status RequireRunnable(const Model& model, std::string_view action) {
  return RequireNoOpaqueIn(model.CalleesFirst(), action, true);
}

absl::Status RequireNoOpaque(const Model& model, std::string_view action) {
  return RequireNoOpaqueIn(model.CalleesFirst(), action, false);
}

}  // namespace flatlite
