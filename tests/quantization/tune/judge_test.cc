#include "quantization/tune/judge.h"

#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "support/status.h"
#include "tests/quantization/quantizing.h"

namespace flatlite::testing {
namespace {

using quantization::Judge;
using quantization::Verdict;

// Its error against a factor of 1 is known by hand.
Model ScaledBy(double factor) {
  return ModelOf(Cat("x = input f32[1,16]; return mul(x, ", std::to_string(factor), ")"));
}

TEST(Verdict, BeatsAnotherOnlyBeyondChance) {
  const Verdict rival{.noise_by_sample = {1, 9, 1, 9}};
  const auto beats = [&](const std::vector<double>& noise) { return rival.ClearlyBeats(noise); };
  EXPECT_TRUE(beats({1.1, 9.12, 1.1, 9.12}));
  // The mean excess is 0.1 again, with a standard error of 0.58.
  EXPECT_FALSE(beats({2.1, 8.1, 2.1, 8.1}));
  EXPECT_FALSE(beats({0.9, 8.9, 0.9, 8.9}));
  EXPECT_FALSE(beats({1, 9, 1, 9}));
  EXPECT_FALSE(beats({100}));
}

TEST(Judge, GivesUpOnALoserAndMeasuresAWinnerInFull) {
  const Model real = ScaledBy(1);
  const quantization::Calibration calibration{
      .kept = {{.signature = real.signatures()[0], .checking = RandomSamples(real, 30)}}};
  for (const int threads : {1, 3}) {
    const Judge judge = Must(Judge::Create(real, calibration, threads));
    const Verdict rival = Must(judge.Measure(ScaledBy(1.1)));
    EXPECT_NEAR(rival.worst_sqnr, 20, 0.01);
    EXPECT_TRUE(std::isinf(Must(judge.MeasureAgainst(ScaledBy(1.2), rival)).noise));
    const Verdict winner = Must(judge.MeasureAgainst(ScaledBy(1.01), rival));
    EXPECT_NEAR(winner.worst_sqnr, 40, 0.01);
    EXPECT_EQ(winner.outputs.at(0).samples, 30);
  }
}

// The verdict on a model that errs by 0.2 on the first eighth of the samples and is exact on the
// rest, against one that errs by 0.1 on all.
Verdict OnSortedSamples(const std::string& start) {
  const auto model = [&](const char* result) {
    return ModelOf(Cat("x = input f32[1];", start, "return ", result));
  };
  const Model real = model("abs(x)");
  Samples sorted;
  for (int i = 0; i < 256; ++i) sorted.push_back({Tensor::Of<float>({1}, {i < 32 ? -1.0F : 1.0F})});
  const quantization::Calibration calibration{
      .kept = {{.signature = real.signatures()[0], .checking = sorted}}};
  const Judge judge = Must(Judge::Create(real, calibration, 1));
  const Verdict rival = Must(judge.Measure(model("mul(abs(x), 1.1)")));
  return Must(judge.MeasureAgainst(model("maximum(x, mul(x, -1.2))"), rival));
}

TEST(Judge, DoesNotGiveUpOnTheFirstOfSortedSamples) {
  const double expected = -10 * std::log10(0.2 * 0.2 / 8);
  EXPECT_NEAR(OnSortedSamples("").worst_sqnr, expected, 0.01);
  // With state, the samples have to run in their order.
  EXPECT_NEAR(OnSortedSamples("h = var_handle() name=v; assign_variable(h, x);").worst_sqnr,
              expected, 0.01);
}

TEST(Judge, GivesNoFinalMeasureOfAModelThatFollowedFloatsChoices) {
  for (const auto& [result, is_final] :
       {std::pair{"neg(x)", true}, {"gather(x, arg_max(x, 0))", false}}) {
    const Model real = ModelOf(Cat("x = input f32[16]; return ", result));
    const quantization::Calibration calibration{
        .kept = {{.signature = real.signatures()[0], .checking = RandomSamples(real, 4)}}};
    const Judge judge = Must(Judge::Create(real, calibration, 1));
    EXPECT_EQ(judge.AsComparison(Must(judge.Measure(real))).has_value(), is_final) << result;
  }
}

}  // namespace
}  // namespace flatlite::testing
