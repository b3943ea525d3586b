#include "passes/settle_variables.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "graph/compose/matching.h"
#include "graph/ops/control.h"
#include "graph/ops/state.h"
#include "graph/rewriter.h"
#include "passes/passes.h"
#include "support/status.h"

namespace flatlite {
namespace {

// Null unless the node reads or writes a variable that it names itself.
const std::string* NamedVariable(const Node& node) {
  if (!node.As<ops::ReadVariable>() && !node.As<ops::AssignVariable>()) return nullptr;
  const auto handle = Producer<ops::VarHandle>(node.input(0));
  return handle ? &handle.op->name : nullptr;
}

template <class Call>
void UpdateEffects(Function& function, Node& node, bool has_effects) {
  if (const Call* call = node.As<Call>()) {
    Call updated = *call;
    updated.has_effects = has_effects;
    function.SetOp(node, updated);
  }
}

class VariableSettler {
 public:
  explicit VariableSettler(Model& model) : model_(model), functions_(model.CalleesFirst()) {}

  // Returns whether anything changed.
  bool Run() {
    if (!Survey()) return false;
    for (auto function = functions_.rbegin(); function != functions_.rend(); ++function) {
      Forward(**function);
    }
    DropUnread();
    return changed_;
  }

  void FreezeUnchanged() {
    if (!Survey()) return;
    for (Function* function : functions_) {
      for (const Node& node : function->nodes()) {
        if (!node.As<ops::ReadVariable>()) continue;
        const Variable& variable = variables_[*NamedVariable(node)];
        if (!variable.initial || variable.writes != variable.idle_writes) continue;
        function->ReplaceUses(node.output(), function->AddConstant(*variable.initial));
        changed_ = true;
      }
      function->RemoveDeadNodes();
    }
    if (changed_) DropUnread();
  }

 private:
  struct Variable {
    int writes = 0;       // Besides its initializer's.
    int idle_writes = 0;  // Those of a value that was read from it.
    std::optional<Tensor> initial;
  };

  // Returns false if there are no variables, or if one cannot be identified by name.
  bool Survey() {
    std::set<std::string> initializers;
    for (const Signature& signature : model_.signatures()) ++callers_[signature.function];
    for (const Function* function : functions_) {
      for (const Node& node : function->nodes()) {
        for (const std::string& callee : node.op().callees()) ++callers_[callee];
        if (const auto* once = node.As<ops::CallOnce>())
          initializers.insert(once->initializer.name);
      }
    }
    for (const Function* function : functions_) {
      std::set<std::string>& written = written_[function->name()];
      for (const Node& node : function->nodes()) {
        for (const std::string& callee : node.op().callees()) {
          written.insert(written_[callee].begin(), written_[callee].end());
        }
        const std::string* name = NamedVariable(node);
        const bool writes = node.op().Is<ops::AssignVariable>();
        if (name == nullptr && (writes || node.op().Is<ops::ReadVariable>())) return false;
        if (!writes) continue;
        written.insert(*name);
        Variable& variable = variables_[*name];
        const Tensor* constant = node.input(1)->constant();
        if (initializers.contains(function->name()) && constant && !variable.initial) {
          variable.initial = *constant;
        } else {
          ++variable.writes;
          const auto read = Producer<ops::ReadVariable>(node.input(1));
          const std::string* source = read ? NamedVariable(*read.node) : nullptr;
          if (source != nullptr && *source == *name) ++variable.idle_writes;
        }
      }
    }
    return !variables_.empty();
  }

  // A pruned layer multiplies its weights by a mask on every call, but only the first call changes
  // them.
  std::optional<Tensor> MaskedOnce(const std::string& name, const Value& written) {
    const Variable& variable = variables_[name];
    const WithConstant product = ScaleOf(&written);
    const Node* read = product ? product.x->producer() : nullptr;
    const std::string* source = read != nullptr ? NamedVariable(*read) : nullptr;
    if (source == nullptr || *source != name || variable.writes != 1 || !variable.initial)
      return {};
    const Tensor& mask = *product.constant->constant();
    const auto is_binary = [](float number) { return number == 0 || number == 1; };
    if (mask.dims() != variable.initial->dims() ||
        !std::ranges::all_of(mask.values<float>(), is_binary)) {
      return {};
    }
    Tensor masked = variable.initial->Clone();
    for (int64_t i = 0; i < mask.size(); ++i)
      masked.mutable_data<float>()[i] *= mask.data<float>()[i];
    return masked;
  }

  void Forward(Function& function) {
    std::map<std::string, Value*> known;
    for (const auto& [name, tensor] : inherited_[function.name()]) {
      known[name] = function.AddConstant(tensor);
    }
    for (Node* node = function.first_node(); node != nullptr; node = node->next()) {
      const std::string* name = NamedVariable(*node);
      if (name == nullptr) {
        PassOn(*node, known);
      } else if (node->As<ops::AssignVariable>()) {
        if (std::optional<Tensor> masked = MaskedOnce(*name, *node->input(1))) {
          function.SetInput(*node, 1, function.AddConstant(*std::move(masked)));
          changed_ = true;
        }
        known[*name] = node->input(1);
      } else if (const auto entry = known.find(*name); entry != known.end()) {
        const Value& value = *entry->second;
        const Value& read = *node->output();
        // A read may be declared with sizes that inference does not know of the written value.
        if (value.dtype() != read.dtype() || !value.shape().is_static() ||
            !MayEqual(value.shape(), read.shape())) {
          continue;
        }
        function.ReplaceUses(node->output(), entry->second);
        changed_ = true;
      }
    }
    function.RemoveDeadNodes();
  }

  // Forgets the variables that the node's functions may write, and passes the remaining constants
  // into them.
  void PassOn(const Node& node, std::map<std::string, Value*>& known) {
    const std::vector<std::string> callees = node.op().callees();
    for (const std::string& callee : callees) {
      for (const std::string& name : written_[callee]) known.erase(name);
    }
    for (const std::string& callee : callees) {
      if (callers_[callee] != 1 || node.As<ops::CallOnce>()) continue;
      for (const auto& [name, value] : known) {
        if (value->constant() != nullptr) inherited_[callee].emplace(name, *value->constant());
      }
    }
  }

  void DropUnread() {
    std::set<std::string> read;
    for (const Function* function : functions_) {
      for (const Node& node : function->nodes()) {
        if (node.As<ops::ReadVariable>()) read.insert(*NamedVariable(node));
      }
    }
    std::set<std::string> with_effects;
    for (Function* function : functions_) {
      for (Node* next = function->first_node(); next != nullptr;) {
        Node& node = *std::exchange(next, next->next());
        const std::vector<std::string> callees = node.op().callees();
        const bool calls_effects = std::ranges::any_of(
            callees, [&](const std::string& callee) { return with_effects.contains(callee); });
        UpdateEffects<ops::If>(*function, node, calls_effects);
        UpdateEffects<ops::While>(*function, node, calls_effects);
        const std::string* name = NamedVariable(node);
        if ((name && !read.contains(*name)) || (node.As<ops::CallOnce>() && !calls_effects)) {
          function->Erase(node);
          changed_ = true;
        } else if (node.op().traits().effect != Effect::kNone) {
          with_effects.insert(function->name());
        }
      }
      function->RemoveDeadNodes();
    }
    model_.RemoveUnreachableFunctions();
  }

  Model& model_;
  std::vector<Function*> functions_;
  std::map<std::string, Variable> variables_;
  // These are by the function's name.
  std::map<std::string, int> callers_;
  std::map<std::string, std::set<std::string>> written_;  // At any depth.
  std::map<std::string, std::map<std::string, Tensor>> inherited_;
  bool changed_ = false;
};

}  // namespace

void FreezeUnchangedVariables(Model& model) { VariableSettler(model).FreezeUnchanged(); }

absl::Status SettleVariables(Model& model) {
  // Settling one variable may turn the value assigned to another into a constant.
  constexpr int kMostRounds = 3;
  for (int round = 0; round < kMostRounds && VariableSettler(model).Run(); ++round) {
    FL_RETURN_IF_ERROR(Simplify(model));
  }
  return absl::OkStatus();
}

}  // namespace flatlite
