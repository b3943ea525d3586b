// What the operators' Infer functions share. An operand of unknown rank passes every rank check;
// the runtime checks again with the real shapes.
#pragma once

#include <optional>
#include <string_view>

#include "graph/inference.h"
#include "support/status.h"

namespace flatlite::ops {

absl::Status RequireRank(const Operand& operand, int rank, std::string_view role);
absl::Status RequireMinRank(const Operand& operand, int rank, std::string_view role);
absl::Status RequireType(const Operand& operand, DType dtype, std::string_view role);
absl::Status RequireIndex(const Operand& operand, std::string_view role);
absl::Status RequireSameType(const Operand& a, const Operand& b);
absl::Status RequireOneElement(const Operand& operand, std::string_view role);
absl::Status RequireShape(const Operand& operand, const Shape& shape, std::string_view role);
// Neither a string nor a handle.
absl::Status RequireNumeric(const Operand& operand);

absl::StatusOr<Shape> BroadcastOrFail(const Shape& a, const Shape& b);
absl::StatusOr<int> AxisOrFail(int64_t axis, int rank);

// The elements of an index operand that must have `count` of them.
absl::StatusOr<Dims> ElementsOf(const Operand& operand, int64_t count, std::string_view role);
// The axis that a one-element operand names, or nothing while it or the rank is unknown.
absl::StatusOr<std::optional<int>> AxisOf(const Operand& operand, int rank);
// The shape that an index vector describes.
absl::StatusOr<Shape> ShapeFrom(const Operand& operand);
// The elements of a small index tensor of static shape, to be carried through an operator.
std::optional<Dims> Tracked(const Operand& operand);

// The same rank, with every dimension unknown.
Shape SameRank(const Shape& shape);
// These two pass a shape of unknown rank through.
Shape WithDim(const Shape& shape, int axis, Dim dim);
Shape WithoutAxis(const Shape& shape, int axis);
// dims[begin:end], and joining such runs.
Dims SubDims(const Shape& shape, int begin, int end);
Dims Joined(Dims first, const Dims& second);

}  // namespace flatlite::ops
