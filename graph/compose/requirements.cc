#include "graph/compose/requirements.h"

#include <optional>

namespace flatlite {
namespace {

constexpr std::string_view kPinAdvice = "pin the inputs' shapes with --input-shape";
constexpr int64_t kMaxComposedSteps = 4096;
constexpr int64_t kMaxTableElements = int64_t{1} << 24;

}  // namespace

int KnownRank(Builder& builder, const Value* x) {
  if (x->rank() >= 0) return x->rank();
  Refuse(builder, "it needs a known rank: ", kPinAdvice);
  return 0;
}

int64_t KnownDim(Builder& builder, const Value* x, int axis) {
  if (x->rank() >= 0) CheckedAxis(builder, axis, x->rank());
  if (x->dim(axis).is_number()) return x->dim(axis).number();
  Refuse(builder, "it needs known sizes: ", kPinAdvice);
  return 1;
}

bool ExpectRank(Builder& builder, Value* x, int rank, std::string_view what) {
  if (x->rank() < 0 && builder.ok()) {
    if (absl::Status status = builder.function().Refine(x, Shape::OfRank(rank)); !status.ok())
      builder.Fail(status);
  } else if (x->rank() != rank) {
    Reject(builder, "its ", what, " must have rank ", rank, ", but has the shape ",
           Describe(x->shape()));
  }
  return builder.ok();
}

int CheckedAxis(Builder& builder, int64_t axis, int rank) {
  if (const std::optional<int> normal = NormalizeAxis(axis, rank)) return *normal;
  Reject(builder, "the axis ", axis, " is out of range for rank ", rank);
  return 0;
}

bool WithinStepLimit(Builder& builder, int64_t steps) {
  if (steps > kMaxComposedSteps) {
    Refuse(builder, "it would take ", steps, " steps, past the limit of ", kMaxComposedSteps);
  }
  return builder.ok();
}

bool WithinTableLimit(Builder& builder, const Ints& dims) {
  if (Product(dims) > kMaxTableElements) {
    Refuse(builder, "it would need a constant of shape ", dims, ", which is too large");
  }
  return builder.ok();
}

}  // namespace flatlite
