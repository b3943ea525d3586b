#pragma once

#include <cstdint>

namespace flatlite {

struct CirclePoint {
  double cosine = 1;
  double sine = 0;
};

// At `step` out of `steps` to a turn, neither of them negative. Unlike std::sin and std::cos, it is
// exact at the quarter turns, and gives the same bits on every platform.
CirclePoint PointOnCircle(int64_t step, int64_t steps);

// Gives the same bits on every platform, up to a million radians. MinGW's std::sin and std::cos
// keep few digits near their zeros.
CirclePoint PointAtAngle(double radians);

}  // namespace flatlite
