// Random operators. With both seeds zero, each interpreter picks its own seed.
#pragma once

#include "graph/op.h"

namespace flatlite::ops {

// (shape) -> float32 in [0, 1), or of the standard normal distribution
struct Random {
  enum Kind : uint8_t { kUniform, kNormal };
  static constexpr int kKindCount = kNormal + 1;

  Kind kind = kUniform;
  int64_t seed = 0;
  int64_t seed2 = 0;

  std::string_view Name() const;
  static constexpr Traits kTraits{.effect = Effect::kReads};
  void Fields(FieldVisitor& visit) {
    visit("seed", seed);
    visit("seed2", seed2);
  }
  absl::Status Infer(Inference& in) const;
};

// (logits [batch,classes], count) -> [batch,count]
struct Multinomial {
  int64_t seed = 0;
  int64_t seed2 = 0;
  DType to = DType::kI64;

  static constexpr std::string_view kName = "multinomial";
  static constexpr Traits kTraits{.min_operands = 2, .effect = Effect::kReads};
  void Fields(FieldVisitor& visit) {
    visit("seed", seed);
    visit("seed2", seed2);
    visit("to", to);
  }
  absl::Status Infer(Inference& in) const;
};

}  // namespace flatlite::ops
