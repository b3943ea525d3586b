// Int8 attention stays on the target's fast path.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/text.h"
#include "targets/list.h"
#include "tests/quantization/quantizing.h"

namespace flatlite::testing {
namespace {

std::string AttentionWithFeedForward(int width) {
  return Cat(R"(
      x = input f32[1,4,64]
      wk = constant f32[64,64] random(-0.1, 0.1)
      keys = fully_connected(x, wk, f32[64]=[0.4]) keep_dims=true
      scores = batch_matmul(x, keys) transpose_b=true
      mixed = batch_matmul(softmax(scores), keys)
      up = constant f32[)",
             width, R"(,64] random
      return fully_connected(mixed, up) keep_dims=true)");
}

std::vector<std::string> OperatorsOffXnnpack(const Model& model) {
  std::vector<std::string> names;
  for (const Node& node : model.functions()[0]->nodes()) {
    if (!ObstacleOf(node, *TargetFor(ConvertOptions::Target::kLiteRt).accelerator).empty()) {
      names.emplace_back(node.op().name());
    }
  }
  return names;
}

TEST(Int8Transformer, SmallOneStaysInIntegersWithSymmetricFactors) {
  const Quantized result = QuantizeText(AttentionWithFeedForward(64));
  EXPECT_TRUE(result.report.in_float.empty());
  EXPECT_EQ(NodeOf(result.model, "scores").input(1)->quantization()->zero_point(), 0);
  EXPECT_THAT(OperatorsOffXnnpack(result.model), ::testing::ElementsAre("softmax"));
}

TEST(Int8Transformer, LargeOneIsHybridUnlessIntegersAreAskedFor) {
  const std::string text = AttentionWithFeedForward(32768);
  const Samples samples = RandomSamples(ModelOf(text), 6);
  const Quantized hybrid = QuantizeText(text, kInt8, &samples);
  EXPECT_THAT(OperatorsOffXnnpack(hybrid.model), ::testing::IsEmpty());
  EXPECT_EQ(NodeOf(hybrid.model, "keys").input(1)->dtype(), DType::kI8);
  EXPECT_EQ(hybrid.report.in_float.size(), 3);

  ConvertOptions options = kInt8;
  options.integer_only = true;
  EXPECT_EQ(NodeOf(QuantizeText(text, options, &samples).model, "keys").output()->dtype(),
            DType::kI8);
}

}  // namespace
}  // namespace flatlite::testing
