// Operators that combine or rank the elements along axes.
#pragma once

#include "graph/op.h"

namespace flatlite::ops {

// (x, axes)
struct Reduce {
  enum Kind : uint8_t {
    kSum,
    kMean,
    kProd,
    kMax,
    kMin,
    kAny,
    kAll,
  };
  static constexpr int kKindCount = kAll + 1;

  Kind kind = kSum;
  bool keep_dims = false;

  std::string_view Name() const;
  Traits GetTraits() const;
  void Fields(FieldVisitor& visit) { visit("keep_dims", keep_dims); }
  absl::Status Infer(Inference& in) const;
};

// (x, axis). The first on a tie.
struct ArgReduce {
  enum Kind : uint8_t { kMax, kMin };
  static constexpr int kKindCount = kMin + 1;

  Kind kind = kMax;
  DType to = DType::kI32;

  std::string_view Name() const;
  static constexpr Traits kTraits{.min_operands = 2, .scale = Scale::kSame};
  void Fields(FieldVisitor& visit) { visit("to", to); }
  absl::Status Infer(Inference& in) const;
};

// (x, axis)
struct Cumsum {
  bool exclusive = false;
  bool reverse = false;

  static constexpr std::string_view kName = "cumsum";
  static constexpr Traits kTraits{.min_operands = 2};
  void Fields(FieldVisitor& visit) {
    visit("exclusive", exclusive);
    visit("reverse", reverse);
  }
  absl::Status Infer(Inference& in) const;
};

// (x, k) -> (values, int32 indices), along the last axis, largest first, earlier first on a tie.
struct TopK {
  static constexpr std::string_view kName = "top_k";
  static constexpr Traits kTraits{.min_operands = 2, .scale = Scale::kSame};
  absl::Status Infer(Inference& in) const;
};

// (vector) -> (values in order of appearance, each element's index among them)
struct Unique {
  DType index_type = DType::kI32;

  static constexpr std::string_view kName = "unique";
  static constexpr Traits kTraits{};
  void Fields(FieldVisitor& visit) { visit("index_type", index_type); }
  absl::Status Infer(Inference& in) const;
};

// (x, ids, count). Rows with a negative id are dropped.
struct UnsortedSegment {
  enum Kind : uint8_t { kSum, kProd, kMax, kMin };
  static constexpr int kKindCount = kMin + 1;

  Kind kind = kSum;

  std::string_view Name() const;
  static constexpr Traits kTraits{.min_operands = 3};
  absl::Status Infer(Inference& in) const;
};

// (x, ids), with the ids in rising order.
struct SegmentSum {
  static constexpr std::string_view kName = "segment_sum";
  static constexpr Traits kTraits{.min_operands = 2};
  absl::Status Infer(Inference& in) const;
};

}  // namespace flatlite::ops
