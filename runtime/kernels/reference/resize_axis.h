// Where each pixel of a resized image comes from.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "graph/ops/signal.h"
#include "runtime/kernels/kernel.h"

namespace flatlite::reference {

// The two pixels around a position, and the weight of the second.
template <class Weight>
struct Neighbours {
  int64_t first = 0;
  int64_t second = 0;
  Weight weight = 0;
};

// Signed levels are interpolated in fixed point, where this is a weight of one.
constexpr int64_t kWholeWeight = 1 << 10;

class ResizeAxis {
 public:
  ResizeAxis(const ops::Resize& op, const Call& call, int axis)
      : op_(op), last_(call.input(0).dim(axis) - 1) {
    const int64_t corners = op.align_corners && call.output().dim(axis) > 1 ? 1 : 0;
    const int64_t from = call.input(0).dim(axis) - corners;
    const int64_t to = call.output().dim(axis) - corners;
    scale_ = static_cast<float>(from) / static_cast<float>(to);
    fixed_scale_ = (kWholeWeight * from + to / 2) / to;
  }

  int64_t Nearest(int64_t position) const {
    const float at = (static_cast<float>(position) + (op_.half_pixel_centers ? 0.5F : 0)) * scale_;
    return Inside(static_cast<int64_t>(op_.align_corners ? std::round(at) : std::floor(at)));
  }

  template <class Weight>
  Neighbours<Weight> Between(int64_t position) const {
    if constexpr (std::is_integral_v<Weight>) {
      int64_t at = position * fixed_scale_;
      if (op_.half_pixel_centers) at += fixed_scale_ / 2 - kWholeWeight / 2;
      const int64_t first = Inside(at / kWholeWeight);
      return {first, Inside((at + kWholeWeight - 1) / kWholeWeight),
              std::min(at - first * kWholeWeight, kWholeWeight)};
    } else {
      const float half = op_.half_pixel_centers ? 0.5F : 0;
      const float at = (static_cast<float>(position) + half) * scale_ - half;
      const int64_t first = Inside(static_cast<int64_t>(std::floor(at)));
      return {first, Inside(static_cast<int64_t>(std::ceil(at))), at - static_cast<float>(first)};
    }
  }

 private:
  int64_t Inside(int64_t index) const { return std::clamp<int64_t>(index, 0, last_); }

  ops::Resize op_;
  int64_t last_;
  float scale_;
  int64_t fixed_scale_;
};

}  // namespace flatlite::reference
