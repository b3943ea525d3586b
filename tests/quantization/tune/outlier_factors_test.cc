#include "quantization/tune/outlier_factors.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "quantization/tune/equalization.h"
#include "tests/quantization/tune/tuning.h"

namespace flatlite::quantization {
namespace {

// One channel of the residual is 300 times the others in a few samples.
TEST(OutlierFactors, RescueANormalizationWithOutliers) {
  constexpr std::string_view kText = R"(
      x = input f32[1,4]
      w = constant f32[4,4] [300,0,0,0, 0,1,0.5,0, 0,0,1,0.5, 0,0.5,0,1]
      h = fully_connected(x, w)
      r = rsqrt(add(mean(square(h), [1]) keep_dims=true, 0.01))
      v = constant f32[4,4] random
      y = fully_connected(mul(h, r), v)
      return y)";
  Samples samples = RandomSamples(ModelOf(kText), 96);
  for (size_t i = 0; i < samples.size(); ++i) samples[i][0].mutable_data<float>()[0] = i % 8 == 0;
  const Quantized mixed = QuantizeText(kText, kInt8, &samples);
  EXPECT_GT(WorstSqnr(mixed.real, mixed.model, samples), 25);
  EXPECT_EQ(NodeOf(mixed.model, "y").output()->dtype(), DType::kI8);
  EXPECT_TRUE(mixed.report.repair);

  const Quantized strict =
      QuantizeText(kText, {.quantize = QuantizeMode::kInt8, .integer_only = true}, &samples);
  EXPECT_TRUE(strict.report.shortfall);
}

TEST(OutlierFactors, LetOutliersMoveIntoTheWeightsOnBothSides) {
  Tuning tuning(Uneven("m = elu(h)", "tanh(y)"));
  tuning.policy.only_products = true;
  Must(AddOutlierFactors(tuning.model, tuning.statistics));
  EXPECT_GE(Equalize(tuning.model, tuning.policy, tuning.statistics), 2);
  RemoveIdleFactors(tuning.model);
  tuning.ExpectUnchangedNumbers();
  EXPECT_THAT(OperatorsOf(tuning.model), ::testing::StartsWith("conv2d mul elu mul depthwise"));
}

TEST(OutlierFactors, LeaveNothingBehindUnused) {
  Tuning tuning(Uneven("m = elu(h)"));
  Must(AddOutlierFactors(tuning.model, tuning.statistics));
  RemoveIdleFactors(tuning.model);
  EXPECT_EQ(OperatorsOf(tuning.model), "conv2d elu depthwise_conv2d");
}

}  // namespace
}  // namespace flatlite::quantization
