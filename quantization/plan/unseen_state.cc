#include "quantization/plan/unseen_state.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/compose/matching.h"
#include "graph/ops/state.h"
#include "reports/comparison/sample_runner.h"

namespace flatlite::quantization {
namespace {

constexpr std::string_view kUnseen =
    "it reads what another signature wrote to a variable, which no sample shows";

using Variables = std::set<std::string>;

// Empty for a handle that is passed in, and so may be of any variable.
std::string VariableOf(const Node& access) {
  const auto handle = Producer<ops::VarHandle>(access.input(0));
  return handle ? handle.node->As<ops::VarHandle>()->name : "";
}

Variables FilledByOthers(const Model& model, const Signature& reader) {
  Variables filled;
  for (const Signature& other : model.signatures()) {
    if (other.function == reader.function || other.inputs.empty()) continue;
    for (const Function* function : FunctionsOf(model, other)) {
      for (const Node& node : function->nodes()) {
        if (node.op().Is<ops::AssignVariable>() && node.input(1)->constant() == nullptr)
          filled.insert(VariableOf(node));
      }
    }
  }
  return filled;
}

class Spread {
 public:
  Spread(const Model& model, Variables& unseen, Statistics& statistics)
      : model_(model), unseen_(unseen), statistics_(statistics) {}

  // Whether any of its results depends on an unseen variable.
  bool Through(const Function& function, bool from_inputs) {
    const auto [entry, is_new] = results_.try_emplace({&function, from_inputs});
    if (!is_new) return entry->second;
    std::vector<bool> reached(function.value_id_limit());
    const auto is_reached = [&](const Value* value) { return value && reached[value->id()]; };
    for (const Value* input : function.inputs()) reached[input->id()] = from_inputs;
    for (const Node& node : function.nodes()) {
      if (!Reaches(node, std::ranges::any_of(node.inputs(), is_reached))) continue;
      if (node.op().Is<ops::AssignVariable>()) unseen_.insert(VariableOf(node));
      for (const Value* output : node.outputs()) {
        reached[output->id()] = true;
        statistics_[function][output->id()].needs_float = kUnseen;
      }
    }
    return entry->second = std::ranges::any_of(function.outputs(), is_reached);
  }

 private:
  bool Reaches(const Node& node, bool from_inputs) {
    if (node.op().Is<ops::ReadVariable>()) {
      const std::string name = VariableOf(node);
      return name.empty() || unseen_.contains(name) || unseen_.contains("");
    }
    bool reached = from_inputs;
    // Twice, since a loop's results feed its next iteration.
    for (int round = 0; round < 2; ++round) {
      for (const std::string& callee : node.op().callees()) {
        reached = Through(*model_.FindFunction(callee), reached) || reached;
      }
    }
    return reached;
  }

  const Model& model_;
  Variables& unseen_;
  Statistics& statistics_;
  std::map<std::pair<const Function*, bool>, bool> results_;
};

}  // namespace

void MarkReadersOfUnseenState(const Model& model, Statistics& statistics) {
  for (const Signature& signature : model.signatures()) {
    Variables unseen = FilledByOthers(model, signature);
    // What it stores of an unseen variable is unseen too, on its next call.
    for (size_t known = 0; known < unseen.size();) {
      known = unseen.size();
      Spread(model, unseen, statistics).Through(model.FunctionOf(signature), false);
    }
  }
}

}  // namespace flatlite::quantization
