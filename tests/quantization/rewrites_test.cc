// The rewrites of the float graph that prepare it for integers. Each must keep the numbers.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>
#include <string>

#include "graph/verifier.h"
#include "quantization/plan/weights.h"
#include "quantization/rewrite/substitutes.h"
#include "quantization/tune/outlier_factors.h"
#include "quantization/tune/covariance.h"
#include "quantization/tune/equalization.h"
#include "quantization/tune/gates.h"
#include "quantization/tune/normalizations.h"
#include "quantization/tune/rounding.h"
#include "tests/quantization/quantizing.h"

namespace flatlite::quantization {
namespace {

using namespace flatlite::testing;  // NOLINT(google-build-using-namespace)

// Gives the operators that the expression of x, f32[n,4,4,2], is spelled with.
std::string Spelled(std::string_view lines, DType activations = DType::kI8,
                    double tolerance = 1e-5) {
  const Model original = ModelOf(Cat("x = input f32[n,4,4,2]\n", lines, "\nreturn y"));
  Model model = original.Clone();
  Must(SpellForIntegers(model, activations));
  Must(Verify(model));
  ExpectSameNumbers(model, original, tolerance);
  return OperatorsOf(model);
}

TEST(Spelling, ReplacesWhatHasNoInt8Kernel) {
  EXPECT_EQ(Spelled("y = neg(square(x))"), "mul mul");
  EXPECT_EQ(Spelled("y = div(x, 3.0)"), "mul");
  EXPECT_EQ(Spelled("y = div(x, sqrt(exp(x)))"), "exp rsqrt mul");
  EXPECT_EQ(Spelled("y = add(squared_difference(x, 0.5), sub(x, 0.5))"), "sub mul add");
  EXPECT_EQ(Spelled("y = add_n(x, x, x)"), "add add");
  EXPECT_EQ(Spelled("y = cast(less(x, 0.0)) to=f32"), "less select");
  EXPECT_EQ(Spelled("y = sum(x, [1,2])"), "mean mul");
  EXPECT_EQ(Spelled("y = average_pool2d(x) size=[4,4]"), "mean");
}

TEST(Spelling, ReplacesWhatHasNoInt16Kernel) {
  EXPECT_EQ(Spelled("y = space_to_depth(x)", DType::kI16), "reshape transpose reshape");
  EXPECT_EQ(Spelled("y = depth_to_space(tile(x, [1,1,1,4]))", DType::kI16),
            "tile reshape transpose reshape");
  EXPECT_EQ(Spelled("y = depth_to_space(transpose(x, [3,0,1,2]))", DType::kI16),
            "transpose depth_to_space");
  EXPECT_EQ(Spelled("y = prelu(x, 0.25)", DType::kI16), "minimum mul clamp add");
  EXPECT_EQ(Spelled("y = clamp(x) lo=0 hi=1", DType::kI16), "maximum minimum");
  EXPECT_EQ(Spelled("y = gelu(x)", DType::kI16, 5e-4), "mul mul add mul logistic mul");
}

TEST(Spelling, SplitsAMeanThatWouldOverflowInInt16) {
  EXPECT_EQ(Spelled("y = mean(tile(x, [1,75,75,1]), [1,2])", DType::kI16, 1e-3), "tile mean mean");
  EXPECT_EQ(Spelled("y = mean(tile(x, [1,64,64,1]), [1,2])", DType::kI16), "tile mean");
}

TEST(Spelling, StacksTheFramesOfA3DConvolution) {
  for (const char* window :
       {"", "padding=same", "padding=same strides=[2,2,1]", "dilations=[2,1,1]"}) {
    const std::string operators = Spelled(Cat(R"(
        w = constant f32[2,3,2,2,5] random
        b = constant f32[5] random
        clip = reshape(tile(x, [1,1,4,1]), [-1,4,4,4,2])
        y = conv3d(mul(clip, f32[4,1,1,1]=[1,2,3,4]), w, b) activation=relu )",
                                              window));
    EXPECT_THAT(operators, ::testing::EndsWith("concat reshape conv2d reshape")) << window;
  }
}

TEST(Spelling, LeavesA3DConvolutionWhoseStrideXnnpackWouldMiscompute) {
  EXPECT_EQ(Spelled("w = constant f32[1,1,1,2,3] random\n"
                    "y = conv3d(reshape(x, [-1,1,4,4,2]), w) padding=same strides=[1,2,2]"),
            "reshape conv3d");
}

TEST(Spelling, LeavesWhatItCannotKeep) {
  EXPECT_EQ(Spelled("y = div(x, 0.0)"), "div");
  EXPECT_EQ(Spelled("y = floor(div(x, 41.0))"), "div floor");
  EXPECT_EQ(Spelled("y = sum(x, [0])"), "sum");
  EXPECT_EQ(Spelled("y = average_pool2d(x) size=[4,4] padding=same"), "average_pool2d");
  EXPECT_EQ(Spelled("y = average_pool2d(x) size=[4,4] activation=relu"), "average_pool2d");
}

// A calibrated float model, with a copy to rewrite.
struct Tuning {
  explicit Tuning(std::string_view text)
      : original(ModelOf(text)),
        model(original.Clone()),
        statistics(CalibrateModel(original).statistics) {}

  void ExpectUnchangedNumbers() const {
    Must(Verify(model));
    ExpectSameNumbers(model, original);
  }

  Model original;
  Model model;
  Statistics statistics;
  CarriedConstants carried;
  Policy policy{.carried = &carried};
};

// One channel is 30 times weaker than the other, and the last layer makes up for it.
std::string Uneven(std::string_view between, std::string_view results = "y") {
  return Cat(R"(
      x = input f32[1,6,6,2]
      w = constant f32[2,1,1,2] [1, 0.5, 0.02, -0.03]
      b = constant f32[2] [0.1, 0.01]
      h = conv2d(x, w, b)
      )",
             between, R"(
      d = constant f32[1,1,1,2] [1, 30]
      y = depthwise_conv2d(m, d)
      return )",
             results);
}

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

TEST(Gates, AHardSwishIsSpelledForXnnpack) {
  Tuning tuning(Gated("hard_swish(h)"));
  Must(SpellOutHardSwish(tuning.model, tuning.policy, tuning.statistics));
  EXPECT_EQ(OperatorsOf(tuning.model), "conv2d add mul mul conv2d");
  tuning.ExpectUnchangedNumbers();
}

// Gives the operators that x, f32[2,4,8], times the expression of r comes to.
std::string NormalizedByL2(std::string_view variance, std::string_view factor) {
  Tuning tuning(Cat("x = input f32[2,4,8]\ng = constant f32[8] random\ns = mul(x, x)\nr = rsqrt(",
                    variance, ")\nreturn mul(x, ", factor, ")"));
  Must(NormalizeByL2(tuning.model, tuning.policy, tuning.statistics));
  tuning.ExpectUnchangedNumbers();
  return OperatorsOf(tuning.model);
}

TEST(NormalizeByL2, KeepsEpsilonAndGamma) {
  EXPECT_EQ(NormalizedByL2("add(mean(s, [2]) keep_dims=true, 0.1)", "r"),
            "pad l2_normalize strided_slice mul");
  EXPECT_EQ(NormalizedByL2("add(mean(s, [-1]) keep_dims=true, 1e-12)", "mul(r, g)"),
            "l2_normalize mul");
}

TEST(NormalizeByL2, LeavesOtherArithmetic) {
  for (const char* variance :
       {"mean(s, [1]) keep_dims=true", "mean(exp(x), [2]) keep_dims=true",
        "sum(s, [2]) keep_dims=true", "add(mean(s, [2]) keep_dims=true, mul(g, g))"}) {
    EXPECT_THAT(NormalizedByL2(variance, "r"), ::testing::HasSubstr("rsqrt")) << variance;
  }
}

// The second row's squares all round to zero.
TEST(NormalizeByL2, RescuesAQuietRow) {
  const Quantized result = QuantizeText(R"(
      z = input f32[2,16]
      x = mul(z, [[1.0], [0.05]])
      r = rsqrt(add(mean(square(x), [1]) keep_dims=true, 0.0001))
      return mul(x, r))",
                                        {.mode = QuantizeMode::kInt8, .integer_only = true});
  EXPECT_THAT(OperatorsOf(result.model), ::testing::HasSubstr("l2_normalize"));
  EXPECT_GT(WorstSqnr(result), 22);
}

// One channel of the residual is 300 times the others in a few samples.
TEST(Boundaries, RescueANormalizationWithOutliers) {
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
      QuantizeText(kText, {.mode = QuantizeMode::kInt8, .integer_only = true}, &samples);
  EXPECT_TRUE(strict.report.shortfall);
}

TEST(Boundaries, LetOutliersMoveIntoTheWeightsOnBothSides) {
  Tuning tuning(Uneven("m = elu(h)", "tanh(y)"));
  tuning.policy.only_products = true;
  Must(AddBoundaryFactors(tuning.model, tuning.statistics));
  EXPECT_GE(Equalize(tuning.model, tuning.policy, tuning.statistics), 2);
  RemoveIdleFactors(tuning.model);
  tuning.ExpectUnchangedNumbers();
  EXPECT_THAT(OperatorsOf(tuning.model), ::testing::StartsWith("conv2d mul elu mul depthwise"));
}

TEST(Boundaries, LeaveNothingBehindUnused) {
  Tuning tuning(Uneven("m = elu(h)"));
  Must(AddBoundaryFactors(tuning.model, tuning.statistics));
  RemoveIdleFactors(tuning.model);
  EXPECT_EQ(OperatorsOf(tuning.model), "conv2d elu depthwise_conv2d");
}

TEST(Covariance, SolvesItsSystem) {
  const Covariance covariance(Tensor::Of<float>({3, 3}, {4, 1, 2, 1, 3, 0, 2, 0, 5}), 1'000'000);
  std::vector<double> vector = {12, 7, 17};
  covariance.Solve(vector);
  EXPECT_THAT(vector, ::testing::Pointwise(::testing::DoubleNear(2e-3), {1.0, 2.0, 3.0}));
}

// All the inputs are equal, so only the sum of the weights matters: 40 * 0.4.
TEST(Covariance, PassesRoundingErrorsOnToInputsThatMoveTogether) {
  const Covariance covariance(Tensor::Of({40, 40}, std::vector<float>(1600, 1)), 1'000'000);
  std::vector<int8_t> levels(40);
  covariance.Round(std::vector<float>(40, 0.4F), 1, levels.data());
  EXPECT_EQ(std::accumulate(levels.begin(), levels.end(), 0), 16);
}

// Refits a row of halves, in steps of 1/128, to random inputs that `distort` has changed.
std::vector<double> RefitHalves(int64_t length, int64_t count,
                                float (*distort)(float x, float noise)) {
  const Model model = ModelOf(Cat("x = input f32[1,", length, "]\nw = constant f32[1,", length,
                                  "] [0.5]\ny = fully_connected(x, w)\nreturn y"));
  const Layer layer = *Layer::Of(NodeOf(model, "y"));
  const Tensor x = RandomTensor(DType::kF32, {count * length}, 1);
  const Tensor noise = RandomTensor(DType::kF32, {count * length}, 2);
  PatchPairs patches{{x.values<float>().begin(), x.values<float>().end()}};
  for (int64_t i = 0; i < x.size(); ++i) {
    patches.rounded.push_back(distort(x.data<float>()[i], noise.data<float>()[i]));
  }
  const Tensor& rows = *layer.weights()->constant();
  ThreadPool threads(1);
  return NumbersOf(
      RealTensor(*Must(RefitWeights(layer, rows, patches, RoundWeights(layer, rows, {0x1p-7F}),
                                    std::vector<float>{0}, threads))));
}

TEST(RefitWeights, UndoesASystematicErrorInEveryPartOfARow) {
  const auto weakened = [](float x, float) { return 0.8F * x + 3; };
  EXPECT_THAT(RefitHalves(4, 1000, weakened), ::testing::Each(::testing::DoubleNear(0.625, 0.01)));
  const std::vector<double> weights = RefitHalves(400, 8000, weakened);
  EXPECT_NEAR(std::accumulate(weights.begin(), weights.end(), 0.0) / 400, 0.625, 0.02);
}

// Plain least squares would move each weight by about 0.07.
TEST(RefitWeights, DoesNotLearnNoise) {
  EXPECT_THAT(RefitHalves(64, 100, [](float x, float noise) { return x + 0.1F * noise; }),
              ::testing::Each(::testing::DoubleNear(0.5, 0.03)));
}

}  // namespace
}  // namespace flatlite::quantization
