#include "graph/unit_circle.h"

#include <cmath>
#include <numbers>

namespace flatlite {
namespace {

// At `angle`, of at most an eighth of a turn, from `quarters` quarter turns.
CirclePoint PointNearAxis(int64_t quarters, double angle) {
  // Taylor's series, whose later terms vanish within an eighth of a turn.
  double cosine = 1;
  double sine = 1;
  for (int power = 16; power > 0; power -= 2) {
    cosine = 1 - cosine * angle * angle / (power * (power - 1));
    sine = 1 - sine * angle * angle / (power * (power + 1));
  }
  sine *= angle;
  switch (quarters & 3) {
    case 0: return {cosine, sine};
    case 1: return {0 - sine, cosine};
    case 2: return {-cosine, 0 - sine};
    default: return {sine, -cosine};
  }
}

}  // namespace

CirclePoint PointOnCircle(int64_t step, int64_t steps) {
  const int64_t quarters = 4 * (step % steps);
  const int64_t nearest = (quarters + steps / 2) / steps;
  return PointNearAxis(nearest, std::numbers::pi / 2 *
                                    static_cast<double>(quarters - nearest * steps) /
                                    static_cast<double>(steps));
}

CirclePoint PointAtAngle(double radians) {
  // A quarter turn, in parts so short that their multiples are exact up to the limit.
  constexpr double kQuarterTurn[] = {0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69,
                                     0x1.b839a252049c1p-104};
  constexpr double kMostQuarters = 1 << 20;
  const double quarters = std::round(radians * (2 / std::numbers::pi));
  if (quarters == 0) return PointNearAxis(0, radians);
  if (!(std::abs(quarters) < kMostQuarters)) return {std::cos(radians), std::sin(radians)};
  for (const double part : kQuarterTurn) radians -= quarters * part;
  return PointNearAxis(static_cast<int64_t>(quarters), radians);
}

}  // namespace flatlite
