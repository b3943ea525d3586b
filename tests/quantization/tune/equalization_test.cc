#include "quantization/tune/equalization.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/quantization/tune/tuning.h"

namespace flatlite::quantization {
namespace {

TEST(Equalization, PassesThroughWhatCommutesWithAFactor) {
  for (const char* between : {
           "m = clamp(h) lo=0",
           "m = clamp(h) lo=0 hi=6",
           "m = leaky_relu(h)",
           "m = max_pool2d(h) size=[2,2]",
           "m = mean(h, [1]) keep_dims=true",
           "m = pad(h, [[0,0],[1,1],[1,1],[0,0]])",
           "c = constant f32[2] [0.2, 0.01]\nm = add(h, c)",
           "m = mul(h, logistic(x))",
           "m = add(h, conv2d(x, f32[2,1,1,2]=[1,1,0.01,0.02]))",
       }) {
    SCOPED_TRACE(between);
    Tuning tuning(Uneven(between));
    EXPECT_EQ(Equalize(tuning.model, tuning.policy, tuning.statistics), 1);
    tuning.ExpectUnchangedNumbers();
    EXPECT_LT(NodeOf(tuning.model, "y").input(1)->constant()->NumberAt(1), 10);
  }
}

TEST(Equalization, StopsAtWhatDoesNot) {
  for (const char* between : {
           "m = tanh(h)",
           "m = clamp(h) lo=-1 hi=1",
           "m = add(h, 0.01)",
           "m = add(h, x)",
           "m = mul(h, h)",
           "m = transpose(h, [0,2,1,3])\nunused = softmax(h)",
           "m = pad(h, [[0,0],[1,1],[1,1],[0,0]], 0.5)",
           "m = sub(h, mean(h, [1,2,3]))",
       }) {
    SCOPED_TRACE(between);
    Tuning tuning(Uneven(between));
    EXPECT_EQ(Equalize(tuning.model, tuning.policy, tuning.statistics), 0);
  }
  Tuning returned(Uneven("m = leaky_relu(h)", "y, m"));
  EXPECT_EQ(Equalize(returned.model, returned.policy, returned.statistics), 0);
}

// Without it the weak channel keeps 8 levels, which gives under 20 dB.
TEST(Equalization, RescuesAWeakChannel) {
  const Quantized result = QuantizeText(Uneven("m = leaky_relu(h)"));
  EXPECT_THAT(result.report.methods, ::testing::Contains("equalization"));
  EXPECT_GT(WorstSqnr(result), 34);
}

}  // namespace
}  // namespace flatlite::quantization
