#include "quantization/compare.h"

#include <gtest/gtest.h>

#include <string>

#include "tests/quantization/quantizing.h"

namespace flatlite::testing {
namespace {

absl::StatusOr<Comparison> CompareOn(const Model& expected, const Model& actual, Samples samples) {
  MemorySamples stream(std::move(samples));
  Monitor silent;
  return Compare(expected, actual, stream, {}, silent);
}

Model Shifted(std::string_view shift) {
  return ModelOf(
      Cat("x = input f32[1,2]\nsame = mul(x, 1.0)\nmoved = add(same, ", shift, ")\nreturn moved"));
}

TEST(Compare, GivesEachOutputAndLayer) {
  const Comparison comparison = Must(CompareOn(
      Shifted("0.0"), Shifted("[1.0, 0.0]"),
      {{Tensor::Of<float>({1, 2}, {6, 8})}, {Tensor::Of<float>({1, 2}, {7, 7.1414284F})}}));
  EXPECT_EQ(comparison.samples, 2);
  ASSERT_EQ(comparison.outputs.size(), 1);
  EXPECT_NEAR(comparison.outputs[0].difference.sqnr, 20, 1e-4);  // 200 over 2.
  EXPECT_EQ(comparison.outputs[0].top1_agreement, 0.5);
  ASSERT_EQ(comparison.layers.size(), 2);
  EXPECT_EQ(comparison.layers[0].difference.sqnr, kMaxSqnr);
  EXPECT_EQ(FirstDifferentLayer(comparison, 1e-4)->layer, "moved");
}

TEST(Compare, MatchesInputsByName) {
  const Model ours = ModelOf("a = input f32[2]\nb = input f32[2]\nreturn sub(a, b)");
  const Model theirs = ModelOf("b = input f32[2]\na = input f32[2]\nreturn sub(a, b)");
  EXPECT_EQ(Must(CompareOn(ours, theirs, RandomSamples(ours, 2))).outputs[0].difference.unequal, 0);
}

TEST(Compare, ConvertsSamplesForIntegerInputs) {
  const Quantized result = QuantizeText("x = input f32[1,64]\nreturn tanh(x)",
                                        {.mode = QuantizeMode::kInt8, .io_type = DType::kU8});
  const Comparison comparison =
      Must(CompareOn(result.real, result.model, RandomSamples(result.real, 4)));
  EXPECT_NEAR(comparison.outputs[0].difference.sqnr, 45, 3);
}

TEST(Compare, RefusesModelsWithOtherOutputs) {
  const Model two = ModelOf("x = input f32[1,2]\nreturn x, tanh(x)");
  ExpectError(CompareOn(two, Shifted("0.0"), RandomSamples(two, 1)).status(),
              absl::StatusCode::kInvalidArgument, "one has 2 outputs");
}

TEST(Compare, RefusesNoSamples) {
  ExpectError(CompareOn(Shifted("0.0"), Shifted("0.0"), {}).status(), absl::StatusCode::kDataLoss,
              "no samples");
}

}  // namespace
}  // namespace flatlite::testing
