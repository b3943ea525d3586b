// Loops that a composition needs where a count is known only as the model runs.
#pragma once

#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/builder.h"

namespace flatlite {

// Replaces `state` by `step` of it while `test` holds, and returns the last. Each of the two gets a
// builder for a function of its own, so it may use only the state, which must keep its shapes.
Values RepeatWhile(Builder& builder, std::string_view name, const Values& state,
                   const std::function<Value*(Builder&, const Values&)>& test,
                   const std::function<Values(Builder&, Values)>& step);

// The While nodes that share their condition and body with no other node, so that these can be
// changed in place. Inner loops come first.
std::vector<std::pair<Function*, Node*>> LoopsWithOwnFunctions(const Model& model);

}  // namespace flatlite
