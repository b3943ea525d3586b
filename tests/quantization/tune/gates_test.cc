#include "quantization/tune/gates.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/quantization/tune/tuning.h"

namespace flatlite::quantization {
namespace {

// The wide last layer leaves room for a copy of the first.
std::string Gated(std::string_view activation) {
  return Cat(R"(
      x = input f32[1,4,4,3]
      w = constant f32[4,1,1,3] random(-4, 4)
      b = constant f32[4] random
      h = conv2d(x, w, b)
      v = constant f32[128,1,1,4] random
      y = conv2d()",
             activation, ", v)\nreturn y");
}

TEST(Gates, SplitIntoTwoLayers) {
  for (const auto& [activation, operators] :
       {std::pair("hard_swish(h)", "conv2d conv2d mul conv2d"),
        std::pair("mul(h, logistic(h))", "conv2d conv2d logistic mul conv2d")}) {
    Tuning tuning(Gated(activation));
    EXPECT_EQ(Must(SplitGates(tuning.model, 1, tuning.policy, tuning.statistics)), 1);
    EXPECT_EQ(OperatorsOf(tuning.model), operators);
    tuning.ExpectUnchangedNumbers();
  }
}

TEST(Gates, StayWholeWhereTheLayerHasOtherReaders) {
  Tuning tuning(Gated("add(h, hard_swish(h))"));
  EXPECT_EQ(Must(SplitGates(tuning.model, 1, tuning.policy, tuning.statistics)), 0);
}

TEST(Gates, StayWholeWhereTheFileWouldGrowMuch) {
  Tuning tuning(Uneven("m = hard_swish(h)"));
  EXPECT_EQ(Must(SplitGates(tuning.model, 1, tuning.policy, tuning.statistics)), 0);
}

TEST(Gates, AHardSwishIsComposed) {
  Tuning tuning(Gated("hard_swish(h)"));
  Must(ExpandHardSwish(tuning.model, tuning.policy, tuning.statistics));
  EXPECT_EQ(OperatorsOf(tuning.model), "conv2d add mul mul conv2d");
  tuning.ExpectUnchangedNumbers();
}

}  // namespace
}  // namespace flatlite::quantization
