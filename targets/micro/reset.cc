// The initial values are assigned whenever one more variable is zero, as it is after Reset().
#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "graph/compose/matching.h"
#include "graph/ops/control.h"
#include "graph/ops/state.h"
#include "support/status.h"
#include "targets/micro/workarounds.h"

namespace flatlite::micro {
namespace {

bool AssignsMoreThanZeros(const Function& initializer) {
  return std::ranges::any_of(initializer.nodes(), [](const Node& node) {
    if (!node.op().Is<ops::AssignVariable>()) return false;
    const Tensor* initial = node.input(1)->constant();
    return initial == nullptr || std::ranges::any_of(initial->bytes(), [](std::byte byte) {
             return byte != std::byte{0};
           });
  });
}

ops::VarHandle UnusedVariable(const Model& model) {
  std::set<std::string> taken;
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      if (const auto* handle = node.As<ops::VarHandle>()) taken.insert(handle->name);
    }
  }
  std::string name = "is_initialized";
  while (taken.contains(name)) name += '_';
  return {name};
}

absl::Status AppendAssignment(Function& function, const ops::VarHandle& flag, int value,
                              const OriginPtr& origin) {
  Builder builder(function);
  builder.SetOrigin(origin);
  builder.EmitAll(ops::AssignVariable{}, {builder.Emit(flag, {}), builder.IntVector({value})}, 0);
  return builder.status();
}

}  // namespace

absl::Status InitializeAfterReset(Model& model) {
  // The calls of each initializer, by its name.
  std::map<std::string, std::vector<std::pair<Function*, Node*>>> calls;
  for (const auto& function : model.functions()) {
    for (Node* node = function->first_node(); node != nullptr; node = node->next()) {
      const auto* once = node->As<ops::CallOnce>();
      if (once != nullptr) calls[once->initializer.name].emplace_back(function.get(), node);
    }
  }
  for (const auto& [name, callers] : calls) {
    Function& initializer = *model.FindFunction(name);
    if (!AssignsMoreThanZeros(initializer)) continue;
    const OriginPtr origin = callers.front().second->origin();
    const ops::VarHandle flag = UnusedVariable(model);
    Function& clear = model.AddFunction("clear_flag");
    FL_RETURN_IF_ERROR(AppendAssignment(clear, flag, 0, origin));
    FL_RETURN_IF_ERROR(AppendAssignment(initializer, flag, 1, origin));
    const ops::If branch{{name}, {model.AddFunction("keep_state").name()}, {}, true};
    for (const auto& [function, call] : callers) {
      function->SetOp(*call, ops::CallOnce{{clear.name()}});
      Builder b(*function);
      b.SetOrigin(origin);
      b.InsertBefore(call->next());
      Value* state = b.Emit(ops::ReadVariable{{{DType::kI32, {1}}}}, {b.Emit(flag, {})});
      b.EmitAll(branch, {b.Binary(ops::Binary::kEqual, state, b.IntVector({0}))}, 0);
      FL_RETURN_IF_ERROR(b.status());
    }
  }
  return absl::OkStatus();
}

}  // namespace flatlite::micro
