#include "passes/settle_variables.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "graph/verifier.h"
#include "support/text.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

// Gives the operators that are left, after checking three calls in a row.
std::string Settled(std::string_view functions, std::string_view body,
                    bool only_unchanged = false) {
  const Model original = ModelOf(Cat(R"(
      function start:
        assign_variable(var_handle() name="v", [1.0, 2.0])
        return
      )",
                                     functions, R"(
      function main:
        x = input f32[2]
        call_once() initializer=start
        v = var_handle() name="v"
      )",
                                     body));
  Model model = original.Clone();
  if (only_unchanged) {
    FreezeUnchangedVariables(model);
  } else {
    Must(SettleVariables(model));
  }
  Must(Verify(model));
  Interpreter before(original);
  Interpreter after(model);
  for (uint32_t call = 0; call < 3; ++call) {
    const std::vector<Tensor> inputs = RandomInputs(original, call);
    ExpectClose(Must(after.Run(model.signatures()[0], inputs))[0],
                Must(before.Run(original.signatures()[0], inputs))[0]);
  }
  return OperatorsOf(model);
}

constexpr std::string_view kReadAndReturn =
    "\nr = read_variable(v) results=(f32[2])\nreturn mul(x, r)";

std::string LoopThat(std::string_view also) {
  return Cat(R"(
      function more:
        i = input i32[]
        h = input f32[2]
        return less(i, 3)
      function step:
        i = input i32[]
        h = input f32[2]
        v = var_handle() name="v"
        r = read_variable(v) results=(f32[2])
        )",
             also, R"(
        return add(i, 1), mul(h, r))");
}

constexpr std::string_view kRunLoop =
    "\nn, y = while(0, x) condition=more body=step results=(i32[], f32[2]) "
    "has_effects=true\nreturn y";

TEST(SettleVariables, DropsOneThatIsWrittenBeforeItIsRead) {
  EXPECT_EQ(Settled("", Cat("assign_variable(v, [3.0, 4.0])", kReadAndReturn)), "mul");
  EXPECT_EQ(Settled("", Cat("assign_variable(v, tanh(x))", kReadAndReturn)), "tanh mul");
}

TEST(SettleVariables, HandsAConstantIntoALoop) {
  EXPECT_EQ(Settled(LoopThat(""), Cat("assign_variable(v, [3.0, 4.0])", kRunLoop)),
            "less add mul while");
}

TEST(SettleVariables, MasksPrunedWeightsOnce) {
  EXPECT_EQ(
      Settled("", Cat("assign_variable(v, mul(read_variable(v) results=(f32[2]), [0.0, 1.0]))",
                      kReadAndReturn)),
      "mul");
}

TEST(FreezeUnchangedVariables, TakesOnlyThoseThatGetTheirOwnValue) {
  const auto assigning = [](std::string_view value) {
    return Settled("",
                   Cat("old = read_variable(v) results=(f32[2]); assign_variable(v, ", value, ")",
                       kReadAndReturn),
                   true);
  };
  EXPECT_EQ(assigning("old"), "mul");
  EXPECT_THAT(assigning("neg(old)"), ::testing::HasSubstr("read_variable"));
}

TEST(SettleVariables, KeepsState) {
  for (const std::string& operators : {
           Settled(
               "",
               "r = read_variable(v) results=(f32[2])\nassign_variable(v, x)\nreturn mul(x, r)"),
           Settled("", Cat("assign_variable(v, mul(read_variable(v) results=(f32[2]), [0.5, 1.0]))",
                           kReadAndReturn)),
           Settled(LoopThat("assign_variable(v, h)"),
                   Cat("assign_variable(v, [3.0, 4.0])", kRunLoop)),
           Settled(LoopThat(""), Cat("assign_variable(v, tanh(x))", kRunLoop)),
       }) {
    EXPECT_THAT(operators, ::testing::HasSubstr("read_variable"));
  }
}

}  // namespace
}  // namespace flatlite::testing
