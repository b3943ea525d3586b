// A table that a dense layer reads too is stored once.
#include <gtest/gtest.h>

#include "support/output_file.h"
#include "tests/quantization/quantizing.h"
#include "tflite/writer.h"

namespace flatlite::testing {
namespace {

constexpr int64_t kTiedWeights = 300 * 256;
constexpr std::string_view kTiedModel = R"(
    ids = input i32[1,6]
    table = constant f32[300,256] random
    scale = constant f32[256] random(0.5, 1.5)
    rows = gather(table, ids)
    scores = fully_connected(mul(tanh(rows), scale), table) keep_dims=true
    return scores)";

double BytesForEachWeight(const Model& model) {
  DiscardingSink nowhere;
  return static_cast<double>(Must(WriteTflite(model, nowhere)).constant_bytes) / kTiedWeights;
}

TEST(TiedTable, IsStoredOnceInEveryMode) {
  const std::tuple<QuantizeMode, double, double> cases[] = {
      {QuantizeMode::kFloat16, 2, 60}, {QuantizeMode::kWeights, 1, 40},
      {QuantizeMode::kDynamic, 1, 40}, {QuantizeMode::kInt8, 1, 30},
      {QuantizeMode::kInt16x8, 1, 40}, {QuantizeMode::kInt4, 0.5, 20}};
  const Samples samples = RandomSamples(ModelOf(kTiedModel), 32);
  for (const auto& [mode, bytes, least_sqnr] : cases) {
    SCOPED_TRACE(ModeOf(mode).name);
    const Quantized result = QuantizeAndMeasure(kTiedModel, {.quantize = mode}, samples);
    EXPECT_LT(BytesForEachWeight(result.model), bytes + 0.1);
    EXPECT_GT(WorstSqnr(result), least_sqnr);
    EXPECT_TRUE(result.report.in_float.empty());
  }
}

TEST(TiedTable, FollowsTheRuleOfItsLayer) {
  const Samples samples = RandomSamples(ModelOf(kTiedModel), 32);
  for (const QuantizeMode mode : {QuantizeMode::kDynamic, QuantizeMode::kInt8}) {
    const Quantized result = QuantizeAndMeasure(
        kTiedModel, {.quantize = mode, .rules = {{"scores", LayerRule::Action::kPerTensor}}},
        samples);
    EXPECT_LT(BytesForEachWeight(result.model), 1.1);
    EXPECT_GT(WorstSqnr(result), 30);
  }
  const Quantized kept =
      QuantizeText(kTiedModel, {.quantize = QuantizeMode::kDynamic, .rules = {{"scores"}}});
  EXPECT_LT(BytesForEachWeight(kept.model), 4.1);
}

}  // namespace
}  // namespace flatlite::testing
