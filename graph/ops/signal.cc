#include "graph/ops/signal.h"

#include <bit>

#include "graph/ops/checks.h"

namespace flatlite::ops {

std::string_view Resize::Name() const {
  return kind == kBilinear ? "resize_bilinear" : "resize_nearest";
}

absl::Status Resize::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  FL_RETURN_IF_ERROR(RequireRank(in[0], 4, "image"));
  FL_ASSIGN_OR_RETURN(const Dims size, ElementsOf(in[1], 2, "size"));
  const Shape& x = in[0].shape();
  FL_REQUIRE(x[1] != 0 && x[2] != 0 && size[0] != 0 && size[1] != 0, "cannot resize ", Describe(x),
             " to ", Describe(size));
  return in.YieldLike(in[0], {x[0], size[0], size[1], x[3]});
}

absl::Status NonMaxSuppression::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireShape(in[0], {Dim(), 4}, "boxes"));
  FL_RETURN_IF_ERROR(RequireShape(in[1], {in[0].shape()[0]}, "scores"));
  FL_ASSIGN_OR_RETURN(const Dims limit, ElementsOf(in[2], 1, "limit"));
  for (int i = 0; i < in.size(); ++i) {
    if (i != 2) FL_RETURN_IF_ERROR(RequireType(in[i], DType::kF32, "boxes, scores and thresholds"));
    if (i > 2) FL_RETURN_IF_ERROR(RequireOneElement(in[i], "thresholds"));
  }
  FL_RETURN_IF_ERROR(in.Yield(DType::kI32, limit));
  if (in.size() == 6) FL_RETURN_IF_ERROR(in.Yield(DType::kF32, limit));
  return in.Yield(DType::kI32, {});
}

absl::Status Rfft2D::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireType(in[0], DType::kF32, "input"));
  FL_RETURN_IF_ERROR(RequireMinRank(in[0], 2, "input"));
  FL_ASSIGN_OR_RETURN(const Dims lengths, ElementsOf(in[1], 2, "lengths"));
  for (const Dim& length : lengths) {
    FL_REQUIRE(length.number() > 0 && std::has_single_bit<uint64_t>(length.number_or(1)),
               "the length ", length, " is not a power of two");
  }
  const Dim bins = lengths[1].is_number() ? lengths[1].number() / 2 + 1 : Dim();
  return in.Yield(DType::kC64, WithDim(WithDim(in[0].shape(), -2, lengths[0]), -1, bins));
}

}  // namespace flatlite::ops
