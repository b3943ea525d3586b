// A poor result is mended, or else reported as a shortfall. It is never passed off as good.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "quantization/repair/culprits.h"
#include "tests/quantization/quantizing.h"

namespace flatlite::testing {
namespace {

// The second layer takes the difference of two large, nearly equal channels.
constexpr std::string_view kCancelling = R"(
    x = input f32[16,2]
    w0 = constant f32[2,2] [1, 0, 0, 1]
    sturdy = fully_connected(x, w0)
    w1 = constant f32[2,2] [120, 1, 120, -1]
    wide = fully_connected(sturdy, w1)
    w2 = constant f32[1,2] [1, -1]
    narrow = fully_connected(wide, w2)
    w3 = constant f32[2,1] [1, 2]
    last = fully_connected(narrow, w3)
    return last)";

DType TypeAt(const Quantized& result, std::string_view layer) {
  return NodeOf(result.model, layer).output()->dtype();
}

std::string ShortfallIn(const Quantized& result) {
  return result.report.shortfall ? result.report.shortfall->message : "none";
}

TEST(Repair, KeepsOnlyTheCulpritsInFloat) {
  for (const std::optional<double> bar : {std::optional<double>(), std::optional(30.0)}) {
    const Quantized result =
        QuantizeText(kCancelling, {.quantize = QuantizeMode::kInt8, .min_sqnr = bar});
    EXPECT_GT(WorstSqnr(result), 29);
    EXPECT_EQ(TypeAt(result, "wide"), DType::kF32);
    EXPECT_EQ(TypeAt(result, "narrow"), DType::kF32);
    EXPECT_EQ(TypeAt(result, "sturdy"), DType::kI8);
    EXPECT_EQ(TypeAt(result, "last"), DType::kI8);
    ASSERT_TRUE(result.report.repair);
    EXPECT_THAT(result.report.repair->culprits,
                ::testing::UnorderedElementsAre("'wide'", "'narrow'"));
    EXPECT_EQ(result.report.repair->float_operators, 2);
    EXPECT_LT(result.report.repair->sqnr_before, 15);
    EXPECT_EQ(ShortfallIn(result), "none");
  }
}

TEST(Repair, FindsACulpritThatIsNoProduct) {
  const Quantized result = QuantizeText(R"(
      x = input f32[8,8]
      w = constant f32[8,8] random
      first = fully_connected(x, w)
      raised = add(tanh(first), 3000.0)
      lowered = sub(raised, 3000.0)
      v = constant f32[8,8] random
      last = fully_connected(lowered, v)
      return last)");
  EXPECT_THAT(result.report.repair.value().culprits,
              ::testing::UnorderedElementsAre("'raised'", "'lowered'"));
  EXPECT_EQ(TypeAt(result, "first"), DType::kI8);
  EXPECT_EQ(TypeAt(result, "last"), DType::kI8);
  EXPECT_GT(WorstSqnr(result), 29);
}

TEST(Repair, IsNotFooledByAMaskInTheOutput) {
  const Quantized result = QuantizeText(R"(
      x = input f32[1,16]
      w = constant f32[4,16] random
      return add(fully_connected(x, w), [0.0, 0.0, 0.0, -1e9]))");
  const Sample sample = RandomSamples(result.real, 1, 1)[0];
  const Tensor wanted = RunModel(result.real, sample)[0];
  const Tensor found = RunModel(result.model, sample)[0];
  for (int i = 0; i < 3; ++i) EXPECT_NEAR(found.NumberAt(i), wanted.NumberAt(i), 0.1);
}

// One scale cannot serve a loud row and a quiet one. A scale for each row, found as it runs, can.
constexpr std::string_view kUnlikeRows = R"(
    x = input f32[2,32]
    spread = mul(x, [[1000.0], [1.0]])
    w = constant f32[32,32] random
    product = fully_connected(spread, w)
    even = mul(product, [[0.001], [1.0]])
    return even)";

TEST(Repair, PrefersAHybridProductToFloatWeights) {
  const Quantized result = QuantizeText(kUnlikeRows);
  EXPECT_EQ(result.report.repair.value().hybrid_products, 1);
  EXPECT_EQ(NodeOf(result.model, "product").input(1)->dtype(), DType::kI8);
  EXPECT_GT(WorstSqnr(result), 35);
}

TEST(Repair, UsesNoHybridProductForMicro) {
  const Quantized result = QuantizeText(
      kUnlikeRows, {.target = ConvertOptions::Target::kMicro, .quantize = QuantizeMode::kInt8});
  EXPECT_EQ(NodeOf(result.model, "product").input(1)->dtype(), DType::kF32);
  EXPECT_GT(WorstSqnr(result), 35);
}

TEST(Repair, JudgesAModelThatGivesOnlyIndices) {
  std::string text(kCancelling);
  text.replace(text.rfind("return"), std::string::npos, "return arg_max(last, 0)");
  EXPECT_EQ(TypeAt(QuantizeText(text), "narrow"), DType::kF32);
  EXPECT_THAT(
      ShortfallIn(QuantizeText(text, {.quantize = QuantizeMode::kInt8, .integer_only = true})),
      ::testing::HasSubstr("the numbers that decide the output"));
}

TEST(Repair, WorksInEveryMode) {
  constexpr std::string_view kText = R"(
      x = input f32[4,32]
      w = constant f32[32,32] random
      first = fully_connected(x, w)
      v = constant f32[32,32] random(1, 1.002)
      u = constant f32[32,32] [1]
      rounded = fully_connected(first, v)
      return sub(rounded, fully_connected(first, u)))";
  const Samples samples = RandomSamples(ModelOf(kText), 32);
  for (const QuantizeMode mode :
       {QuantizeMode::kFloat16, QuantizeMode::kWeights, QuantizeMode::kDynamic}) {
    const Quantized result = QuantizeAndMeasure(kText, {.quantize = mode, .min_sqnr = 30}, samples);
    EXPECT_GT(WorstSqnr(result), 29);
    EXPECT_EQ(result.report.repair.value().culprits.at(0), "'rounded'");
    EXPECT_GE(result.report.quantized_composites, 1);
  }
}

// One feature is so large that the others round to nothing beside it, and its weights are zero.
TEST(Repair, LeavesTheInputOfAHybridProductUnroundedBeforeItsWeights) {
  const Tensor random = RandomTensor(DType::kF32, {32, 32}, 1);
  std::vector<double> weights = NumbersOf(random);
  for (size_t row = 0; row < 32; ++row) weights[32 * row + 31] = 0;
  const std::string text =
      Cat("x = input f32[4,31]\nw = constant f32[32,32] [", Join(weights),
          "]\ny = fully_connected(pad(x, [[0,0],[0,1]], 5000.0), w)\nreturn y");
  // One sample has too few rows to show that the large feature could be subtracted.
  const Quantized result = QuantizeAndMeasure(text, {.quantize = QuantizeMode::kDynamic},
                                              RandomSamples(ModelOf(text), 1));
  EXPECT_EQ(OperatorsOf(result.model), "pad dequantize fully_connected");
  EXPECT_GT(WorstSqnr(result), 40);
}

TEST(Repair, ChangesNothingWhereTheBarIsMet) {
  const Quantized result =
      QuantizeText(kCancelling, {.quantize = QuantizeMode::kInt8, .min_sqnr = -10});
  EXPECT_THAT(result.report.in_float, ::testing::IsEmpty());
  EXPECT_FALSE(result.report.repair);
  EXPECT_EQ(ShortfallIn(result), "none");
}

TEST(Shortfall, NamesTheCulpritWhereFloatIsForbidden) {
  EXPECT_THAT(ShortfallIn(QuantizeText(kCancelling,
                                       {.quantize = QuantizeMode::kInt8, .integer_only = true})),
              ::testing::AllOf(::testing::HasSubstr("'narrow'"),
                               ::testing::HasSubstr("no layer may stay in float"),
                               ::testing::Not(::testing::HasSubstr("'sturdy'"))));
}

TEST(Shortfall, SaysWhenAFigureIsOutOfReach) {
  EXPECT_THAT(
      ShortfallIn(QuantizeText(kCancelling, {.quantize = QuantizeMode::kInt8, .min_sqnr = 90})),
      ::testing::HasSubstr("out of reach"));
}

TEST(Shortfall, BlamesIntegerInputsThatCannotCarryTheSignal) {
  constexpr std::string_view kText =
      "x = input f32[1,2]\nw = constant f32[1,2] [1, -1]\nreturn fully_connected(x, w)";
  Samples samples = RandomSamples(ModelOf(kText), 64);
  for (Sample& sample : samples) {
    float* pair = sample[0].mutable_data<float>();
    pair[1] = pair[0] + pair[1] * 1e-4F;
  }
  EXPECT_THAT(
      ShortfallIn(QuantizeText(
          kText, {.quantize = QuantizeMode::kInt8, .io_type = ElementType::kInt8}, &samples)),
      ::testing::HasSubstr("inputs and outputs alone"));
}

TEST(RankBlocks, FindsTwoCulpritsAmongThousandsInFewTrials) {
  int trials = 0;
  const auto noise_of = [&](quantization::Block block) -> absl::StatusOr<double> {
    ++trials;
    return 1e-8 * block.size() + (block.Contains(77) ? 1 : 0) + (block.Contains(3000) ? 2 : 0);
  };
  const std::vector<quantization::Block> blocks =
      Must(quantization::RankBlocks(4096, 1e-3, 1000, noise_of));
  EXPECT_EQ(std::pair(blocks[0].begin, blocks[0].end), std::pair(3000, 3001));
  EXPECT_EQ(std::pair(blocks[1].begin, blocks[1].end), std::pair(77, 78));
  EXPECT_LE(trials, 2 * 2 * 12);
}

}  // namespace
}  // namespace flatlite::testing
