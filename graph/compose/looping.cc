#include "graph/compose/looping.h"

#include <map>
#include <string>

#include "graph/ops/control.h"
#include "support/text.h"

namespace flatlite {

Values RepeatWhile(Builder& builder, std::string_view name, const Values& state,
                   const std::function<Value*(Builder&, const Values&)>& test,
                   const std::function<Values(Builder&, Values)>& step) {
  if (!builder.ok()) return state;
  Model& model = builder.function().model();
  Builder condition(model.AddFunction(Cat(name, "_goes_on")), builder.folder());
  Builder body(model.AddFunction(name), builder.folder());
  condition.SetOrigin(builder.origin());
  body.SetOrigin(builder.origin());
  ops::While loop{{condition.function().name()}, {body.function().name()}};
  for (const Value* value : state) {
    loop.results.push_back(value->type());
    condition.function().AddInput("", value->type());
    body.function().AddInput("", value->type());
  }
  condition.function().SetOutputs({test(condition, condition.function().inputs())});
  body.function().SetOutputs(step(body, body.function().inputs()));
  builder.Fail(condition.status());
  builder.Fail(body.status());
  return builder.EmitAll(loop, state, static_cast<int>(state.size()));
}

std::vector<std::pair<Function*, Node*>> LoopsWithOwnFunctions(const Model& model) {
  std::map<std::string, int> callers;
  for (const Signature& signature : model.signatures()) ++callers[signature.function];
  std::vector<std::pair<Function*, Node*>> loops;
  for (Function* function : model.CalleesFirst()) {
    for (Node* node = function->first_node(); node != nullptr; node = node->next()) {
      for (const std::string& callee : node->op().callees()) ++callers[callee];
      if (node->op().Is<ops::While>()) loops.emplace_back(function, node);
    }
  }
  std::erase_if(loops, [&](const std::pair<Function*, Node*>& entry) {
    const ops::While& loop = *entry.second->As<ops::While>();
    return callers[loop.condition.name] + callers[loop.body.name] > 2;
  });
  return loops;
}

}  // namespace flatlite
