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

TEST(UnitCircle, KeepsItsDigitsNearZeros) {
  // What the nearest doubles lack of pi and of 1000 pi, from a hundred digits of it.
  EXPECT_DOUBLE_EQ(PointAtAngle(0x1.921fb54442d18p+1).sine, 1.2246467991473532e-16);
  EXPECT_DOUBLE_EQ(PointAtAngle(-0x1.88b2f704a940ap+11).sine, -1.3333070495890074e-13);
  EXPECT_TRUE(std::signbit(PointAtAngle(-0.0).sine));
  EXPECT_TRUE(std::isnan(PointAtAngle(INFINITY).cosine));
  for (int step = -200; step <= 200; ++step) {
    const double angle = std::sinh(step / 11.0);
    EXPECT_NEAR(PointAtAngle(angle).cosine, std::cos(angle), 5e-16) << angle;
    EXPECT_NEAR(PointAtAngle(angle).sine, std::sin(angle), 5e-16) << angle;
  }
}

}  // namespace
}  // namespace flatlite::testing
