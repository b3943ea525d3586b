#include "graph/ops/indexing.h"

#include "graph/ops/checks.h"

namespace flatlite::ops {
namespace {

std::optional<Dims> TrackGather(const Operand& x, const Operand& indices) {
  const std::optional<Dims> elements = x.rank() == 1 ? Tracked(x) : std::nullopt;
  std::optional<Dims> picked = elements ? Tracked(indices) : std::nullopt;
  if (!picked) return std::nullopt;
  for (Dim& index : *picked) {
    const int64_t at = index.number_or(-1);
    index = at >= 0 && at < static_cast<int64_t>(elements->size()) ? (*elements)[at] : Dim();
  }
  return picked;
}

// The shape of the slices of `whole` that rows of `indices` address.
absl::StatusOr<Shape> AddressedShape(const Shape& whole, const Operand& indices) {
  FL_RETURN_IF_ERROR(RequireIndex(indices, "indices"));
  FL_RETURN_IF_ERROR(RequireMinRank(indices, 1, "indices"));
  const Dim depth = indices.shape()[-1];
  if (!whole.has_rank() || !depth.is_number()) return Shape::Unranked();
  FL_REQUIRE(depth.number() <= whole.rank(), "the indices ", Describe(indices.shape()),
             " address more axes than ", Describe(whole), " has");
  return Shape(Joined(WithoutAxis(indices.shape(), -1).dims(),
                      SubDims(whole, static_cast<int>(depth.number()), whole.rank())));
}

}  // namespace

absl::Status Gather::Infer(Inference& in) const {
  FL_REQUIRE(IsInteger(in[1].dtype()), "the indices cannot be ", NumpyName(in[1].dtype()));
  const Shape& x = in[0].shape();
  const Shape& indices = in[1].shape();
  if (!x.has_rank() || !indices.has_rank()) return in.YieldLike(in[0], Shape::Unranked());
  FL_ASSIGN_OR_RETURN(const int index, AxisOrFail(axis, x.rank()));
  const int batch = batch_dims < 0 ? batch_dims + indices.rank() : batch_dims;
  FL_REQUIRE(batch >= 0 && batch <= index && batch <= indices.rank() &&
                 MayEqual(SubDims(x, 0, batch), SubDims(indices, 0, batch)),
             Describe(x), " and the indices ", Describe(indices), " do not share ", batch_dims,
             " batch axes");
  Dims dims = Joined(Joined(SubDims(x, 0, index), SubDims(indices, batch, indices.rank())),
                     SubDims(x, index + 1, x.rank()));
  return in.YieldLike(in[0], std::move(dims), TrackGather(in[0], in[1]));
}

absl::Status GatherNd::Infer(Inference& in) const {
  FL_ASSIGN_OR_RETURN(Shape shape, AddressedShape(in[0].shape(), in[1]));
  return in.YieldLike(in[0], std::move(shape));
}

absl::Status EmbeddingLookup::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireType(in[0], DType::kI32, "ids"));
  FL_RETURN_IF_ERROR(RequireRank(in[0], 1, "ids"));
  FL_RETURN_IF_ERROR(RequireNumeric(in[1]));
  FL_RETURN_IF_ERROR(RequireMinRank(in[1], 2, "table"));
  Shape shape = WithDim(in[1].shape(), 0, in[0].shape()[0]);
  return dequantize ? in.Yield(DType::kF32, std::move(shape))
                    : in.YieldLike(in[1], std::move(shape));
}

absl::Status ScatterNd::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[1]));
  FL_ASSIGN_OR_RETURN(Shape shape, ShapeFrom(in[2]));
  FL_ASSIGN_OR_RETURN(const Shape slices, AddressedShape(shape, in[0]));
  FL_RETURN_IF_ERROR(RequireShape(in[1], slices, "updates"));
  return in.YieldLike(in[1], std::move(shape));
}

absl::Status DynamicUpdateSlice::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  FL_RETURN_IF_ERROR(RequireSameType(in[0], in[1]));
  const Shape& x = in[0].shape();
  FL_RETURN_IF_ERROR(RequireShape(in[1], SameRank(x), "update"));
  if (x.has_rank()) FL_RETURN_IF_ERROR(ElementsOf(in[2], x.rank(), "start").status());
  for (int axis = 0; axis < x.rank(); ++axis) {
    FL_REQUIRE(in[1].shape()[axis].number_or(0) <= x[axis].number_or(INT64_MAX), "an update of ",
               Describe(in[1].shape()), " does not fit ", Describe(x));
  }
  return in.YieldLike(in[0], x);
}

absl::Status OneHot::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireIndex(in[0], "indices"));
  FL_ASSIGN_OR_RETURN(const Dims depth, ElementsOf(in[1], 1, "depth"));
  FL_RETURN_IF_ERROR(RequireNumeric(in[2]));
  FL_RETURN_IF_ERROR(RequireSameType(in[2], in[3]));
  FL_RETURN_IF_ERROR(RequireOneElement(in[2], "on value"));
  FL_RETURN_IF_ERROR(RequireOneElement(in[3], "off value"));
  if (in[0].rank() < 0) return in.YieldLike(in[2], Shape::Unranked());
  FL_ASSIGN_OR_RETURN(const int index, AxisOrFail(axis, in[0].rank() + 1));
  Dims dims = in[0].shape().dims();
  dims.insert(dims.begin() + index, depth[0]);
  return in.YieldLike(in[2], std::move(dims));
}

absl::Status Where::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  FL_REQUIRE(in[0].dtype() != DType::kC64, "the condition cannot be complex");
  Dim count;
  if (const Tensor* condition = in[0].data) {
    int64_t non_zero = 0;
    for (int64_t i = 0; i < condition->size(); ++i) non_zero += condition->NumberAt(i) != 0 ? 1 : 0;
    count = non_zero;
  }
  return in.Yield(DType::kI64, {count, in[0].rank() < 0 ? Dim() : in[0].rank()});
}

absl::Status SparseToDense::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireIndex(in[0], "indices"));
  FL_ASSIGN_OR_RETURN(Shape shape, ShapeFrom(in[1]));
  FL_RETURN_IF_ERROR(RequireNumeric(in[2]));
  FL_RETURN_IF_ERROR(RequireSameType(in[2], in[3]));
  FL_RETURN_IF_ERROR(RequireOneElement(in[3], "default"));
  const int index_rank = in[0].rank();
  if (index_rank >= 0 && shape.has_rank()) {
    FL_REQUIRE(index_rank <= 2 && MayEqual(index_rank == 2 ? in[0].shape()[1] : 1, shape.rank()),
               "the indices ", Describe(in[0].shape()), " do not fit ", Describe(shape));
  }
  if (in[2].rank() != 0) {
    FL_RETURN_IF_ERROR(RequireShape(in[2], {index_rank == 0 ? 1 : in[0].shape()[0]}, "values"));
  }
  return in.YieldLike(in[2], std::move(shape));
}

absl::Status MatrixDiag::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  FL_RETURN_IF_ERROR(RequireMinRank(in[0], 1, "diagonals"));
  const Shape& x = in[0].shape();
  return in.YieldLike(in[0], x.has_rank() ? Joined(x.dims(), {x[-1]}) : x);
}

absl::Status MatrixSetDiag::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  FL_RETURN_IF_ERROR(RequireSameType(in[0], in[1]));
  FL_RETURN_IF_ERROR(RequireMinRank(in[0], 2, "matrices"));
  const Shape& x = in[0].shape();
  const Dim length =
      x[-1].is_number() && x[-2].is_number() ? std::min(x[-1].number(), x[-2].number()) : Dim();
  FL_RETURN_IF_ERROR(RequireShape(in[1], WithDim(WithoutAxis(x, -1), -1, length), "diagonals"));
  return in.YieldLike(in[0], x);
}

}  // namespace flatlite::ops
