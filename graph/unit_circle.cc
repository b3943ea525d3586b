#include "graph/unit_circle.h"

#include <numbers>

namespace flatlite {

CirclePoint PointOnCircle(int64_t step, int64_t steps) {
  const int64_t quarters = 4 * (step % steps);
  const int64_t nearest = (quarters + steps / 2) / steps;
  const double angle = std::numbers::pi / 2 * static_cast<double>(quarters - nearest * steps) /
                       static_cast<double>(steps);
  // Taylor's series, whose later terms vanish within an eighth of a turn.
  double cosine = 1;
  double sine = 1;
  for (int power = 16; power > 0; power -= 2) {
    cosine = 1 - cosine * angle * angle / (power * (power - 1));
    sine = 1 - sine * angle * angle / (power * (power + 1));
  }
  sine *= angle;
  switch (nearest % 4) {
    case 0: return {cosine, sine};
    case 1: return {0 - sine, cosine};
    case 2: return {-cosine, 0 - sine};
    default: return {sine, -cosine};
  }
}

}  // namespace flatlite
