#include "graph/ops/random.h"

#include "graph/ops/checks.h"

namespace flatlite::ops {

std::string_view Random::Name() const {
  return kind == kUniform ? "random_uniform" : "random_normal";
}

absl::Status Random::Infer(Inference& in) const {
  FL_ASSIGN_OR_RETURN(Shape shape, ShapeFrom(in[0]));
  return in.Yield(DType::kF32, std::move(shape));
}

absl::Status Multinomial::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireType(in[0], DType::kF32, "logits"));
  FL_RETURN_IF_ERROR(RequireRank(in[0], 2, "logits"));
  FL_REQUIRE(in[0].shape()[1] != 0, "there are no classes");
  FL_REQUIRE(IsIndex(to), "the result cannot be ", NumpyName(to));
  FL_ASSIGN_OR_RETURN(const Dims count, ElementsOf(in[1], 1, "count"));
  return in.Yield(to, {in[0].shape()[0], count[0]});
}

}  // namespace flatlite::ops
