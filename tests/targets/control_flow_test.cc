#include <gtest/gtest.h>

#include "targets/litert/workarounds.h"
#include "tests/passes/expect_rewrite.h"
#include "tests/passes/loop_text.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

std::string BranchOf(std::string_view lines, std::string_view results) {
  return Cat("function branch:; x = input f32[n];", lines, "; function main:; x = input f32[n];",
             "a, b = if(less(sum(x, [0]), 0.0), x) then_branch=branch else_branch=branch results=(",
             results, "); return a, b");
}

TEST(ControlFlowCopies, BranchResultsAreTheirOwnAndComputedAsItRuns) {
  ExpectOperators(
      litert::CopyAroundControlFlow,
      {
          {"a result twice", BranchOf("y = neg(x); return y, y", "f32[n], f32[n]"),
           "neg shape reshape sum less if"},
          {"a shape", BranchOf("return neg(x), shape(x)", "f32[n], i32[1]"),
           "neg shape select reshape sum less if"},
          {"a string", BranchOf("return x, \"a\"", "f32[n], string[]"),
           "reshape select reshape reshape sum less if"},
          {"a size", BranchOf("return x, sum(shape(x), [0])", "f32[n], i32[]"),
           "shape sum reshape select reshape reshape sum less if"},
          {"an input twice", BranchOf("return x, x", "f32[n], f32[n]"), kUnchanged},
          {"separate results", BranchOf("return neg(x), 1.0", "f32[n], f32[]"), kUnchanged},
      });
}

TEST(ControlFlowCopies, LoopStateIsCopiedWhereItMovesOrGrows) {
  const auto loop = [](std::string_view type, std::string_view next_a, std::string_view next_b) {
    return LoopParts{"x = input f32[1];",
                     {{"a", type, "x", next_a}, {"b", type, "neg(x)", next_b}},
                     "a_last, b_last"}
        .Text();
  };
  ExpectOperators(litert::CopyAroundControlFlow,
                  {
                      {"swapped", loop("f32[1]", "b", "a"), "less add reshape reshape neg while"},
                      {"growing", loop("f32[?]", "concat(a, b)", "b"),
                       "less add concat shape select reshape neg while"},
                      {"broadcast", loop("f32[?]", "mul(a, b)", "b"), kUnchanged},
                      {"in place", loop("f32[1]", "a", "sin(a)"), kUnchanged},
                  });
}

TEST(ControlFlowCopies, VariableOfUnknownSizeIsHeldAsIntegersWithoutARank) {
  const auto variable = [](std::string_view type) {
    return Cat("x = input ", type, "; v = var_handle() name=v; assign_variable(v, x);",
               "return read_variable(v) results=(", type, ")");
  };
  const Model model = ExpectKeepsNumbers(litert::CopyAroundControlFlow, variable("f32[?,2]"));
  EXPECT_EQ(OperatorsOf(model), "var_handle bitcast assign_variable read_variable bitcast");
  EXPECT_EQ(model.functions()[0]->last_node()->input(0)->rank(), -1);
  ExpectOperators(litert::CopyAroundControlFlow,
                  {{"of known size", variable("f32[3,2]"), kUnchanged}});
}

}  // namespace

}  // namespace flatlite::testing
