// The mode int4: its forms, its guards, its rounding and its choice of widths.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "graph/rounding.h"
#include "quantization/int4/levels.h"
#include "support/output_file.h"
#include "support/text.h"
#include "tests/quantization/quantizing.h"
#include "tflite/writer.h"

namespace flatlite::testing {
namespace {

using ::testing::HasSubstr;

// The inputs of `first` move together, since there are only 8 behind them. `loud` matters most.
constexpr std::string_view kTwoBranches = R"(
    x = input f32[16,8]
    spread = constant f32[64,8] random
    wide = fully_connected(x, spread)
    w1 = constant f32[64,64] random
    w2 = constant f32[64,64] random(-0.1, 0.1)
    w3 = constant f32[48,64] random
    loud = fully_connected(wide, w1, f32[64]=[0.5]) activation=relu
    quiet = fully_connected(sin(mul(wide, 9.0)), w2)
    last = fully_connected(add(loud, quiet), w3)
    return last)";

ConvertOptions Int4(std::optional<int64_t> block_size = std::nullopt,
                    std::vector<LayerRule> rules = {}) {
  return {.quantize = QuantizeMode::kInt4, .rules = std::move(rules), .block_size = block_size};
}

const LayerRule kAllInt4{"*", LayerRule::Action::kInt4Weights};

const Value& WeightsOf(const Quantized& result, std::string_view layer) {
  const Value* found = nullptr;
  for (const Node& node : result.model.functions()[0]->nodes()) {
    if (node.origin()->layer == layer && node.op().name() == "fully_connected")
      found = node.input(1);
  }
  if (found == nullptr) throw std::runtime_error("no such layer");
  return *found;
}

uint64_t BytesOfFile(const Model& model) {
  DiscardingSink nowhere;
  return Must(WriteTflite(model, nowhere)).bytes;
}

TEST(Int4Levels, FindsTheScaleOfExactLevelsAndClipsARareExtreme) {
  std::vector<float> exact;
  std::vector<float> with_extreme;
  for (int i = 0; i < 1500; ++i) {
    exact.push_back(0.25F * static_cast<float>(i % 15 - 7));
    with_extreme.push_back(i == 0 ? 3 : std::sin(static_cast<float>(i)));
  }
  const Tensor matrix = Tensor::Of({1, 1500}, exact);
  ExpectClose(RealTensor(quantization::RoundToInt4(matrix, {.lowest = -7})), matrix, 0);
  const Tensor clipped = quantization::RoundToInt4(Tensor::Of({1, 1500}, with_extreme), {});
  EXPECT_LT(clipped.quantization()->scale(), 0.6 * 3 / 7);
}

TEST(Int4, WritesOnlyFormsThatEveryKernelGetsRight) {
  const Quantized rows = QuantizeText(kTwoBranches, Int4(std::nullopt, {kAllInt4}));
  EXPECT_GT(WorstSqnr(rows), 17);
  const Ints levels = WeightsOf(rows, "loud").constant()->ToInts();
  EXPECT_EQ(*std::min_element(levels.begin(), levels.end()), -7);

  const Quantized blocks = QuantizeText(kTwoBranches, Int4(32, {kAllInt4}));
  EXPECT_GT(WorstSqnr(blocks), 18);
  EXPECT_EQ(NodeOf(blocks.model, "loud").op().name(), "clamp");
  EXPECT_EQ(WeightsOf(blocks, "loud").quantization()->block_size, 32);
  for (const float scale : WeightsOf(blocks, "loud").quantization()->scales) {
    EXPECT_GT(scale, 0);
    EXPECT_EQ(HalfToFloat(FloatToHalf(scale)), scale);
    EXPECT_EQ(BFloat16ToFloat(FloatToBFloat16(scale)), scale);
  }
}

TEST(Int4, LeavesInInt8WhatItDoesNotSuit) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"x = input f32[1,33]; w = constant f32[64,33] random; y = fully_connected(x, w)", "even"},
      {"x = input f32[1,16]; w = constant f32[64,16] random; y = fully_connected(x, w)", "32 or"},
      {"x = input f32[1,512]; w = constant f32[3,512] random; y = fully_connected(x, w)", "4 rows"},
      {"x = input f32[1,2,2,64]; w = constant f32[32,1,1,64] random; y = conv2d(x, w)",
       "for dense"},
      {"x = input f32[1,64]; w = constant f32[64,64] random; y = add(fully_connected(x, w), w)",
       "not all"},
  };
  for (const auto& [text, reason] : cases) {
    const Quantized result = QuantizeText(Cat(text, "; return y"), Int4(32, {kAllInt4}));
    ASSERT_EQ(result.report.in_int8.size(), 1) << text;
    EXPECT_THAT(result.report.in_int8[0].reason, HasSubstr(reason));
    EXPECT_GT(WorstSqnr(result), 35);
  }
}

TEST(Int4, GivesRowsOneScaleWhereBlocksCannotServe) {
  for (const char* weights : {"f32[32,48] random", "f32[32,64] random(-1e-7, 1e-7)"}) {
    const int width = weights[7] == '4' ? 48 : 64;
    const Quantized result = QuantizeText(Cat("x = input f32[2,", width, "]; w = constant ",
                                              weights, "; y = fully_connected(x, w); return y"),
                                          Int4(32, {kAllInt4}));
    EXPECT_EQ(WeightsOf(result, "y").dtype(), DType::kI4);
    EXPECT_EQ(WeightsOf(result, "y").quantization()->block_size, 0);
    EXPECT_GT(WorstSqnr(result), 20);
  }
}

TEST(Int4, LooksUpRowsForIdsOfAnyShapeAndType) {
  for (const char* ids : {"i32[5]", "i64[n,m]", "i32[]", "i32[2,n,3]"}) {
    for (const std::optional<int64_t> block_size : {std::optional<int64_t>(), {32}}) {
      const Quantized result =
          QuantizeText(Cat("ids = input ", ids,
                           "; table = constant f32[40,64] random; return gather(table, ids)"),
                       Int4(block_size));
      EXPECT_THAT(OperatorsOf(result.model), HasSubstr("embedding_lookup")) << ids;
      EXPECT_GT(WorstSqnr(result), 21) << ids;
      for (const Node& node : result.model.functions()[0]->nodes()) {
        if (node.op().name() == "embedding_lookup") {
          EXPECT_EQ(node.input(1)->quantization()->block_size, 0);
        }
      }
    }
  }
}

TEST(Int4, WithoutSamplesWarnsAndSparesTheLastLayer) {
  const Quantized result = QuantizeText(kTwoBranches, Int4());
  EXPECT_THAT(result.warnings, ::testing::Contains(HasSubstr("not measured")));
  EXPECT_EQ(WeightsOf(result, "loud").dtype(), DType::kI4);
  EXPECT_EQ(WeightsOf(result, "last").dtype(), DType::kI8);
}

TEST(Int4, CompensatedRoundingBeatsPlainRounding) {
  constexpr std::string_view kText = R"(
      x = input f32[16,8]
      spread = constant f32[512,8] random
      w = constant f32[40,512] random
      return fully_connected(add(fully_connected(x, spread), 1.0), w, f32[40]=[0]))";
  for (const std::optional<int64_t> block_size : {std::optional<int64_t>(), {32}}) {
    const ConvertOptions options = Int4(block_size, {kAllInt4});
    const Quantized plain = QuantizeText(kText, options);
    const Quantized fitted = QuantizeAndMeasure(kText, options, RandomSamples(plain.real, 128));
    EXPECT_THAT(fitted.report.methods, ::testing::Contains("compensated rounding"));
    EXPECT_GT(WorstSqnr(fitted), WorstSqnr(plain) + 8);
  }
}

TEST(Int4, SpendsWhatMaxSizeLeavesOnTheLayerThatGainsMost) {
  const Samples samples = RandomSamples(ModelOf(kTwoBranches), 32);
  ConvertOptions options = Int4(std::nullopt, {{"last", LayerRule::Action::kInt8Weights}});
  const Quantized narrow = QuantizeAndMeasure(kTwoBranches, options, samples);
  ASSERT_EQ(WeightsOf(narrow, "loud").dtype(), DType::kI4);
  EXPECT_EQ(WeightsOf(narrow, "last").dtype(), DType::kI8);

  // Room to widen one of the two.
  options.max_size = BytesOfFile(narrow.model) + 64 * 64 / 2 + 1000;
  const Quantized mixed = QuantizeAndMeasure(kTwoBranches, options, samples);
  EXPECT_LE(BytesOfFile(mixed.model), options.max_size);
  EXPECT_EQ(WeightsOf(mixed, "loud").dtype(), DType::kI8);
  EXPECT_EQ(WeightsOf(mixed, "quiet").dtype(), DType::kI4);
  EXPECT_GT(WorstSqnr(mixed), WorstSqnr(narrow) + 1);

  options.rules.push_back({"loud", LayerRule::Action::kInt4Weights});
  EXPECT_EQ(WeightsOf(QuantizeAndMeasure(kTwoBranches, options, samples), "loud").dtype(),
            DType::kI4);
}

TEST(Int4, WidensNoMoreThanTheAccuracyNeeds) {
  const Samples samples = RandomSamples(ModelOf(kTwoBranches), 32);
  ConvertOptions options = Int4();
  options.min_sqnr = 33;
  const Quantized result = QuantizeAndMeasure(kTwoBranches, options, samples);
  EXPECT_FALSE(result.report.shortfall);
  EXPECT_GT(WorstSqnr(result), 32);
  EXPECT_EQ(WeightsOf(result, "last").dtype(), DType::kI8);
  EXPECT_EQ(WeightsOf(result, "quiet").dtype(), DType::kI4);

  options.max_size = 1;
  const Quantized cramped = QuantizeAndMeasure(kTwoBranches, options, samples);
  ASSERT_TRUE(cramped.report.shortfall);
  EXPECT_THAT(cramped.report.shortfall->message, HasSubstr("a larger --max-size"));
}

}  // namespace
}  // namespace flatlite::testing
