#pragma once

#include <algorithm>
#include <cmath>

namespace flatlite::reference {

// A box is two opposite corners, (y, x, y, x).
inline float IntersectionOverUnion(const float* a, const float* b) {
  const auto area = [](const float* box) {
    return std::abs((box[2] - box[0]) * (box[3] - box[1]));
  };
  const auto overlap = [&](int i) {
    const float first = std::max(std::min(a[i], a[i + 2]), std::min(b[i], b[i + 2]));
    const float last = std::min(std::max(a[i], a[i + 2]), std::max(b[i], b[i + 2]));
    return std::max(last - first, 0.0F);
  };
  if (area(a) <= 0 || area(b) <= 0) return 0;
  const float intersection = overlap(0) * overlap(1);
  return intersection / (area(a) + area(b) - intersection);
}

}  // namespace flatlite::reference
