#include "graph/unit_circle.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

namespace flatlite::testing {
namespace {

TEST(UnitCircle, AgreesWithTheLibrary) {
  for (const int steps : {1, 2, 3, 7, 400, 512}) {
    for (int step = 0; step < 2 * steps; ++step) {
      const double angle = 2 * std::numbers::pi * (step % steps) / steps;
      EXPECT_NEAR(PointOnCircle(step, steps).cosine, std::cos(angle), 2e-15);
      EXPECT_NEAR(PointOnCircle(step, steps).sine, std::sin(angle), 2e-15);
    }
  }
}

TEST(UnitCircle, IsExactAtQuarterTurns) {
  EXPECT_EQ(PointOnCircle(100, 400).cosine, 0);
  EXPECT_EQ(PointOnCircle(100, 400).sine, 1);
  EXPECT_EQ(PointOnCircle(3, 6).cosine, -1);
  EXPECT_EQ(PointOnCircle(3, 6).sine, 0);
}

}  // namespace
}  // namespace flatlite::testing
