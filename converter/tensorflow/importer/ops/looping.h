// Loops that a composition needs where a count is known only as the model runs.
#pragma once

#include <functional>

#include "converter/tensorflow/importer/site.h"

namespace flatlite::importer {

// Replaces `state` by `step` of it while `test` holds, and returns the last. Each of the two gets a
// site in a function of its own, so it may use no value but the state, which must keep its shapes.
Values RepeatWhile(Site& in, std::string_view name, const Values& state,
                   const std::function<Value*(Site&, const Values&)>& test,
                   const std::function<Values(Site&, Values)>& step);

}  // namespace flatlite::importer
