// Operators that read a shape, change one without moving data, or make a tensor from one.
#pragma once

#include "graph/op.h"

namespace flatlite::ops {

// (x)
struct ShapeOf {
  DType to = DType::kI32;

  static constexpr std::string_view kName = "shape";
  static constexpr Traits kTraits{.scale = Scale::kSame};
  void Fields(FieldVisitor& visit) { visit("to", to); }
  absl::Status Infer(Inference& in) const;
};

// (x)
struct RankOf {
  static constexpr std::string_view kName = "rank";
  static constexpr Traits kTraits{.scale = Scale::kSame};
  absl::Status Infer(Inference& in) const;
};

// (x, shape), where one entry may be -1.
struct Reshape {
  static constexpr std::string_view kName = "reshape";
  static constexpr Traits kTraits{.min_operands = 2, .scale = Scale::kSame};
  absl::Status Infer(Inference& in) const;
};

// (x, axis)
struct ExpandDims {
  static constexpr std::string_view kName = "expand_dims";
  static constexpr Traits kTraits{.min_operands = 2, .scale = Scale::kSame};
  absl::Status Infer(Inference& in) const;
};

// (x)
struct Squeeze {
  Ints axes;  // Empty means every axis of size 1.

  static constexpr std::string_view kName = "squeeze";
  static constexpr Traits kTraits{.scale = Scale::kSame};
  void Fields(FieldVisitor& visit) { visit("axes", axes); }
  absl::Status Infer(Inference& in) const;
};

// (shape, scalar)
struct Fill {
  static constexpr std::string_view kName = "fill";
  static constexpr Traits kTraits{.min_operands = 2, .scale = Scale::kSame};
  absl::Status Infer(Inference& in) const;
};

// (start, limit, step)
struct Range {
  static constexpr std::string_view kName = "range";
  static constexpr Traits kTraits{.min_operands = 3};
  absl::Status Infer(Inference& in) const;
};

// (x, shape)
struct BroadcastTo {
  static constexpr std::string_view kName = "broadcast_to";
  static constexpr Traits kTraits{.min_operands = 2, .scale = Scale::kSame};
  absl::Status Infer(Inference& in) const;
};

// (shape, shape) -> the shape that they broadcast to
struct BroadcastShapes {
  static constexpr std::string_view kName = "broadcast_shapes";
  static constexpr Traits kTraits{.min_operands = 2};
  absl::Status Infer(Inference& in) const;
};

}  // namespace flatlite::ops
