#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "passes/simplify/rules.h"
#include "support/text.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

TEST(RewritesPage, NamesEveryRuleOfSimplify) {
  std::stringstream page;
  page << std::ifstream(TestData("../docs/rewrites.md")).rdbuf();
  for (const Rule& rule : AllSimplifyingRules()) {
    EXPECT_NE(page.str().find(Cat('`', rule.name, '`')), std::string::npos) << rule.name;
  }
}

}  // namespace
}  // namespace flatlite::testing
