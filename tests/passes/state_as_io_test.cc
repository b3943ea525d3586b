#include <gtest/gtest.h>

#include <string>

#include "graph/verifier.h"
#include "passes/loops/loops.h"
#include "tests/passes/expect_rewrite.h"
#include "tests/passes/loop_text.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

using PortNames = std::vector<std::string>;

constexpr char kReadTotal[] =
    "total = var_handle() name=\"a/total\"; old = read_variable(total) results=(f32[]);";

// The functions must end with "main", which this completes. The variable starts from `first`.
Model WithStateAsIo(std::string_view first, std::string functions) {
  functions.insert(functions.find("function main:;") + 15, "call_once() initializer=start;");
  Model model = ModelOf(Cat("function start:; assign_variable(var_handle() name=\"a/total\", ",
                            first, ");", functions));
  Must(TurnStateIntoIo(model));
  Must(Verify(model));
  EXPECT_EQ(OperatorsOf(model).find("var"), std::string::npos);
  return model;
}

std::vector<double> ScalarResults(const Model& model, const std::vector<float>& numbers) {
  std::vector<Tensor> inputs;
  for (const float number : numbers) inputs.push_back(Tensor::Scalar(number));
  std::vector<double> results;
  for (const Tensor& output : RunModel(model, inputs)) results.push_back(output.NumberAt(0));
  return results;
}

TEST(StateAsIo, AddsPortsInNaturalOrder) {
  const Model model = WithStateAsIo("0.0", Cat("function main:; x = input f32[];", kReadTotal,
                                               "assign_variable(total, add(old, x)); return "
                                               "mul(old, read_variable(total) results=(f32[]))"));
  ASSERT_EQ(model.signatures().size(), 1);
  EXPECT_EQ(model.signatures()[0].inputs, (PortNames{"state_in_a_total", "x"}));
  EXPECT_EQ(model.signatures()[0].outputs, (PortNames{"output_0", "state_out_a_total"}));
  EXPECT_EQ(ScalarResults(model, {2, 3}), (std::vector<double>{10, 5}));
}

TEST(StateAsIo, GivesAStartOtherThanZeroItsOwnSignature) {
  Model model = WithStateAsIo("7.0", Cat("function main:;", kReadTotal, "return neg(old)"));
  EXPECT_EQ(model.signatures()[0].outputs, PortNames{"output_0"});
  model.signatures().erase(model.signatures().begin());
  EXPECT_EQ(model.signatures()[0].name, "initial_state");
  EXPECT_EQ(ScalarResults(model, {}), std::vector<double>{7});
}

std::string LoopWithEffects(const LoopParts& loop) {
  std::string text = loop.Text();
  return text.insert(text.find(" condition="), " has_effects=true");
}

TEST(StateAsIo, CarriesStateThroughBranchesInLoops) {
  const Model model = WithStateAsIo(
      "0.0",
      Cat("function twice:;", kReadTotal, "assign_variable(total, add(old, old)); return old;",
          "function idle:; return 0.0;",
          LoopWithEffects({"",
                           {{"seen", "f32[]", "0.0", "add(seen, got)"}},
                           "seen_last",
                           "got = if(less(i, 2)) then_branch=twice else_branch=idle "
                           "results=(f32[]) has_effects=true;"})));
  EXPECT_EQ(ScalarResults(model, {3}), (std::vector<double>{9, 12}));
}

TEST(StateAsIo, RefusesWhatItCannotCarry) {
  const auto refuses = [](const std::string& text, std::string_view words) {
    Model model = ModelOf(text);
    ExpectError(TurnStateIntoIo(model), absl::StatusCode::kUnimplemented, words);
  };
  refuses(Cat("state_in_a_total = input f32[];", kReadTotal, "return old"), "which is taken");
  std::string writing_test = LoopWithEffects({.results = "i_last"});
  writing_test.insert(writing_test.find("return"), "assign_variable(var_handle() name=v, 1.0);");
  refuses(writing_test, "the condition of the loop");
}

}  // namespace
}  // namespace flatlite::testing
