// Operators that join, split, pad and reorder tensors.
#pragma once

#include "graph/op.h"

namespace flatlite::ops {

// (x, permutation)
struct Transpose {
  static constexpr std::string_view kName = "transpose";
  static constexpr Traits kTraits{.min_operands = 2, .scale = Scale::kSame};
  absl::Status Infer(Inference& in) const;
};

// (x...)
struct Concat {
  int axis = 0;

  static constexpr std::string_view kName = "concat";
  static constexpr Traits kTraits{.max_operands = kAnyCount, .scale = Scale::kSame};
  void Fields(FieldVisitor& visit) { visit("axis", axis); }
  absl::Status Infer(Inference& in) const;
};

// (x...), stacked along a new axis.
struct Pack {
  int axis = 0;

  static constexpr std::string_view kName = "pack";
  static constexpr Traits kTraits{.max_operands = kAnyCount, .scale = Scale::kSame};
  void Fields(FieldVisitor& visit) { visit("axis", axis); }
  absl::Status Infer(Inference& in) const;
};

// (x) -> `count` slices without `axis`
struct Unpack {
  int axis = 0;
  int count = 1;

  static constexpr std::string_view kName = "unpack";
  static constexpr Traits kTraits{.scale = Scale::kSame};
  void Fields(FieldVisitor& visit) {
    visit("axis", axis);
    visit("count", count);
  }
  absl::Status Infer(Inference& in) const;
};

// (axis, x) -> `count` equal parts
struct Split {
  int count = 1;

  static constexpr std::string_view kName = "split";
  static constexpr Traits kTraits{.min_operands = 2, .scale = Scale::kSame};
  void Fields(FieldVisitor& visit) { visit("count", count); }
  absl::Status Infer(Inference& in) const;
};

// (x, sizes, axis) -> `count` parts, where one size may be -1
struct SplitV {
  int count = 1;

  static constexpr std::string_view kName = "split_v";
  static constexpr Traits kTraits{.min_operands = 3, .scale = Scale::kSame};
  void Fields(FieldVisitor& visit) { visit("count", count); }
  absl::Status Infer(Inference& in) const;
};

// (x, paddings [rank,2], value?). The default value is a real zero.
struct Pad {
  static constexpr std::string_view kName = "pad";
  static constexpr Traits kTraits{.min_operands = 2, .max_operands = 3, .scale = Scale::kSame};
  absl::Status Infer(Inference& in) const;
};

// (x, paddings [rank,2])
struct MirrorPad {
  bool symmetric = false;  // Whether the edge itself is repeated.

  static constexpr std::string_view kName = "mirror_pad";
  static constexpr Traits kTraits{.min_operands = 2, .scale = Scale::kSame};
  void Fields(FieldVisitor& visit) { visit("symmetric", symmetric); }
  absl::Status Infer(Inference& in) const;
};

// (x, multiples)
struct Tile {
  static constexpr std::string_view kName = "tile";
  static constexpr Traits kTraits{.min_operands = 2, .scale = Scale::kSame};
  absl::Status Infer(Inference& in) const;
};

// (x, axes)
struct Reverse {
  static constexpr std::string_view kName = "reverse";
  static constexpr Traits kTraits{.min_operands = 2, .scale = Scale::kSame};
  absl::Status Infer(Inference& in) const;
};

// (x, lengths)
struct ReverseSequence {
  int sequence_axis = 1;
  int batch_axis = 0;

  static constexpr std::string_view kName = "reverse_sequence";
  static constexpr Traits kTraits{.min_operands = 2};
  void Fields(FieldVisitor& visit) {
    visit("sequence_axis", sequence_axis);
    visit("batch_axis", batch_axis);
  }
  absl::Status Infer(Inference& in) const;
};

// (image)
struct SpaceToDepth {
  int block = 2;

  static constexpr std::string_view kName = "space_to_depth";
  static constexpr Traits kTraits{.scale = Scale::kSame};
  void Fields(FieldVisitor& visit) { visit("block", block); }
  absl::Status Infer(Inference& in) const;
};

// (image)
struct DepthToSpace {
  int block = 2;

  static constexpr std::string_view kName = "depth_to_space";
  static constexpr Traits kTraits{.scale = Scale::kSame};
  void Fields(FieldVisitor& visit) { visit("block", block); }
  absl::Status Infer(Inference& in) const;
};

// (x, block [n], paddings [n,2])
struct SpaceToBatch {
  static constexpr std::string_view kName = "space_to_batch";
  static constexpr Traits kTraits{.min_operands = 3, .scale = Scale::kSame};
  absl::Status Infer(Inference& in) const;
};

// (x, block [n], crops [n,2])
struct BatchToSpace {
  static constexpr std::string_view kName = "batch_to_space";
  static constexpr Traits kTraits{.min_operands = 3, .scale = Scale::kSame};
  absl::Status Infer(Inference& in) const;
};

}  // namespace flatlite::ops
