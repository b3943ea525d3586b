#include "quantization/tune/covariance.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "tests/quantization/tune/tuning.h"

namespace flatlite::quantization {
namespace {

TEST(Covariance, SolvesItsSystem) {
  const Covariance covariance =
      *Covariance::Of(Tensor::Of<float>({3, 3}, {4, 1, 2, 1, 3, 0, 2, 0, 5}), 1'000'000);
  std::vector<double> vector = {12, 7, 17};
  covariance.Solve(vector);
  EXPECT_THAT(vector, ::testing::Pointwise(::testing::DoubleNear(2e-3), {1.0, 2.0, 3.0}));
}

// All the inputs are equal, so only the sum of the weights matters: 40 * 0.4.
TEST(Covariance, PassesRoundingErrorsOnToInputsThatMoveTogether) {
  const Covariance covariance =
      *Covariance::Of(Tensor::Of({40, 40}, std::vector<float>(1600, 1)), 1'000'000);
  std::vector<int8_t> levels(40);
  covariance.Round(std::vector<float>(40, 0.4F), 1, levels.data());
  EXPECT_EQ(std::accumulate(levels.begin(), levels.end(), 0), 16);
}

// The inverse of I + 1 1' is I - 1 1' / (n + 1).
TEST(Covariance, SolvesASystemOfSeveralPanels) {
  constexpr int64_t kSize = 500;
  std::vector<float> products(kSize * kSize, 1);
  for (int64_t i = 0; i < kSize; ++i) products[i * kSize + i] = 2;
  std::vector<double> vector(kSize);
  vector[200] = 1;
  Covariance::Of(Tensor::Of({kSize, kSize}, products), 1'000'000'000)->Solve(vector);
  for (int64_t i = 0; i < kSize; ++i)
    EXPECT_NEAR(vector[i], (i == 200) - 1.0 / (kSize + 1), 6e-4) << i;
}

}  // namespace
}  // namespace flatlite::quantization
