#include "reports/comparison/compare.h"

#include <gtest/gtest.h>

#include <string>

#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

absl::StatusOr<Comparison> CompareOn(const Model& expected, const Model& actual,
                                     std::vector<Sample> samples) {
  MemorySamples stream(std::move(samples));
  Monitor silent;
  return Compare(expected, actual, stream, {}, silent);
}

Model Shifted(std::string_view shift) {
  return ModelOf(
      Cat("x = input f32[1,2]\nsame = mul(x, 1.0)\nmoved = add(same, ", shift, ")\nreturn moved"));
}

TEST(Compare, GivesEachOutputAndLayer) {
  const Comparison comparison = Must(CompareOn(
      Shifted("0.0"), Shifted("[1.0, 0.0]"),
      {{Tensor::Of<float>({1, 2}, {6, 8})}, {Tensor::Of<float>({1, 2}, {7, 7.1414284F})}}));
  EXPECT_EQ(comparison.samples, 2);
  ASSERT_EQ(comparison.outputs.size(), 1);
  EXPECT_NEAR(comparison.outputs[0].difference.sqnr, 20, 1e-4);  // 200 over 2.
  EXPECT_EQ(comparison.outputs[0].top1.same, 1);
  EXPECT_EQ(comparison.outputs[0].top1.total, 2);
  ASSERT_EQ(comparison.layers.size(), 2);
  EXPECT_EQ(comparison.layers[0].difference.sqnr, kMaxSqnr);
  EXPECT_EQ(FirstDifferentLayer(comparison, 1e-4)->layer, "moved");
}

TEST(Compare, MatchesInputsByName) {
  const Model ours = ModelOf("a = input f32[2]\nb = input f32[2]\nreturn sub(a, b)");
  const Model theirs = ModelOf("b = input f32[2]\na = input f32[2]\nreturn sub(a, b)");
  EXPECT_EQ(Must(CompareOn(ours, theirs, {RandomInputs(ours, 1)})).outputs[0].difference.unequal,
            0);
}

TEST(Compare, CountsAnOutputOfAnotherSize) {
  const auto above = [](std::string_view least) {
    return ModelOf(Cat("x = input f32[3]\nreturn where(greater(x, ", least, "))"));
  };
  const OutputDifference output =
      Must(CompareOn(above("0.0"), above("1.5"),
                     {{Tensor::Of<float>({3}, {1, 2, 3})}, {Tensor::Of<float>({3}, {2, 2, 3})}}))
          .outputs.at(0);
  EXPECT_EQ(output.sizes.same, 1);
  EXPECT_EQ(output.sizes.total, 2);
}

// The scores 6 and 8 are 1 from their mean, and each is 2 off once that is taken away.
TEST(Compare, JudgesAnIndexByTheScoresThatDecideIt) {
  const auto best_of = [](std::string_view shift) {
    return ModelOf(Cat("x = input f32[1,2]\nreturn arg_max(add(x, ", shift, "), 1)"));
  };
  const OutputDifference output = Must(CompareOn(best_of("100.0"), best_of("[4.0, 0.0]"),
                                                 {{Tensor::Of<float>({1, 2}, {6, 8})}}))
                                      .outputs[0];
  EXPECT_EQ(output.difference.unequal, 1);
  EXPECT_NEAR(output.deciding_sqnr.value_or(0), -6.0206, 1e-3);
  EXPECT_EQ(output.choices.same, 0);
}

// A near tie goes the other way, and picks another row.
TEST(Compare, TellsATieFromAWrongResult) {
  const auto row_of_best = [](std::string_view shift) {
    return ModelOf(
        Cat("x = input f32[3]\nreturn gather([1.0, -1.0, 5.0], arg_max(add(x, ", shift, "), 0))"));
  };
  const OutputDifference output =
      Must(CompareOn(row_of_best("0.0"), row_of_best("[0.0, 0.002, 0.0]"),
                     {{Tensor::Of<float>({3}, {1, 0.999F, -2})}}))
          .outputs[0];
  EXPECT_NEAR(output.difference.sqnr, -6.0206, 1e-3);
  EXPECT_GT(output.judged_sqnr, 60);
}

// Each step takes the best of the row that the step before chose.
Model Generator(std::string_view table) {
  return ModelOf(Cat(R"(
      function more:
        i = input i32[]
        token = input i32[]
        return less(i, 4)
      function step:
        i = input i32[]
        token = input i32[]
        table = constant f32[3,3] )",
                     table, R"(
        return add(i, 1), arg_max(gather(table, token), 0)
      function main:
        first = input i32[]
        n, last = while(0, first) condition=more body=step results=(i32[], i32[])
        return last)"));
}

TEST(Compare, FollowsTheFirstModelsTokensPastADifference) {
  const Model expected = Generator("[0, 9, 0,  4, 0, 4.01,  9, 0, 0]");
  const Model actual = Generator("[0, 9, 0,  4.02, 0, 4.01,  9, 0, 0]");
  const OutputDifference output =
      Must(CompareOn(expected, actual, {{Tensor::Scalar<int32_t>(0)}})).outputs[0];
  EXPECT_EQ(output.difference.unequal, 1);
  EXPECT_EQ(output.choices.same, 1);
  EXPECT_EQ(output.choices.total, 4);
  EXPECT_GT(output.judged_sqnr, 50);
}

TEST(Compare, StopsAnEndlessLoop) {
  const Model endless = ModelOf(R"(
      function more:
        x = input f32[]
        return less(x, 9.0)
      function step:
        x = input f32[]
        return tanh(x)
      function main:
        x = input f32[]
        return while(x) condition=more body=step results=(f32[]))");
  MemorySamples stream({RandomInputs(endless, 1)});
  Monitor silent;
  ExpectError(Compare(endless, endless, stream, {.max_loop_iterations = 100}, silent).status(),
              absl::StatusCode::kUnimplemented, "100 iterations");
}

TEST(Compare, RefusesModelsWithOtherOutputs) {
  const Model two = ModelOf("x = input f32[1,2]\nreturn x, tanh(x)");
  ExpectError(CompareOn(two, Shifted("0.0"), {RandomInputs(two, 1)}).status(),
              absl::StatusCode::kInvalidArgument, "one has 2 outputs");
}

TEST(Compare, RefusesNoSamples) {
  ExpectError(CompareOn(Shifted("0.0"), Shifted("0.0"), {}).status(), absl::StatusCode::kDataLoss,
              "no samples");
}

}  // namespace
}  // namespace flatlite::testing
