#include "quantization/tune/hybrid_outliers.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/text.h"
#include "tests/quantization/quantizing.h"

namespace flatlite::testing {
namespace {

// 64 numbers, of which the first differs.
std::string WithOneOutlier(double first, double others) {
  std::string text = Cat("f32[64]=[", first);
  for (int i = 1; i < 64; ++i) text += Cat(',', others);
  return text + ']';
}

// The first channel is large, and the first column of the weights small.
std::string OutlierModel(double scale, double shift) {
  return Cat(
      "x = input f32[8,64]; v = constant f32[64,64] random; w = constant f32[64,64] random\n",
      "h = add(mul(tanh(fully_connected(x, v)), ", WithOneOutlier(scale, 1), "), ",
      WithOneOutlier(shift, 0), ")\n", "return fully_connected(h, mul(w, ",
      WithOneOutlier(1 / std::max(scale, shift), 1), "))");
}

Quantized DynamicOnSamples(const std::string& text) {
  return QuantizeAndMeasure(text, {.quantize = QuantizeMode::kDynamic},
                            RandomSamples(ModelOf(text), 32));
}

TEST(HybridOutliers, AreMovedIntoTheWeightsGivenSamples) {
  for (const std::string& text : {OutlierModel(60, 0), OutlierModel(1, 60)}) {
    const Quantized plain = QuantizeText(text, {.quantize = QuantizeMode::kDynamic});
    const Quantized moved = DynamicOnSamples(text);
    EXPECT_THAT(moved.report.methods, ::testing::Contains("outliers moved into the weights"));
    EXPECT_GT(WorstSqnr(moved), WorstSqnr(plain) + 6);
    // The scale and the shift ahead take the change in.
    EXPECT_EQ(OperatorsOf(moved.model), OperatorsOf(plain.model));
  }
}

TEST(HybridOutliers, AddNothingToAModelWithoutThem) {
  const Model model =
      ModelOf("x = input f32[8,64]; w = constant f32[64,64] random; return fully_connected(x, w)");
  EXPECT_EQ(Must(quantization::FindHybridOutliers(model, CalibrateModel(model),
                                                  QuantizeMode::kDynamic, {})),
            nullptr);
}

TEST(InputChanges, KeepTheNumbersOfEveryReader) {
  const Model original = ModelOf(R"(
      ids = input i32[n]
      table = constant f32[40,32] random
      w = constant f32[50,32] random
      scale = constant f32[32] random
      h = add(mul(gather(table, ids), scale), scale)
      g = add(mul(tanh(h), scale), scale)
      return fully_connected(h, table), fully_connected(h, w, f32[50]=[1]), fully_connected(g, w))");
  const auto numbers = [](uint32_t seed) {
    const std::vector<double> drawn = NumbersOf(RandomTensor(DType::kF32, {32}, seed, 0.5, 2));
    return std::vector<float>(drawn.begin(), drawn.end());
  };
  const quantization::MatrixKey table =
      quantization::KeyOf(quantization::FindMatrices(original)[0].weights);
  for (const quantization::InputChange& change :
       {quantization::InputChange{numbers(1), numbers(2)}, {numbers(1), {}}, {{}, numbers(2)}}) {
    Model model = original.Clone();
    quantization::Statistics statistics;
    Must(quantization::ChangeInputs(model, {{table, change}}, statistics));
    EXPECT_NE(OperatorsOf(model), OperatorsOf(original));
    ExpectSameNumbers(model, original);
    EXPECT_EQ(quantization::FindMatrices(model).size(), 2);
  }
}

}  // namespace
}  // namespace flatlite::testing
