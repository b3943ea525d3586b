#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "graph/ops/control.h"
#include "graph/ops/state.h"
#include "graph/rewriter.h"
#include "passes/loops/loop.h"
#include "passes/loops/loops.h"
#include "support/status.h"

namespace flatlite {
namespace {

using VariableNames = std::set<std::string>;
using VariableValues = std::map<std::string, Value*>;

struct StateVariable {
  std::string port;  // Its name in signatures, after "state_in_" or "state_out_".
  std::optional<Type> type;
  std::optional<Tensor> initial;
};

// What a function does, at any depth.
struct VariableAccess {
  VariableNames touched;
  VariableNames written;

  void Add(const VariableAccess& other) {
    touched.insert(other.touched.begin(), other.touched.end());
    written.insert(other.written.begin(), other.written.end());
  }
};

bool UsesVariable(const Node& node) {
  return node.As<ops::ReadVariable>() || node.As<ops::AssignVariable>();
}

const std::string& VariableOf(const Node& node) {
  return Producer<ops::VarHandle>(node.input(0)).op->name;
}

Values ValuesOf(Values before, const VariableNames& names, const VariableValues& values) {
  for (const std::string& name : names) before.push_back(values.at(name));
  return before;
}

// Puts named values in the natural order of their names.
template <class T>
absl::Status SortByName(std::vector<std::pair<std::string, T>>& ports) {
  std::stable_sort(ports.begin(), ports.end(),
                   [](const auto& a, const auto& b) { return NaturalLess(a.first, b.first); });
  for (size_t i = 1; i < ports.size(); ++i) {
    if (ports[i].first != ports[i - 1].first) continue;
    return Unsupported("--state-as-io needs the name ", Quoted(ports[i].first), ", which is taken");
  }
  return absl::OkStatus();
}

class StateThreader {
 public:
  explicit StateThreader(Model& model) : model_(model) {}

  absl::Status Run() {
    FL_RETURN_IF_ERROR(Survey());
    if (variables_.empty()) return absl::OkStatus();
    std::set<std::string> ports;
    for (auto& [name, variable] : variables_) {
      for (const char c : name) variable.port += std::isalnum(static_cast<uint8_t>(c)) ? c : '_';
      while (!ports.insert(variable.port).second) variable.port += Cat("_", ports.size());
    }
    for (Signature& signature : model_.signatures()) FL_RETURN_IF_ERROR(ThreadSignature(signature));
    FL_RETURN_IF_ERROR(AddInitialState());
    model_.RemoveUnreachableFunctions();
    return absl::OkStatus();
  }

 private:
  absl::Status Survey() {
    const std::vector<Function*> functions = model_.CalleesFirst();
    std::set<std::string> initializers;
    for (const Function* function : functions) {
      for (const Node& node : function->nodes()) {
        if (const auto* once = node.As<ops::CallOnce>())
          initializers.insert(once->initializer.name);
        if (UsesVariable(node) && !Producer<ops::VarHandle>(node.input(0))) {
          return Unsupported("--state-as-io cannot tell which variable ", *node.origin(), " uses");
        }
      }
    }
    for (Function* function : functions) {
      if (initializers.contains(function->name())) {
        FL_RETURN_IF_ERROR(TakeInitialValues(*function));
        continue;
      }
      VariableAccess& access = access_[function->name()];
      for (const Node& node : function->nodes()) {
        access.Add(AccessOf(node));
        if (!UsesVariable(node)) continue;
        const bool writes = node.As<ops::AssignVariable>() != nullptr;
        access.touched.insert(VariableOf(node));
        if (writes) access.written.insert(VariableOf(node));
        std::optional<Type>& type = variables_[VariableOf(node)].type;
        if (!writes) type = node.As<ops::ReadVariable>()->results[0];
        if (!type) type = node.input(1)->type();
      }
    }
    return absl::OkStatus();
  }

  absl::Status TakeInitialValues(Function& initializer) {
    for (Node* next = initializer.first_node(); next != nullptr;) {
      Node& node = *std::exchange(next, next->next());
      if (!UsesVariable(node)) continue;
      if (node.input(1) == nullptr || node.input(1)->constant() == nullptr) {
        return Unsupported("--state-as-io needs variable ", Quoted(VariableOf(node)),
                           " to start from a constant");
      }
      variables_[VariableOf(node)].initial = *node.input(1)->constant();
      initializer.Erase(node);
    }
    initializer.RemoveDeadNodes();
    return absl::OkStatus();
  }

  VariableAccess AccessOf(const Node& node) {
    VariableAccess access;
    for (const std::string& callee : node.op().callees()) access.Add(access_[callee]);
    return access;
  }

  Type TypeOf(const std::string& name) { return variables_[name].type.value_or(Type{}); }

  // Replaces reads and writes by the values that they would see, starting from `values`.
  absl::Status Thread(Function& function, VariableValues& values) {
    for (Node* next = function.first_node(); next != nullptr;) {
      Node& node = *std::exchange(next, next->next());
      const auto* once = node.As<ops::CallOnce>();
      const VariableNames touched = AccessOf(node).touched;
      if (node.As<ops::ReadVariable>()) {
        function.ReplaceUses(node.output(), values.at(VariableOf(node)));
      } else if (node.As<ops::AssignVariable>()) {
        values[VariableOf(node)] = node.input(1);
      } else if (!touched.empty()) {
        FL_RETURN_IF_ERROR(ThreadControlFlow(function, node, touched, values));
      } else if (once == nullptr || HasEffects(*model_.FindFunction(once->initializer.name))) {
        continue;
      }
      function.Erase(node);
    }
    return absl::OkStatus();
  }

  // A copy that takes the variables after its own inputs, and may give them after its outputs.
  absl::Status ThreadCallee(FunctionName& callee, const VariableNames& names, bool gives_them,
                            bool& has_effects) {
    std::string& copy_name = copies_[Cat(gives_them, Join(names, "\n"), "\n", callee.name)];
    if (copy_name.empty()) {
      FL_ASSIGN_OR_RETURN(Function * copy, CopyFunction(*model_.FindFunction(callee.name)));
      VariableValues values;
      for (const std::string& name : names) values[name] = copy->AddInput("", TypeOf(name));
      FL_RETURN_IF_ERROR(Thread(*copy, values));
      if (gives_them) copy->SetOutputs(ValuesOf(copy->outputs(), names, values));
      copy->RemoveDeadNodes();
      copy_name = copy->name();
    }
    callee.name = copy_name;
    has_effects |= HasEffects(*model_.FindFunction(copy_name));
    return absl::OkStatus();
  }

  absl::Status ThreadControlFlow(Function& function, Node& node, const VariableNames& names,
                                 VariableValues& values) {
    std::vector<Type> results;
    for (const Value* output : node.outputs()) results.push_back(output->type());
    for (const std::string& name : names) results.push_back(TypeOf(name));
    Op op = node.op();
    if (const auto* loop = node.As<ops::While>()) {
      if (!access_[loop->condition.name].written.empty()) {
        return Unsupported("--state-as-io cannot carry a variable that the condition of the loop ",
                           Quoted(node.origin()->layer), " writes");
      }
      ops::While threaded{loop->condition, loop->body, results};
      FL_RETURN_IF_ERROR(ThreadCallee(threaded.condition, names, false, threaded.has_effects));
      FL_RETURN_IF_ERROR(ThreadCallee(threaded.body, names, true, threaded.has_effects));
      op = threaded;
    } else if (const auto* choice = node.As<ops::If>()) {
      ops::If threaded{choice->then_branch, choice->else_branch, results};
      FL_RETURN_IF_ERROR(ThreadCallee(threaded.then_branch, names, true, threaded.has_effects));
      FL_RETURN_IF_ERROR(ThreadCallee(threaded.else_branch, names, true, threaded.has_effects));
      op = threaded;
    }
    FL_ASSIGN_OR_RETURN(
        const Node* added,
        function.AddNode(op, ValuesOf(node.inputs(), names, values), node.origin(), &node));
    auto output = added->outputs().begin();
    for (Value* old : node.outputs()) function.ReplaceUses(old, *output++);
    for (const std::string& name : names) values[name] = *output++;
    return absl::OkStatus();
  }

  absl::Status ThreadSignature(Signature& signature) {
    const Function& original = model_.FunctionOf(signature);
    const VariableAccess access = access_[original.name()];
    Values arguments(original.inputs().size());
    VariableValues values;
    std::vector<std::pair<std::string, std::pair<Type, Value**>>> inputs;
    for (size_t i = 0; i < arguments.size(); ++i) {
      inputs.push_back({signature.inputs[i], {original.inputs()[i]->type(), &arguments[i]}});
    }
    for (const std::string& name : access.touched) {
      inputs.push_back({"state_in_" + variables_[name].port, {TypeOf(name), &values[name]}});
    }
    FL_RETURN_IF_ERROR(SortByName(inputs));
    Function& function = model_.AddFunction(original.name());
    signature.inputs.clear();
    for (const auto& [name, input] : inputs) {
      signature.inputs.push_back(name);
      *input.second = function.AddInput(name, input.first);
    }

    Builder builder(function);
    Values results = builder.Inline(original, arguments);
    FL_RETURN_IF_ERROR(builder.status());
    function.SetOutputs(std::move(results));
    FL_RETURN_IF_ERROR(Thread(function, values));
    std::vector<std::pair<std::string, Value*>> outputs;
    for (size_t i = 0; i < signature.outputs.size(); ++i) {
      outputs.emplace_back(signature.outputs[i], function.outputs()[i]);
    }
    for (const std::string& name : access.written) {
      outputs.emplace_back("state_out_" + variables_[name].port, values[name]);
    }
    return SetOutputs(signature, function, std::move(outputs));
  }

  static absl::Status SetOutputs(Signature& signature, Function& function,
                                 std::vector<std::pair<std::string, Value*>> outputs) {
    FL_RETURN_IF_ERROR(SortByName(outputs));
    Values values;
    signature.outputs.clear();
    for (const auto& [name, value] : outputs) {
      signature.outputs.push_back(name);
      values.push_back(value);
    }
    function.SetOutputs(std::move(values));
    function.RemoveDeadNodes();
    signature.function = function.name();
    return absl::OkStatus();
  }

  absl::Status AddInitialState() {
    const auto is_not_zero = [](const auto& entry) {
      const std::optional<Tensor>& initial = entry.second.initial;
      return initial && std::any_of(initial->bytes().begin(), initial->bytes().end(),
                                    [](std::byte byte) { return byte != std::byte{0}; });
    };
    if (std::none_of(variables_.begin(), variables_.end(), is_not_zero)) return absl::OkStatus();
    Signature signature{"initial_state"};
    if (model_.FindSignature(signature.name).ok()) {
      return Unsupported("--state-as-io needs the signature name 'initial_state', which is taken");
    }
    Function& function = model_.AddFunction(signature.name);
    std::vector<std::pair<std::string, Value*>> outputs;
    for (const auto& [name, variable] : variables_) {
      if (!variable.initial) continue;
      outputs.emplace_back("state_out_" + variable.port, function.AddConstant(*variable.initial));
    }
    FL_RETURN_IF_ERROR(SetOutputs(signature, function, std::move(outputs)));
    model_.signatures().push_back(std::move(signature));
    return absl::OkStatus();
  }

  Model& model_;
  std::map<std::string, StateVariable> variables_;
  std::map<std::string, VariableAccess> access_;  // By function.
  std::map<std::string, std::string> copies_;
};

}  // namespace

absl::Status TurnStateIntoIo(Model& model) { return StateThreader(model).Run(); }

}  // namespace flatlite
