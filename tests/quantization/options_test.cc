// What a user can ask of a calibrated conversion, and what it reports.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "graph/rounding.h"
#include "graph/text_form.h"
#include "targets/list.h"
#include "tests/quantization/quantizing.h"

namespace flatlite::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Code = absl::StatusCode;

constexpr std::string_view kNetwork = R"(
    x = input f32[1,8,8,3]
    w1 = constant f32[8,3,3,3] random
    first = conv2d(x, w1) padding=same
    w2 = constant f32[1,3,3,8] random
    gated = hard_swish(first)
    second = depthwise_conv2d(gated, w2) activation=relu
    w3 = constant f32[10,8] random
    pooled = mean(second, [1,2])
    last = fully_connected(pooled, w3)
    return last)";

ConvertOptions WithRules(std::vector<LayerRule> rules) {
  return {.quantize = QuantizeMode::kInt8, .rules = std::move(rules)};
}

DType ResultType(const Quantized& result, std::string_view layer) {
  return NodeOf(result.model, layer).output()->dtype();
}

TEST(Rules, KeepALayerOrCompositeInFloat) {
  for (const char* pattern : {"second", "sec*", "composite_depthwise_conv2d_with_relu_fn_1"}) {
    const Quantized result = QuantizeText(kNetwork, WithRules({{pattern}}));
    EXPECT_EQ(ResultType(result, "first"), DType::kI8);
    EXPECT_EQ(ResultType(result, "second"), DType::kF32) << pattern;
    ASSERT_EQ(result.report.in_float.size(), 1);
    EXPECT_EQ(result.report.in_float[0].reason, "a rule keeps it in float");
    EXPECT_EQ(result.report.quantized_composites, 2);
  }
}

TEST(Rules, TheLastThatMatchesWins) {
  const Quantized result =
      QuantizeText(kNetwork, WithRules({{"*"},
                                        {"first", LayerRule::Action::kPerTensor},
                                        {"last", LayerRule::Action::kDefault}}));
  EXPECT_EQ(NodeOf(result.model, "first").input(1)->quantization()->scales.size(), 1);
  EXPECT_EQ(ResultType(result, "second"), DType::kF32);
  EXPECT_EQ(NodeOf(result.model, "last").input(1)->quantization()->scales.size(), 10);
}

TEST(Rules, MustMatchWholePartsOfAName) {
  ExpectError(TryQuantize(kNetwork, WithRules({{"sec"}})).status(), Code::kInvalidArgument,
              "'sec' matches no layer or composite; the model's layers include 'first'");
}

TEST(IntegerOnly, ListsWhatWouldStayInFloat) {
  ExpectError(TryQuantize("x = input f32[4]\nwave = sin(x)\nreturn wave",
                          {.quantize = QuantizeMode::kInt8, .integer_only = true})
                  .status(),
              Code::kUnimplemented, "sin at 'wave': it has no int8 kernel");
}

TEST(IoType, TakesAndGivesIntegers) {
  for (const DType dtype : {DType::kI8, DType::kU8, DType::kI16}) {
    const QuantizeMode mode = dtype == DType::kI16 ? QuantizeMode::kInt16x8 : QuantizeMode::kInt8;
    const Quantized result =
        QuantizeText(kNetwork, {.quantize = mode, .io_type = ToElementType(dtype)});
    const Value& input = *result.model.functions()[0]->inputs()[0];
    ASSERT_EQ(input.dtype(), dtype);
    const Sample sample = RandomInputs(result.real, 7);
    const Tensor y =
        RunModel(result.model, {QuantizeTensor(sample[0], dtype, input.quantization())})[0];
    EXPECT_EQ(y.dtype(), dtype);
    ExpectClose(RealTensor(y), RunModel(result.real, sample)[0], 0.03);
  }
}

TEST(IoType, IsComparedOnRealSamples) {
  const Quantized result =
      QuantizeText("x = input f32[1,64]\nreturn tanh(x)",
                   {.quantize = QuantizeMode::kInt8, .io_type = ElementType::kUInt8});
  EXPECT_NEAR(result.report.accuracy.outputs.at(0).difference.sqnr, 45, 3);
}

TEST(Options, ThatContradictOneAnotherAreRefused) {
  const auto expect_refusal = [](const ConvertOptions& options, std::string_view words) {
    ExpectError(CheckQuantizeOptions(options, TargetFor(options.target)), Code::kInvalidArgument,
                words);
  };
  expect_refusal({.quantize = QuantizeMode::kInt8, .io_type = ElementType::kInt16},
                 "needs --quantize int16x8");
  expect_refusal({.quantize = QuantizeMode::kDynamic, .io_type = ElementType::kInt8},
                 "needs --quantize int8");
  expect_refusal({.min_sqnr = 20}, "--min-sqnr needs");
  expect_refusal({.quantize = QuantizeMode::kInt8, .min_sqnr = NAN}, "must be a number");
  expect_refusal({.integer_only = true}, "--integer-only needs");
  expect_refusal({.rules = {{"a"}}}, "need --quantize");
  expect_refusal({.target = ConvertOptions::Target::kMicro, .quantize = QuantizeMode::kDynamic},
                 "no kernels");
}

TEST(Report, MeasuresTheResult) {
  const Quantized result = QuantizeText(kNetwork);
  EXPECT_EQ(result.report.calibration_samples, 64);
  EXPECT_EQ(result.report.quantized_composites, 3);
  ASSERT_EQ(result.report.accuracy.outputs.size(), 1);
  EXPECT_NEAR(result.report.accuracy.outputs[0].difference.sqnr, WorstSqnr(result), 3);
  EXPECT_EQ(result.report.accuracy.outputs[0].top1.total, result.report.accuracy.samples);
  EXPECT_THAT(result.warnings, IsEmpty());
}

TEST(Calibration, RefusesNoSamplesAndNaNs) {
  constexpr std::string_view kText = "x = input f32[2]\nreturn tanh(x)";
  Samples samples;
  ExpectError(TryQuantize(kText, kInt8, &samples).status(), Code::kDataLoss, "no samples");
  samples = {{Tensor::Of<float>({2}, {1, 2})}, {Tensor::Of<float>({2}, {1, NAN})}};
  ExpectError(TryQuantize(kText, kInt8, &samples).status(), Code::kDataLoss, "'x' holds a NaN");
}

TEST(Calibration, WarnsOfAnInputThatIsAlwaysZero) {
  const Samples samples(3, {Tensor::Zeros(DType::kF32, {2})});
  EXPECT_THAT(QuantizeText("x = input f32[2]\nreturn tanh(x)", kInt8, &samples).warnings,
              Contains(HasSubstr("'x' is 0 throughout")));
}

TEST(Threads, DoNotChangeTheResult) {
  for (const Effort effort : {Effort::kNormal, Effort::kMax}) {
    const auto printed = [&](int threads) {
      const ConvertOptions options{
          .quantize = QuantizeMode::kInt8, .effort = effort, .threads = threads};
      return Print(QuantizeText(kNetwork, options).model, {.max_elements = INT64_MAX});
    };
    EXPECT_EQ(printed(1), printed(3));
  }
}

TEST(Targets, DecideWhichKernelsAreUsed) {
  constexpr ConvertOptions::Target kMicro = ConvertOptions::Target::kMicro;
  const ConvertOptions for_micro{.target = kMicro, .quantize = QuantizeMode::kInt8};
  constexpr char kHardSwish[] = "x = input f32[1,64]\nreturn hard_swish(x)";
  EXPECT_EQ(OperatorsOf(QuantizeText(kHardSwish, for_micro).model),
            "quantize hard_swish dequantize");
  EXPECT_EQ(OperatorsOf(QuantizeText(kHardSwish).model).find("hard_swish"), std::string::npos);

  constexpr char kExp[] = "x = input f32[1,64]\nreturn exp(x)";
  EXPECT_EQ(QuantizeText(kExp, for_micro).report.in_float.at(0).reason,
            "TFLite Micro has no int8 kernel for it");
  EXPECT_EQ(OperatorsOf(QuantizeText(kExp).model), "quantize exp dequantize");
}

}  // namespace
}  // namespace flatlite::testing
