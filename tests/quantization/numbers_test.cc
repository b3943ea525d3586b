// The quantizer's arithmetic, against values worked out by hand.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "graph/rounding.h"
#include "quantization/measure/patches.h"
#include "quantization/measure/statistics.h"
#include "quantization/plan/weights.h"
#include "quantization/tune/clipping.h"
#include "reports/comparison/tally.h"
#include "tests/quantization/quantizing.h"

namespace flatlite::quantization {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using testing::ModelOf;
using testing::NodeOf;
using testing::NumbersOf;
using ::testing::Pointwise;

TEST(Parameters, CoverTheRangeAndZero) {
  EXPECT_EQ(*ParametersFor({-27.5F, 100}, DType::kI8), (Quantization{{0.5F}, {-73}}));
  EXPECT_EQ(*ParametersFor({400, 510}, DType::kI8), (Quantization{{2}, {-128}}));
  EXPECT_EQ(*ParametersFor({-510, -400}, DType::kI8), (Quantization{{2}, {127}}));
  EXPECT_EQ(*ParametersFor({-65534, 3}, DType::kI16), (Quantization{{2}, {0}}));
}

TEST(Parameters, StayUsableAtTheExtremes) {
  EXPECT_FLOAT_EQ(ParametersFor({0, 0}, DType::kI8)->scale(), 1.0F / 255);
  for (const Range range : {Range{0, 1e-40F}, Range{-3e38F, 3e38F}}) {
    const float scale = ParametersFor(range, DType::kI8)->scale();
    EXPECT_TRUE(std::isnormal(scale * scale)) << scale;
  }
}

TEST(QuantizeTensor, RoundsHalfAwayAndSaturates) {
  const Tensor real = Tensor::Of<float>({6}, {0.25F, -0.25F, 0.2F, 1000, -kInfinity, NAN});
  const Tensor levels = QuantizeTensor(real, DType::kI8, PerTensor(0.5F, 10));
  EXPECT_EQ(levels.ToInts(), (Ints{11, 9, 10, 127, -128, -128}));
  EXPECT_THAT(NumbersOf(RealTensor(levels)), ElementsAre(0.5, -0.5, 0, 58.5, -69, -69));
}

TEST(QuantizeTensor, FollowsTheChannelAxis) {
  const Tensor real = Tensor::Of<float>({2, 2}, {4, 4, 8, 8});
  EXPECT_EQ(QuantizeTensor(real, DType::kI8, PerChannel({1, 2}, 0)).ToInts(), (Ints{4, 4, 4, 4}));
  EXPECT_EQ(QuantizeTensor(real, DType::kI8, PerChannel({1, 2}, 1)).ToInts(), (Ints{4, 2, 8, 4}));
}

TEST(RangeOf, FindsAnExtremeAnywhereAndSkipsNaNs) {
  for (int position = 0; position < 70; ++position) {
    std::vector<float> numbers(70, 1);
    numbers[position] = -5;
    numbers[(position + 1) % 70] = NAN;
    numbers[(position + 2) % 70] = 7;
    const Range range = RangeOf(numbers);
    EXPECT_EQ(std::pair(range.lo, range.hi), std::pair(-5.0F, 7.0F)) << position;
  }
}

TEST(WeightScales, FollowEachRowOrTheLargest) {
  std::vector<float> weights(80, 0);
  weights[3] = -254;
  weights[50] = 63.5F;
  const Tensor rows = Tensor::Of<float>({2, 40}, weights);
  EXPECT_THAT(ChooseWeightScales(rows, {}, false), ElementsAre(2, 0.5F));
  EXPECT_THAT(ChooseWeightScales(rows, std::vector<float>{1, 1}, false), ElementsAre(2, 1));
  EXPECT_THAT(ChooseWeightScales(rows, {}, true), ElementsAre(2));
}

TEST(RoundBias, UsesTheScaleOfTheProducts) {
  const std::vector<double> bias = {1, -0.7};
  const Tensor narrow = RoundBias(bias, 0.5F, *PerChannel({0.25F, 0.125F}, 0), DType::kI8);
  EXPECT_EQ(narrow.dtype(), DType::kI32);
  EXPECT_EQ(narrow.ToInts(), (Ints{8, -11}));
  EXPECT_THAT(narrow.quantization()->scales, ElementsAre(0.125F, 0.0625F));
  EXPECT_EQ(RoundBias(bias, 0.5F, *PerTensor(1, 0), DType::kI16).dtype(), DType::kI64);
}

TEST(Observe, KeepsRangesAndVariancesByChannel) {
  std::vector<float> numbers;
  for (int row = 0; row < 300; ++row)
    numbers.insert(numbers.end(), {row % 2 * 4.0F, -1, 1.0F * row});
  ValueStatistics seen;
  Observe(Tensor::Of<float>({300, 3}, numbers), true, true, seen);
  EXPECT_EQ(std::pair(seen.range.lo, seen.range.hi), std::pair(-1.0F, 299.0F));
  ASSERT_EQ(seen.channels.size(), 3);
  EXPECT_EQ(seen.channels[0].range.hi, 4);
  EXPECT_EQ(seen.channels[1].range.hi, -1);
  EXPECT_DOUBLE_EQ(seen.Variance(0), 4);
  EXPECT_DOUBLE_EQ(seen.Variance(1), 0);
}

// A layer is linear, so its rows times the mean patch must be the mean of its results.
TEST(SumPatches, GivesTheMeanResultOfEveryKindOfLayer) {
  for (const char* call : {
           "conv2d(x, f32[6,3,3,4] random) padding=same strides=[2,1]",
           "conv2d(x, f32[6,2,3,2] random) dilations=[2,1]",
           "depthwise_conv2d(x, f32[1,3,3,8] random) padding=same strides=[2,2]",
           "transpose_conv2d([2,14,10,3], f32[3,3,3,4] random, x) padding=same strides=[2,2]",
           "fully_connected(x, f32[5,4] random)",
       }) {
    SCOPED_TRACE(call);
    std::string text = call;
    const size_t type = text.find("f32");
    const size_t end = text.find("random") + 6;
    const std::string weights = text.substr(type, end - type);
    const Model model = ModelOf(Cat("x = input f32[2,7,5,4]\nw = constant ", weights,
                                    "\ny = ", text.replace(type, end - type, "w"), "\nreturn y"));
    const Weighted layer = *Weighted::Of(NodeOf(model, "y"));
    const Tensor x = testing::RandomTensor(DType::kF32, {2, 7, 5, 4}, 1, 0, 1);
    const Tensor y = testing::RunModel(model, {x})[0];
    std::vector<double> means(layer.outputs);
    for (int64_t i = 0; i < y.size(); ++i) {
      means[i % layer.outputs] += y.NumberAt(i) * layer.outputs / y.size();
    }
    const Tensor rows = layer.ToRows(*layer.weights()->constant());
    EXPECT_THAT(layer.Apply(rows, SumPatches(layer, x, y.dims()).Mean()),
                Pointwise(DoubleNear(1e-5), means));
  }
}

TEST(Tally, GivesDecibels) {
  Tally tally;
  tally.Add(Tensor::Of<float>({2}, {6, 8}), Tensor::Of<float>({2}, {6, 9}));
  const Difference difference = tally.difference();
  EXPECT_DOUBLE_EQ(difference.sqnr, 20);
  EXPECT_EQ(difference.max_error, 1);
  EXPECT_EQ(difference.unequal, 1);
}

TEST(Tally, ForgivesOnlyTheSameNonFiniteNumbers) {
  const Tensor odd = Tensor::Of<float>({3}, {1, NAN, kInfinity});
  Tally same;
  same.Add(odd, odd);
  EXPECT_EQ(same.difference().sqnr, kMaxSqnr);
  Tally different;
  different.Add(Tensor::Of<float>({3}, {1, 2, 3}), odd);
  EXPECT_EQ(different.difference().sqnr, -kMaxSqnr);
}

TEST(Tally, ForgivesARescaledChannel) {
  Tally tally;
  tally.AddRescaled(Tensor::Of<float>({2, 2}, {1, 1, 2, 0}),
                    Tensor::Of<float>({2, 2}, {8, 1, 16, 1}));
  EXPECT_NEAR(tally.difference().sqnr, 10 * std::log10(6 / 0.5), 1e-9);
}

TEST(LeastErrorRange, GivesUpOnlyRareExtremes) {
  LevelCounts levels{PerTensor(1, -128), std::vector<int64_t>(256, 1000)};
  EXPECT_EQ(LeastErrorRange(levels, 1).hi, kInfinity);

  // The cost at t is (255 - t)^2 + n (t / 255)^2 / 12, which this n makes least at half the range.
  levels.counts.assign(256, 0);
  levels.counts[1] = 12 * 255 * 255;
  levels.counts[255] = 1;
  EXPECT_NEAR(LeastErrorRange(levels, 1).hi, 127.5, 1);
  EXPECT_NEAR(LeastErrorRange(levels, 4).hi, 204, 1);
}

TEST(LeastErrorRange, DistrustsFewNumbers) {
  LevelCounts levels{PerTensor(1, -128), std::vector<int64_t>(256, 0)};
  levels.counts[1] = 4000;
  EXPECT_EQ(LeastErrorRange(levels, 1).hi, kInfinity);
}

}  // namespace
}  // namespace flatlite::quantization
