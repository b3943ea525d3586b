// Models that arrive quantized, and the modes that shrink only constants.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "targets/litert/litert.h"
#include "tests/quantization/quantizing.h"

namespace flatlite::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pointwise;

constexpr std::string_view kTrained = R"(
    x = input f32[1,2]
    w = constant f32[2,2] [1.26, -0.5, 0.333, 0.1]
    rounded = fake_quant(w, -1.27, 1.27) narrow_range=true
    y = fully_connected(fake_quant(x, -27.5, 100.0), rounded, [0.5, 0.0])
    return fake_quant(y, 0.0, 25.5))";

void ExpectResults(const Model& model, const std::vector<float>& x, const std::vector<double>& y) {
  const Tensor input = Tensor::Of<float>({1, static_cast<int64_t>(x.size())}, x);
  EXPECT_THAT(NumbersOf(RunModel(model, {input})[0]), Pointwise(DoubleNear(1e-5), y));
}

TEST(Markers, BecomeKernelsWithTheirOwnParameters) {
  const Quantized result = QuantizeText(kTrained, {});
  EXPECT_EQ(OperatorsOf(result.model), "quantize fully_connected dequantize");
  const Node& layer = NodeOf(result.model, "y");
  EXPECT_EQ(*layer.input(0)->quantization(), (Quantization{{0.5F}, {-73}}));
  EXPECT_EQ(layer.input(1)->constant()->ToInts(), (Ints{126, -50, 33, 10}));
  EXPECT_EQ(*layer.output()->quantization(), (Quantization{{0.1F}, {-128}}));
  // From (10, 2): 12.6 - 1 + 0.5 and 3.3 + 0.2.
  ExpectResults(result.model, {10.1F, 1.9F}, {12.1, 3.5});
}

TEST(Markers, WinOverCalibration) {
  const Quantized result = QuantizeText(kTrained);
  EXPECT_EQ(OperatorsOf(result.model), "quantize fully_connected dequantize");
  ExpectResults(result.model, {10.1F, 1.9F}, {12.1, 3.5});
}

TEST(Markers, NeedNoSamplesForIntegerInputsAndOutputs) {
  Model model = ModelOf(kTrained);
  Monitor silent;
  Must(Quantize(model, {.quantize = QuantizeMode::kInt8, .io_type = ElementType::kInt8},
                LiteRtTarget(), {}, silent));
  EXPECT_EQ(OperatorsOf(model), "fully_connected");
}

TEST(Markers, AreNudgedToHoldZero) {
  const Quantized result = QuantizeText("x = input f32[1,2]\nreturn fake_quant(x, 1.0, 256.0)", {});
  ExpectResults(result.model, {0.2F, 300}, {0, 255});
}

TEST(Markers, OfOtherWidthsKeepTheirLevels) {
  const Quantized result =
      QuantizeText("x = input f32[1,3]\ny = fake_quant(x, 0.0, 3.0) bits=4\nreturn y", {});
  ExpectResults(result.model, {0.29F, 0.31F, 9}, {0.2, 0.4, 3});
}

TEST(Markers, OfANarrowRangeStopOneLevelShort) {
  const Quantized result = QuantizeText(
      "x = input f32[1,2]\ny = fake_quant(x, -127.0, 127.0) narrow_range=true\nreturn y", {});
  ExpectResults(result.model, {-500, 500}, {-127, 127});
}

TEST(Markers, DoNotRoundWeightsThatArrivedInFloat) {
  const Quantized result = QuantizeText(R"(
      x = input f32[1,2]
      y = fully_connected(fake_quant(x, 0.0, 255.0), f32[1,2]=[100,0.3])
      return fake_quant(y, 0.0, 255.0))",
                                        {});
  EXPECT_EQ(NodeOf(result.model, "y").input(1)->dtype(), DType::kF32);
  ExpectResults(result.model, {1, 100}, {130});
}

TEST(Markers, WithAComputedRangeAreRefused) {
  ExpectError(
      TryQuantize("x = input f32[2]\nm = input f32[]\nreturn fake_quant(x, 0.0, m)", {}).status(),
      absl::StatusCode::kUnimplemented, "range is computed");
}

constexpr std::string_view kWeighty = R"(
    x = input f32[1,4,4,16]
    w = constant f32[16,3,3,16] random
    c = conv2d(x, w) padding=same
    small = constant f32[32,16] random
    s = fully_connected(c, small)
    large = constant f32[32,32] random
    y = fully_connected(s, large)
    return y)";

TEST(WeightsOnly, Float16HalvesEveryTable) {
  const Quantized result = QuantizeText(kWeighty, {.quantize = QuantizeMode::kFloat16});
  EXPECT_EQ(NodeOf(result.model, "s").input(1)->producer()->input(0)->dtype(), DType::kF16);
  EXPECT_EQ(result.report.quantized_composites, 3);
  EXPECT_GT(WorstSqnr(result), 65);
}

TEST(WeightsOnly, Float16LeavesNumbersThatItCannotHold) {
  for (const char* numbers : {"[0, -1e9]", "[1e-12, 1e-10]"}) {
    const Quantized result =
        QuantizeText(Cat("x = input f32[2]\nc = constant f32[2] ", numbers, "\nreturn mul(x, c)"),
                     {.quantize = QuantizeMode::kFloat16});
    EXPECT_EQ(OperatorsOf(result.model), "mul");
  }
}

TEST(WeightsOnly, Float16GivesALayersWeightsAndBiasOneType) {
  const auto operators = [](std::string_view bias) {
    return OperatorsOf(
        QuantizeText(Cat("x = input f32[1,2,2,2]\nw = constant f32[1,1,1,2] random\n",
                         "return conv2d(x, w", bias, ")"),
                     {.quantize = QuantizeMode::kFloat16})
            .model);
  };
  EXPECT_EQ(operators(""), "dequantize dequantize conv2d");
  EXPECT_EQ(operators(", [1e-9]"), "dequantize dequantize conv2d");
  EXPECT_EQ(operators(", [1e9]"), "conv2d");
}

TEST(WeightsOnly, AHybridLayerGetsItsRowsAsTheLastAxis) {
  const Quantized result = QuantizeText(
      "x = input f32[n,8,8]\nw = constant f32[16,64] random\nreturn fully_connected(x, w)",
      {.quantize = QuantizeMode::kDynamic});
  EXPECT_EQ(OperatorsOf(result.model), "reshape fully_connected");
  EXPECT_GT(WorstSqnr(result), 42);
}

TEST(WeightsOnly, WeightsAreDequantizedAtRunTime) {
  const Quantized result = QuantizeText(kWeighty, {.quantize = QuantizeMode::kWeights});
  EXPECT_EQ(OperatorsOf(result.model),
            "dequantize conv2d fully_connected dequantize fully_connected");
  EXPECT_GT(WorstSqnr(result), 43);
}

TEST(WeightsOnly, DynamicUsesHybridKernels) {
  const Quantized result = QuantizeText(kWeighty, {.quantize = QuantizeMode::kDynamic});
  EXPECT_EQ(OperatorsOf(result.model), "conv2d fully_connected fully_connected");
  EXPECT_EQ(NodeOf(result.model, "c").input(1)->dtype(), DType::kI8);
  EXPECT_EQ(NodeOf(result.model, "s").input(1)->dtype(), DType::kF32);
  EXPECT_GT(WorstSqnr(result), 38);
}

TEST(WeightsOnly, DynamicKeepsOneCopyOfARepeatedBias) {
  for (const auto& [bias, operators] :
       {std::pair("[1,2,1,2,1,2,1,2]", "fully_connected depth_to_space add"),
        std::pair("[1,2,1,2,1,2,1,3]", "conv2d depth_to_space")}) {
    const Quantized result = QuantizeText(
        Cat("x = input f32[n,2,3,128]\nw = constant f32[8,1,1,128] random\nb = constant f32[8] ",
            bias, "\ny = conv2d(x, w, b) activation=relu\nreturn depth_to_space(y)"),
        {.quantize = QuantizeMode::kDynamic});
    EXPECT_EQ(OperatorsOf(result.model), operators);
    EXPECT_GT(WorstSqnr(result), 42);
  }
}

TEST(WeightsOnly, AnEmbeddingDequantizesOnlyTheRowsThatItPicks) {
  const Quantized result =
      QuantizeText("i = input i32[3]\nt = constant f32[64,16] random\nreturn gather(t, i)",
                   {.quantize = QuantizeMode::kDynamic});
  EXPECT_EQ(OperatorsOf(result.model), "gather dequantize");
  EXPECT_GT(WorstSqnr(result), 46);
}

TEST(WeightsOnly, ObeysRules) {
  const Quantized result =
      QuantizeText(kWeighty, {.quantize = QuantizeMode::kWeights, .rules = {{"c"}, {"y"}}});
  EXPECT_THAT(OperatorsOf(result.model), Not(HasSubstr("dequantize")));
}

}  // namespace
}  // namespace flatlite::testing
