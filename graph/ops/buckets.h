// Sorting numbers into buckets.
#pragma once

#include "graph/op.h"

namespace flatlite::ops {

// (x, rising float32 boundaries [n]) -> int32: for each element, the number of boundaries at or
// below it. A file holds the boundaries as an option, so they must be constant to be written.
struct Bucketize {
  static constexpr std::string_view kName = "bucketize";
  static constexpr Traits kTraits{.min_operands = 2};
  absl::Status Infer(Inference& in) const;
};

}  // namespace flatlite::ops
