// Operators on images and sound.
#pragma once

#include "graph/op.h"

namespace flatlite::ops {

// (image, size [2])
struct Resize {
  enum Kind : uint8_t { kBilinear, kNearest };
  static constexpr int kKindCount = kNearest + 1;

  Kind kind = kBilinear;
  bool align_corners = false;
  bool half_pixel_centers = false;

  std::string_view Name() const;
  static constexpr Traits kTraits{.min_operands = 2, .scale = Scale::kSame};
  void Fields(FieldVisitor& visit) {
    visit("align_corners", align_corners);
    visit("half_pixel_centers", half_pixel_centers);
  }
  absl::Status Infer(Inference& in) const;
};

// (boxes [n,4], scores [n], limit, iou_threshold, score_threshold) -> (indices [limit], count).
// With a sixth operand, the soft suppression's sigma, -> (indices, scores, count). Padded with
// zeros.
struct NonMaxSuppression {
  static constexpr std::string_view kName = "non_max_suppression";
  static constexpr Traits kTraits{.min_operands = 5, .max_operands = 6};
  absl::Status Infer(Inference& in) const;
};

// (x [...,H,W], lengths [2]) -> complex [..., lengths[0], lengths[1] / 2 + 1]. Cuts or pads x to
// the lengths, which are powers of two.
struct Rfft2D {
  static constexpr std::string_view kName = "rfft2d";
  static constexpr Traits kTraits{.min_operands = 2};
  absl::Status Infer(Inference& in) const;
};

}  // namespace flatlite::ops
