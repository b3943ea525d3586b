#include "graph/compose/looping.h"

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

}  // namespace flatlite
