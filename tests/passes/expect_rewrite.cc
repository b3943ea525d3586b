#include "tests/passes/expect_rewrite.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "graph/text_form.h"
#include "graph/verifier.h"
#include "passes/passes.h"
#include "passes/simplify/rules.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {

Model ExpectKeepsNumbers(const Pass& pass, std::string_view graph, double tolerance) {
  const Model before = ModelOf(graph);
  Model after = before.Clone();
  Must(pass(after));
  SCOPED_TRACE(Print(after));
  Must(Verify(after));
  ExpectSameNumbers(after, before, tolerance);
  return after;
}

void ExpectRewrite(std::string_view rule, std::string_view before, std::string_view after) {
  const Rule found = FindRule(rule);
  const Pass pass = [&](Model& model) {
    return Rewrite(*model.functions().front(), {&found, 1}, FoldConstants).status();
  };
  EXPECT_EQ(Print(ExpectKeepsNumbers(pass, before)), Print(ModelOf(after)));
}

void ExpectOperators(const Pass& pass, std::initializer_list<PassCase> cases) {
  for (const PassCase& test : cases) {
    SCOPED_TRACE(test.what);
    try {
      const Model after = ExpectKeepsNumbers(pass, test.graph);
      const std::string expected =
          test.operators.empty() ? OperatorsOf(ModelOf(test.graph)) : std::string(test.operators);
      EXPECT_EQ(OperatorsOf(after), expected) << Print(after);
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

}  // namespace flatlite::testing
