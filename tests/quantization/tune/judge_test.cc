#include "quantization/tune/judge.h"

#include <gtest/gtest.h>

#include <cmath>

#include "support/status.h"
#include "tests/quantization/quantizing.h"

namespace flatlite::testing {
namespace {

using quantization::Contest;
using quantization::Judge;
using quantization::Verdict;

// Its error against a factor of 1 is known by hand.
Model ScaledBy(double factor) {
  return ModelOf(Cat("x = input f32[1,16]; return mul(x, ", Fixed(factor, 2), ")"));
}

TEST(Contest, IsLostOnlyBeyondChance) {
  const Verdict rival{.noise_by_sample = {1, 9, 1, 9}};
  const Contest contest{&rival, 1};
  EXPECT_TRUE(contest.IsLost({{1.1, 9.12, 1.1, 9.12}}));
  // The mean excess is 0.1 again, with a standard error of 0.58.
  EXPECT_FALSE(contest.IsLost({{2.1, 8.1, 2.1, 8.1}}));
  EXPECT_FALSE(contest.IsLost({{0.9, 8.9, 0.9, 8.9}}));
  EXPECT_FALSE(contest.IsLost({{100.0}}));
  EXPECT_FALSE(Contest().IsLost({{100.0, 100.0}}));
}

TEST(Judge, GivesUpOnALoserAndMeasuresAWinnerInFull) {
  const Model real = ScaledBy(1);
  const quantization::Calibration calibration{
      .kept = {{.signature = real.signatures()[0], .checking = RandomSamples(real, 30)}}};
  for (const int threads : {1, 3}) {
    const Judge judge = Must(Judge::Create(real, calibration, threads));
    const Verdict rival = Must(judge.Measure(ScaledBy(1.1)));
    EXPECT_NEAR(rival.worst_sqnr, 20, 0.01);
    EXPECT_TRUE(std::isinf(Must(judge.Measure(ScaledBy(1.2), {&rival, 0.96})).noise));
    const Verdict winner = Must(judge.Measure(ScaledBy(1.01), {&rival, 0.96}));
    EXPECT_NEAR(winner.worst_sqnr, 40, 0.01);
    EXPECT_EQ(winner.outputs.at(0).samples, 30);
  }
}

}  // namespace
}  // namespace flatlite::testing
