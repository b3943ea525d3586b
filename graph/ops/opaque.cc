#include "graph/ops/opaque.h"

#include <set>

#include "support/status.h"

namespace flatlite {
namespace {

absl::Status RequireNoOpaqueIn(std::span<const Function* const> functions,
                               std::string_view action) {
  constexpr size_t kMostNamed = 20;
  std::set<std::string> names;
  for (const Function* function : functions) {
    for (const Node& node : function->nodes()) {
      const auto* opaque = node.As<ops::Opaque>();
      if (opaque == nullptr || names.size() == kMostNamed) continue;
      names.insert(opaque->reason.empty() ? opaque->name
                                          : Cat(opaque->name, " (", opaque->reason, ')'));
    }
  }
  if (names.empty()) return absl::OkStatus();
  return Unsupported("the model holds operators that flatlite cannot ", action, ": ", Join(names));
}

}  // namespace

absl::Status ops::Opaque::Infer(Inference& in) const {
  for (const Type& result : results) FL_RETURN_IF_ERROR(in.Yield(result));
  return absl::OkStatus();
}

bool HoldsOpaque(const Model& model) { return !RequireNoOpaque(model, "").ok(); }

absl::Status RequireNoOpaque(const Function& function, std::string_view action) {
  const Function* const only[] = {&function};
  return RequireNoOpaqueIn(only, action);
}

absl::Status RequireNoOpaque(const Model& model, std::string_view action) {
  return RequireNoOpaqueIn(model.CalleesFirst(), action);
}

}  // namespace flatlite
