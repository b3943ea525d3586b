#include "quantization/tune/covariance.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "tests/quantization/tune/tuning.h"

namespace flatlite::quantization {
namespace {

TEST(Covariance, SolvesItsSystem) {
  const Covariance covariance(Tensor::Of<float>({3, 3}, {4, 1, 2, 1, 3, 0, 2, 0, 5}), 1'000'000);
  std::vector<double> vector = {12, 7, 17};
  covariance.Solve(vector);
  EXPECT_THAT(vector, ::testing::Pointwise(::testing::DoubleNear(2e-3), {1.0, 2.0, 3.0}));
}

// All the inputs are equal, so only the sum of the weights matters: 40 * 0.4.
TEST(Covariance, PassesRoundingErrorsOnToInputsThatMoveTogether) {
  const Covariance covariance(Tensor::Of({40, 40}, std::vector<float>(1600, 1)), 1'000'000);
  std::vector<int8_t> levels(40);
  covariance.Round(std::vector<float>(40, 0.4F), 1, levels.data());
  EXPECT_EQ(std::accumulate(levels.begin(), levels.end(), 0), 16);
}

}  // namespace
}  // namespace flatlite::quantization
