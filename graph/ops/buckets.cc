#include "graph/ops/buckets.h"

#include "graph/ops/checks.h"

namespace flatlite::ops {

absl::Status Bucketize::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  FL_RETURN_IF_ERROR(RequireType(in[1], DType::kF32, "boundaries"));
  FL_RETURN_IF_ERROR(RequireRank(in[1], 1, "boundaries"));
  return in.Yield(DType::kI32, in[0].shape());
}

}  // namespace flatlite::ops
