#include "quantization/tune/rounding.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "quantization/plan/weights.h"
#include "tests/quantization/tune/tuning.h"

namespace flatlite::quantization {
namespace {

// Refits a row of halves, in steps of 1/128, to random inputs that `distort` has changed.
std::vector<double> RefitHalves(int64_t length, int64_t count,
                                float (*distort)(float x, float noise)) {
  const Model model = ModelOf(Cat("x = input f32[1,", length, "]\nw = constant f32[1,", length,
                                  "] [0.5]\ny = fully_connected(x, w)\nreturn y"));
  const Weighted layer = *Weighted::Of(NodeOf(model, "y"));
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
