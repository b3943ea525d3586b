// Calibrated modes from end to end: which kernels a graph gets, and the guards on their scales.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "tests/quantization/quantizing.h"

namespace flatlite::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

float ScaleOf(const Value* value) { return value->quantization()->scale(); }

struct OperatorCase {
  const char* name;
  const char* body;  // From x and z, both f32[1,6,6,4], to y.
  double least_sqnr;
};

// Int8 spends 48 dB on a uniform input. Each rounding after it, and each wasted level, costs some.
constexpr OperatorCase kOperatorCases[] = {
    {"Convolution",
     "w = constant f32[8,3,3,4] random\nb = constant f32[8] random\n"
     "y = conv2d(x, w, b) padding=same activation=relu6",
     36},
    {"GroupedConvolution", "w = constant f32[8,3,3,2] random\ny = conv2d(x, w)", 35},
    {"Depthwise", "w = constant f32[1,3,3,8] random\ny = depthwise_conv2d(x, w)", 35},
    {"Transposed",
     "w = constant f32[3,2,2,4] random\n"
     "y = transpose_conv2d([1,12,12,3], w, x) strides=[2,2]",
     35},
    {"Dense", "w = constant f32[5,4] random\ny = fully_connected(x, w)", 35},
    {"BatchedProduct", "y = batch_matmul(x, z) transpose_b=true", 35},
    {"Gather", "i = input i32[3]\nt = constant f32[4,9] random\ny = gather(t, i)", 42},
    {"Arithmetic", "y = mul(add(x, z), sub(x, 0.5))", 33},
    {"Pooling", "a = max_pool2d(x) size=[2,2]\ny = average_pool2d(a) size=[2,2]", 42},
    {"Mean", "y = mean(x, [1,2])", 34},
    {"Sum", "y = sum(x, [3])", 38},
    {"Moves",
     "p = pad(x, [[0,0],[1,1],[0,0],[0,0]])\nc = concat(p, z) axis=1\n"
     "y = tanh(transpose(c, [0,3,1,2]))",
     42},
    {"Activations", "y = add(logistic(x), add(hard_swish(z), gelu(x)))", 36},
    {"Softmax", "y = softmax(mul(x, 3.0))", 38},
    {"SquareAndNegate", "y = neg(square(x))", 39},
    {"Prelu", "a = constant f32[4] random\ny = prelu(x, a)", 39},
    {"LayerNorm",
     "m = mean(x, [2,3]) keep_dims=true\nd = squared_difference(x, m)\n"
     "v = mean(d, [2,3]) keep_dims=true\ny = div(sub(x, m), sqrt(add(v, 0.001)))",
     35},
};

class EveryOperator : public ::testing::TestWithParam<OperatorCase> {
 protected:
  static std::string Text() {
    return Cat("x = input f32[1,6,6,4]\nz = input f32[1,6,6,4]\n", GetParam().body, "\nreturn y");
  }
};

TEST_P(EveryOperator, RunsInInt8) {
  const Quantized result =
      QuantizeText(Text(), {.quantize = QuantizeMode::kInt8, .integer_only = true});
  EXPECT_THAT(result.report.in_float, IsEmpty());
  EXPECT_THAT(OperatorsOf(result.model), ::testing::EndsWith("dequantize"));
  EXPECT_GT(WorstSqnr(result), GetParam().least_sqnr);
}

TEST_P(EveryOperator, RunsInInt16) {
  const Quantized result =
      QuantizeText(Text(), {.quantize = QuantizeMode::kInt16x8, .integer_only = true});
  EXPECT_EQ(result.model.functions()[0]->outputs()[0]->producer()->input(0)->dtype(), DType::kI16);
  EXPECT_GT(WorstSqnr(result), GetParam().least_sqnr + 3);
}

INSTANTIATE_TEST_SUITE_P(Quantize, EveryOperator, ::testing::ValuesIn(kOperatorCases),
                         [](const auto& info) { return info.param.name; });

TEST(Int8, ChoosesTheStandardParameters) {
  const Samples samples = {{Tensor::Of<float>({1, 2}, {-27.5F, 100})}};
  const Quantized result = QuantizeText(R"(
      x = input f32[1,2]
      w = constant f32[2,2] [127, 0, 0, 63.5]
      b = constant f32[2] [3, -1]
      y = fully_connected(x, w, b)
      p = softmax(y)
      return p)",
                                        kInt8, &samples);
  EXPECT_EQ(OperatorsOf(result.model), "quantize fully_connected softmax dequantize");
  const Node& layer = NodeOf(result.model, "y");
  EXPECT_EQ(*layer.input(0)->quantization(), (Quantization{{0.5F}, {-73}}));
  EXPECT_EQ(*layer.input(1)->quantization(), (Quantization{{1, 0.5F}, {0, 0}}));
  EXPECT_EQ(layer.input(1)->constant()->ToInts(), (Ints{127, 0, 0, 127}));
  EXPECT_EQ(layer.input(2)->constant()->ToInts(), (Ints{6, -4}));
  EXPECT_EQ(*NodeOf(result.model, "p").output()->quantization(),
            (Quantization{{1.0F / 256}, {-128}}));
}

// Each of the small weights rounds to zero, and together they are worth 0.3 * 63 * 0.5.
TEST(Int8, CorrectsTheBiasForRoundedWeights) {
  std::string weights = "127";
  for (int i = 1; i < 64; ++i) weights += ", 0.3";
  Samples samples;
  for (int i = 0; i < 32; ++i) samples.push_back({RandomTensor(DType::kF32, {1, 64}, i, 0, 1)});
  const Quantized result = QuantizeText(Cat("x = input f32[1,64]\nw = constant f32[1,64] [",
                                            weights, "]\ny = fully_connected(x, w)\nreturn y"),
                                        kInt8, &samples);
  const Value& bias = *NodeOf(result.model, "y").input(2);
  EXPECT_NEAR(bias.constant()->NumberAt(0) * ScaleOf(&bias), 9.45, 0.4);
}

TEST(Int8, LeavesAnIslandOnlyWhereThereIsNoKernel) {
  const Quantized result = QuantizeText("x = input f32[1,32]\ns = sin(tanh(x))\nreturn add(s, x)");
  EXPECT_EQ(OperatorsOf(result.model), "quantize tanh dequantize sin quantize add dequantize");
  ASSERT_EQ(result.report.in_float.size(), 1);
  EXPECT_EQ(result.report.in_float[0].layer, "s");
  EXPECT_EQ(result.report.in_float[0].reason, "it has no int8 kernel");
}

TEST(Int8, KeepsArithmeticOnIndicesExact) {
  const Quantized result = QuantizeText(R"(
      x = input f32[1,16]
      i = cast(mul(x, 1000.0)) to=i32
      return i)");
  ExpectSameNumbers(result.model, result.real, 0);
}

TEST(Int8, QuantizesInsideBranches) {
  const Quantized result = QuantizeText(R"(
      function yes:
        a = input f32[1,8]
        w = constant f32[8,8] random
        taken = fully_connected(a, w)
        return taken
      function no:
        a = input f32[1,8]
        w = constant f32[8,8] random
        unseen = fully_connected(a, w)
        return unseen
      function main:
        x = input f32[1,8]
        y = if(true, x) then_branch=yes else_branch=no results=(f32[1,8])
        return y)");
  EXPECT_EQ(NodeOf(result.model, "taken").output()->dtype(), DType::kI8);
  ASSERT_EQ(result.report.in_float.size(), 1);
  EXPECT_EQ(result.report.in_float[0].reason, "no sample or marker gives its range");
  EXPECT_GT(WorstSqnr(result), 35);
}

TEST(Guards, ADeadChannelStillDeliversItsBias) {
  for (const ConvertOptions& options : {kInt8, kInt16x8}) {
    const Quantized result = QuantizeText(R"(
        x = input f32[4,2]
        w = constant f32[4,2] [1, -0.5, 0, 0, 1e-20, 1e-20, 1e-9, 0]
        b = constant f32[4] [0.1, 1.5, -1.2, 0.9]
        y = fully_connected(x, w, b)
        return y)",
                                          options);
    EXPECT_GT(WorstSqnr(result), 42);
    const Node& layer = NodeOf(result.model, "y");
    for (const float scale : layer.input(1)->quantization()->scales) {
      EXPECT_GT(double{scale} * ScaleOf(layer.input(0)) / ScaleOf(layer.output()), 0x1p-32);
    }
  }
}

// XNNPACK refuses the whole file where this multiplier reaches 256.
TEST(Guards, ALayerThatBarelyWakesKeepsItsMultiplierInRange) {
  for (const char* bias : {"-1e6", "-99999.99"}) {
    const Samples samples = {{Tensor::Of<float>({1, 1}, {1000})}, {Tensor::Of<float>({1, 1}, {0})}};
    const Quantized result =
        QuantizeText(Cat("x = input f32[1,1]\nw = constant f32[1,1] [100]\nb = constant f32[1] [",
                         bias, "]\ny = fully_connected(x, w, b) activation=relu\nreturn y"),
                     kUnmendedInt8, &samples);
    const Node& layer = NodeOf(result.model, "y");
    EXPECT_LT(ScaleOf(layer.input(0)) * ScaleOf(layer.input(1)) / ScaleOf(layer.output()), 256);
  }
}

TEST(Guards, ADeadLayersSumDoesNotOverflowAndWakeIt) {
  const Quantized result = QuantizeText(R"(
      z = input f32[8,4]
      w = constant f32[4,4] random
      b = constant f32[4] random(-2e9, -1e9)
      y = fully_connected(mul(z, 1e4), w, b) activation=relu
      return y)");
  ExpectSameNumbers(result.model, result.real, 0);
}

TEST(Guards, ADifferenceOfNearlyEqualOperandsKeepsItsMultiplierInRange) {
  const Quantized result =
      QuantizeText("x = input f32[1,16]\ny = sub(x, mul(x, 1.00001))\nreturn y", kUnmendedInt8);
  const Node& difference = NodeOf(result.model, "y");
  EXPECT_LT(ScaleOf(difference.input(0)) / ScaleOf(difference.output()), 256);
}

TEST(Guards, ATinyAddendStaysWithinWhatXnnpackTakes) {
  const Quantized result = QuantizeText("x = input f32[1,16]\ny = add(x, 1e-12)\nreturn y");
  const Node& sum = NodeOf(result.model, "y");
  EXPECT_GE(ScaleOf(sum.input(1)) / ScaleOf(sum.output()), 0x1p-10);
}

TEST(Guards, AMaskDoesNotSetTheScaleOfScores) {
  const Quantized result = QuantizeText(R"(
      x = input f32[4,4]
      mask = constant f32[4] [0, -1e9, 0, 0]
      return softmax(add(x, mask)))");
  EXPECT_THAT(result.report.in_float, IsEmpty());
  EXPECT_GT(WorstSqnr(result), 34);
}

TEST(Guards, PaddingDoesNotSetTheScaleAheadOfAMaxPool) {
  const Quantized result = QuantizeText(R"(
      x = input f32[1,4,4,2]
      p = pad(x, [[0,0],[1,1],[1,1],[0,0]], -3.4e38)
      y = max_pool2d(p) size=[3,3]
      return y)");
  EXPECT_THAT(result.report.in_float, IsEmpty());
  EXPECT_GT(WorstSqnr(result), 45);
}

TEST(Guards, ASaturatingConsumerBoundsARange) {
  const Quantized result = QuantizeText("x = input f32[1,64]\ny = mul(x, 100.0)\nreturn tanh(y)");
  EXPECT_LT(ScaleOf(NodeOf(result.model, "y").output()), 8.0 / 255);
}

TEST(Guards, ASecondConsumerKeepsTheWholeRange) {
  const Quantized result =
      QuantizeText("x = input f32[1,64]\ny = mul(x, 100.0)\nreturn tanh(y), y");
  EXPECT_NEAR(ScaleOf(NodeOf(result.model, "y").output()), 200.0 / 255, 0.01);
}

constexpr std::string_view kUnlikeParts = R"(
    x = input f32[1,16]
    joined = concat(mul(x, 500.0), logistic(x)) axis=1
    return joined)";

TEST(Guards, UnlikeRangesAreJoinedInFloat) {
  const Quantized result = QuantizeText(kUnlikeParts);
  EXPECT_EQ(NodeOf(result.model, "joined").output()->dtype(), DType::kF32);
  const Tensor x = Tensor::Zeros(DType::kF32, {1, 16});
  EXPECT_NEAR(RunModel(result.model, {x})[0].NumberAt(16), 0.5, 0.01);
}

TEST(Guards, UnlikeRangesThatMustBeJoinedGetAWarning) {
  const Quantized result =
      QuantizeText(kUnlikeParts, {.quantize = QuantizeMode::kInt8, .integer_only = true});
  EXPECT_THAT(result.warnings, Contains(HasSubstr("'joined' joins numbers whose ranges differ")));
}

TEST(Guards, InfiniteResultsStayInFloat) {
  const Quantized result =
      QuantizeText("x = input f32[1,16]\ny = exp(mul(x, 1000.0))\nreturn y", kUnmendedInt8);
  ASSERT_EQ(result.report.in_float.size(), 1);
  EXPECT_EQ(result.report.in_float[0].reason, "its numbers are infinite or too large");
}

}  // namespace
}  // namespace flatlite::testing
