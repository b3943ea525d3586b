#include "converter/tensorflow/importer/ops/looping.h"

#include "converter/tensorflow/importer/session.h"
#include "graph/ops/control.h"

namespace flatlite::importer {

Values RepeatWhile(Site& in, std::string_view name, const Values& state,
                   const std::function<Value*(Site&, const Values&)>& test,
                   const std::function<Values(Site&, Values)>& step) {
  if (!in.ok()) return state;
  Site condition(in.session(), in.session().model().AddFunction(Cat(name, "_goes_on")), in.node(),
                 {});
  Site body(in.session(), in.session().model().AddFunction(name), in.node(), {});
  ops::While loop{{condition.function().name()}, {body.function().name()}};
  for (const Value* value : state) {
    loop.results.push_back(value->type());
    condition.function().AddInput("", value->type());
    body.function().AddInput("", value->type());
  }
  condition.function().SetOutputs({test(condition, condition.function().inputs())});
  body.function().SetOutputs(step(body, body.function().inputs()));
  in.Fail(condition.status());
  in.Fail(body.status());
  return in.EmitAll(loop, state, static_cast<int>(state.size()));
}

}  // namespace flatlite::importer
