// Tests of rules and passes on a few lines of the text form. Each also runs the graph before and
// after on random inputs.
#pragma once

#include <functional>
#include <initializer_list>
#include <string_view>

#include "absl/status/status.h"
#include "graph/model.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {

// One rule of Simplify, by name, turns `before` into exactly `after`.
void ExpectRewrite(std::string_view rule, std::string_view before, std::string_view after);

using Pass = std::function<absl::Status(Model&)>;

struct PassCase {
  std::string_view what;
  std::string_view graph;      // Lines may also end with ';'.
  std::string_view operators;  // That are left, in order. Empty for "the same as before".
};
inline constexpr std::string_view kUnchanged;

// Returns the model as the pass leaves it.
Model ExpectKeepsNumbers(const Pass& pass, std::string_view graph, double tolerance = 1e-5);

void ExpectOperators(const Pass& pass, std::initializer_list<PassCase> cases);

}  // namespace flatlite::testing
