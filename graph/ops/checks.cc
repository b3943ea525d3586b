#include "graph/ops/checks.h"

#include "support/limits.h"

namespace flatlite::ops {

absl::Status RequireRank(const Operand& operand, int rank, std::string_view role) {
  FL_REQUIRE(operand.rank() < 0 || operand.rank() == rank, "the ", role, " must have rank ", rank,
             ", not the shape ", Describe(operand.shape()));
  return absl::OkStatus();
}

absl::Status RequireMinRank(const Operand& operand, int rank, std::string_view role) {
  FL_REQUIRE(operand.rank() < 0 || operand.rank() >= rank, "the ", role, " must have rank ", rank,
             " or more, not the shape ", Describe(operand.shape()));
  return absl::OkStatus();
}

absl::Status RequireType(const Operand& operand, DType dtype, std::string_view role) {
  FL_REQUIRE(operand.dtype() == dtype, "the ", role, " must be ", NumpyName(dtype), ", not ",
             NumpyName(operand.dtype()));
  return absl::OkStatus();
}

absl::Status RequireIndex(const Operand& operand, std::string_view role) {
  FL_REQUIRE(IsIndex(operand.dtype()), "the ", role, " must be int32 or int64, not ",
             NumpyName(operand.dtype()));
  return absl::OkStatus();
}

absl::Status RequireSameType(const Operand& a, const Operand& b) {
  FL_REQUIRE(a.dtype() == b.dtype(), "the operands are ", NumpyName(a.dtype()), " and ",
             NumpyName(b.dtype()));
  return absl::OkStatus();
}

absl::Status RequireOneElement(const Operand& operand, std::string_view role) {
  FL_REQUIRE(MayEqual(operand.shape().element_count(), 1), "the ", role,
             " must have one element, not the shape ", Describe(operand.shape()));
  return absl::OkStatus();
}

absl::Status RequireShape(const Operand& operand, const Shape& shape, std::string_view role) {
  FL_REQUIRE(MayEqual(operand.shape(), shape), "the ", role, " must have the shape ",
             Describe(shape), ", not ", Describe(operand.shape()));
  return absl::OkStatus();
}

absl::Status RequireNumeric(const Operand& operand) {
  FL_REQUIRE(operand.dtype() != DType::kString && operand.dtype() != DType::kHandle,
             "an operand is a ", NumpyName(operand.dtype()));
  return absl::OkStatus();
}

absl::StatusOr<Shape> BroadcastOrFail(const Shape& a, const Shape& b) {
  std::optional<Shape> shape = Broadcast(a, b);
  FL_REQUIRE(shape, "the shapes ", Describe(a), " and ", Describe(b), " do not broadcast");
  return *std::move(shape);
}

absl::StatusOr<int> AxisOrFail(int64_t axis, int rank) {
  const std::optional<int> index = NormalizeAxis(axis, rank);
  FL_REQUIRE(index, "axis ", axis, " is outside rank ", rank);
  return *index;
}

absl::StatusOr<Dims> ElementsOf(const Operand& operand, int64_t count, std::string_view role) {
  FL_RETURN_IF_ERROR(RequireIndex(operand, role));
  FL_REQUIRE(MayEqual(operand.shape().element_count(), count), "the ", role, " must have ",
             Counted(count, "element"), ", not the shape ", Describe(operand.shape()));
  return operand.Elements().value_or(Dims(count));
}

absl::StatusOr<std::optional<int>> AxisOf(const Operand& operand, int rank) {
  FL_ASSIGN_OR_RETURN(const Dims axis, ElementsOf(operand, 1, "axis"));
  if (rank < 0 || !axis[0].is_number()) return std::optional<int>();
  FL_ASSIGN_OR_RETURN(const int index, AxisOrFail(axis[0].number(), rank));
  return std::optional<int>(index);
}

absl::StatusOr<Shape> ShapeFrom(const Operand& operand) {
  FL_RETURN_IF_ERROR(RequireIndex(operand, "shape"));
  const Dim rank = operand.shape().element_count();
  if (!rank.is_number()) return Shape::Unranked();
  if (rank.number() > limits::kRank) {
    return Unsupported("rank ", rank, " is above the limit of ", limits::kRank);
  }
  return Shape(*operand.Elements());
}

std::optional<Dims> Tracked(const Operand& operand) {
  if (!IsIndex(operand.dtype()) || !operand.shape().is_static() ||
      operand.shape().element_count().number_or(INT64_MAX) > kMaxTrackedElements) {
    return std::nullopt;
  }
  return operand.Elements();
}

Shape SameRank(const Shape& shape) {
  return shape.has_rank() ? Shape::OfRank(shape.rank()) : shape;
}

Shape WithDim(const Shape& shape, int axis, Dim dim) {
  if (!shape.has_rank()) return shape;
  Dims dims = shape.dims();
  dims[axis < 0 ? axis + shape.rank() : axis] = dim;
  return dims;
}

Shape WithoutAxis(const Shape& shape, int axis) {
  if (!shape.has_rank()) return shape;
  Dims dims = shape.dims();
  dims.erase(dims.begin() + (axis < 0 ? axis + shape.rank() : axis));
  return dims;
}

Dims SubDims(const Shape& shape, int begin, int end) {
  return {shape.dims().begin() + begin, shape.dims().begin() + end};
}

Dims Joined(Dims first, const Dims& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace flatlite::ops
