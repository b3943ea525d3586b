#include "graph/ops/layout.h"

#include <algorithm>

#include "graph/ops/checks.h"
#include "support/limits.h"

namespace flatlite::ops {
namespace {

absl::Status RequireResultCount(int count) {
  FL_REQUIRE(count > 0, "the number of results is ", count);
  if (count <= limits::kResults) return absl::OkStatus();
  return Unsupported(count, " results are above the limit of ", limits::kResults);
}

// The elements of the operands joined along `axis`, which for stacking may be their rank.
std::optional<Dims> TrackJoined(const Inference& in, int axis) {
  if (in.size() > kMaxTrackedElements) return std::nullopt;
  std::vector<Dims> parts;
  for (const Operand& operand : in.operands()) {
    std::optional<Dims> part = Tracked(operand);
    if (!part) return std::nullopt;
    parts.push_back(*std::move(part));
  }
  const int64_t rows = Product(SubDims(in[0].shape(), 0, axis)).number();
  if (rows > kMaxTrackedElements) return std::nullopt;
  Dims elements;
  for (int64_t row = 0; row < rows; ++row) {
    for (const Dims& part : parts) {
      const int64_t run = static_cast<int64_t>(part.size()) / rows;
      elements.insert(elements.end(), part.begin() + row * run, part.begin() + (row + 1) * run);
    }
  }
  return elements;
}

absl::Status YieldParts(Inference& in, const Operand& x, std::optional<int> axis, const Dims& sizes,
                        bool drop_axis = false) {
  const std::optional<Dims> elements = x.rank() == 1 ? Tracked(x) : std::nullopt;
  const bool tracks = elements && axis && AsNumbers(sizes);
  int64_t start = 0;
  for (const Dim& size : sizes) {
    Shape shape = SameRank(x.shape());
    if (axis) shape = drop_axis ? WithoutAxis(x.shape(), *axis) : WithDim(x.shape(), *axis, size);
    std::optional<Dims> part;
    if (tracks) {
      part.emplace(elements->begin() + start, elements->begin() + start + size.number());
      start += size.number();
    }
    FL_RETURN_IF_ERROR(in.YieldLike(x, std::move(shape), std::move(part)));
  }
  return absl::OkStatus();
}

absl::StatusOr<Dims> AmountsOf(const Operand& operand, int64_t count, int64_t least,
                               std::string_view role) {
  FL_ASSIGN_OR_RETURN(Dims amounts, ElementsOf(operand, count, role));
  for (const Dim& amount : amounts) {
    FL_REQUIRE(amount.number_or(least) >= least && amount.number() <= limits::kDimension, "the ",
               role, " cannot be ", Describe(amounts));
  }
  return amounts;
}

absl::StatusOr<Shape> PaddedShape(const Inference& in) {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  FL_RETURN_IF_ERROR(RequireIndex(in[1], "paddings"));
  const Shape& x = in[0].shape();
  if (!x.has_rank()) return x;
  FL_ASSIGN_OR_RETURN(const Dims paddings, AmountsOf(in[1], 2 * x.rank(), 0, "paddings"));
  Dims dims = x.dims();
  for (int axis = 0; axis < x.rank(); ++axis) {
    dims[axis] = dims[axis] + (paddings[2 * axis] + paddings[2 * axis + 1]);
  }
  return Shape(std::move(dims));
}

absl::StatusOr<Dim> DivideEvenly(const Dim& whole, const Dim& parts) {
  const Dim quotient = ExactQuotient(whole, parts);
  FL_REQUIRE(!quotient.is_unknown() || !whole.is_number() || !parts.is_number(), "a size of ",
             whole, " does not divide by ", parts);
  return quotient;
}

absl::Status InferBatchMove(Inference& in, bool to_batch) {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  const Shape& x = in[0].shape();
  const Dim count = in[1].shape().element_count();
  if (!x.has_rank() || !count.is_number()) return in.YieldLike(in[0], SameRank(x));
  const int64_t spatial = count.number();
  FL_REQUIRE(spatial < x.rank(), "a block of ", spatial, " axes does not fit ", Describe(x));
  FL_ASSIGN_OR_RETURN(const Dims block, AmountsOf(in[1], spatial, 1, "block"));
  FL_ASSIGN_OR_RETURN(const Dims edges,
                      AmountsOf(in[2], 2 * spatial, 0, to_batch ? "paddings" : "crops"));
  Dims dims = x.dims();
  for (int axis = 0; axis < spatial; ++axis) {
    const Dim edge = edges[2 * axis] + edges[2 * axis + 1];
    if (to_batch) {
      dims[0] = dims[0] * block[axis];
      FL_ASSIGN_OR_RETURN(dims[axis + 1], DivideEvenly(x[axis + 1] + edge, block[axis]));
    } else {
      FL_ASSIGN_OR_RETURN(dims[0], DivideEvenly(dims[0], block[axis]));
      dims[axis + 1] = x[axis + 1] * block[axis] - edge;
    }
  }
  return in.YieldLike(in[0], std::move(dims));
}

absl::Status RequireBlockedImage(const Operand& image, int block) {
  FL_REQUIRE(block > 0, "the block size is ", block);
  FL_RETURN_IF_ERROR(RequireNumeric(image));
  return RequireRank(image, 4, "input");
}

}  // namespace

absl::Status Transpose::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireIndex(in[1], "permutation"));
  const Shape& x = in[0].shape();
  FL_ASSIGN_OR_RETURN(const Shape order, ShapeFrom(in[1]));
  FL_REQUIRE(MayEqual(SameRank(order), SameRank(x)), "the permutation ", Describe(order),
             " does not fit ", Describe(x));
  const std::optional<Ints> permutation = order.numbers();
  if (!permutation) return in.YieldLike(in[0], SameRank(x.has_rank() ? x : order));
  QuantizationPtr quantization = in[0].type->quantization;
  std::vector<bool> seen(order.rank());
  Dims dims;
  for (const int64_t axis : *permutation) {
    const std::optional<int> index = NormalizeAxis(axis, order.rank());
    FL_REQUIRE(index && !seen[*index], *permutation, " is no permutation");
    seen[*index] = true;
    if (quantization && quantization->per_channel() && in[0].type->quantization->axis == *index) {
      Quantization moved = *quantization;
      moved.axis = static_cast<int>(dims.size());
      quantization = std::make_shared<const Quantization>(std::move(moved));
    }
    dims.push_back(x[*index]);
  }
  return in.Yield({in[0].dtype(), std::move(dims), std::move(quantization)});
}

absl::Status Concat::Infer(Inference& in) const {
  int rank = -1;
  for (const Operand& part : in.operands()) {
    FL_RETURN_IF_ERROR(RequireSameType(in[0], part));
    rank = std::max(rank, part.rank());
  }
  if (rank < 0) return in.YieldLike(in[0], Shape::Unranked());
  FL_ASSIGN_OR_RETURN(const int index, AxisOrFail(axis, rank));
  Shape others = Shape::OfRank(rank);
  Dim total = 0;
  for (const Operand& part : in.operands()) {
    FL_RETURN_IF_ERROR(RequireShape(part, others, "parts"));
    others = WithDim(Merge(others, part.shape()), index, Dim());
    total = total + part.shape()[index];
  }
  return in.YieldLike(in[0], WithDim(others, index, total), TrackJoined(in, index));
}

absl::Status Pack::Infer(Inference& in) const {
  Shape shape = in[0].shape();
  for (const Operand& part : in.operands()) {
    FL_RETURN_IF_ERROR(RequireSameType(in[0], part));
    FL_RETURN_IF_ERROR(RequireShape(part, shape, "parts"));
    shape = Merge(shape, part.shape());
  }
  if (!shape.has_rank()) return in.YieldLike(in[0], shape);
  FL_ASSIGN_OR_RETURN(const int index, AxisOrFail(axis, shape.rank() + 1));
  Dims dims = shape.dims();
  dims.insert(dims.begin() + index, in.size());
  return in.YieldLike(in[0], std::move(dims), TrackJoined(in, index));
}

absl::Status Unpack::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireResultCount(count));
  std::optional<int> index;
  if (in[0].rank() >= 0) {
    FL_ASSIGN_OR_RETURN(index, AxisOrFail(axis, in[0].rank()));
    FL_REQUIRE(MayEqual(in[0].shape()[*index], count), "axis ", axis, " of ",
               Describe(in[0].shape()), " does not have the size ", count);
  }
  return YieldParts(in, in[0], index, Dims(count, 1), /*drop_axis=*/true);
}

absl::Status Split::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireResultCount(count));
  FL_ASSIGN_OR_RETURN(const auto axis, AxisOf(in[0], in[1].rank()));
  FL_ASSIGN_OR_RETURN(const Dim size, DivideEvenly(axis ? in[1].shape()[*axis] : Dim(), count));
  return YieldParts(in, in[1], axis, Dims(count, size));
}

absl::Status SplitV::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireResultCount(count));
  FL_ASSIGN_OR_RETURN(const auto axis, AxisOf(in[2], in[0].rank()));
  FL_ASSIGN_OR_RETURN(Dims sizes, AmountsOf(in[1], count, -1, "sizes"));
  Dim rest = axis ? in[0].shape()[*axis] : Dim();
  Dim* open = nullptr;
  for (Dim& size : sizes) {
    FL_REQUIRE(size != -1 || open == nullptr, "more than one size is -1");
    if (size == -1) {
      open = &size;
    } else {
      rest = rest - size;
    }
  }
  FL_REQUIRE(open != nullptr ? rest.number_or(0) >= 0 : MayEqual(rest, 0), "the sizes ",
             Describe(sizes), " do not add up to an axis of ", Describe(in[0].shape()));
  if (open != nullptr) *open = rest;
  return YieldParts(in, in[0], axis, sizes);
}

absl::Status Pad::Infer(Inference& in) const {
  if (in.size() == 3) {
    FL_RETURN_IF_ERROR(RequireSameType(in[0], in[2]));
    FL_RETURN_IF_ERROR(RequireOneElement(in[2], "value"));
  }
  FL_ASSIGN_OR_RETURN(Shape shape, PaddedShape(in));
  return in.YieldLike(in[0], std::move(shape));
}

absl::Status MirrorPad::Infer(Inference& in) const {
  FL_ASSIGN_OR_RETURN(Shape shape, PaddedShape(in));
  const Ints paddings = in[1].Numbers().value_or(Ints());
  for (size_t i = 0; i < paddings.size(); ++i) {
    const int64_t size = in[0].shape()[static_cast<int64_t>(i / 2)].number_or(INT64_MAX);
    FL_REQUIRE(paddings[i] == 0 || paddings[i] <= size - (symmetric ? 0 : 1), "the paddings ",
               paddings, " are too large to mirror ", Describe(in[0].shape()));
  }
  return in.YieldLike(in[0], std::move(shape));
}

absl::Status Tile::Infer(Inference& in) const {
  const Shape& x = in[0].shape();
  if (!x.has_rank()) return in.YieldLike(in[0], x);
  FL_ASSIGN_OR_RETURN(Dims dims, AmountsOf(in[1], x.rank(), 0, "multiples"));
  for (int axis = 0; axis < x.rank(); ++axis) dims[axis] = dims[axis] * x[axis];
  return in.YieldLike(in[0], std::move(dims));
}

absl::Status Reverse::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireIndex(in[1], "axes"));
  for (const int64_t axis : in[1].Numbers().value_or(Ints())) {
    if (in[0].rank() >= 0) FL_RETURN_IF_ERROR(AxisOrFail(axis, in[0].rank()).status());
  }
  return in.YieldLike(in[0], in[0].shape());
}

absl::Status ReverseSequence::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireIndex(in[1], "lengths"));
  FL_REQUIRE(sequence_axis >= 0 && batch_axis >= 0 && sequence_axis != batch_axis &&
                 std::max(sequence_axis, batch_axis) < limits::kRank,
             "the axes are ", sequence_axis, " and ", batch_axis);
  FL_RETURN_IF_ERROR(RequireMinRank(in[0], std::max(sequence_axis, batch_axis) + 1, "input"));
  FL_RETURN_IF_ERROR(RequireShape(in[1], {in[0].shape()[batch_axis]}, "lengths"));
  return in.YieldLike(in[0], in[0].shape());
}

absl::Status SpaceToDepth::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireBlockedImage(in[0], block));
  const Shape& x = in[0].shape();
  FL_ASSIGN_OR_RETURN(const Dim height, DivideEvenly(x[1], block));
  FL_ASSIGN_OR_RETURN(const Dim width, DivideEvenly(x[2], block));
  return in.YieldLike(in[0], {x[0], height, width, x[3] * block * block});
}

absl::Status DepthToSpace::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireBlockedImage(in[0], block));
  const Shape& x = in[0].shape();
  FL_ASSIGN_OR_RETURN(const Dim channels, DivideEvenly(x[3], Dim(block) * block));
  return in.YieldLike(in[0], {x[0], x[1] * block, x[2] * block, channels});
}

absl::Status SpaceToBatch::Infer(Inference& in) const { return InferBatchMove(in, true); }
absl::Status BatchToSpace::Infer(Inference& in) const { return InferBatchMove(in, false); }

}  // namespace flatlite::ops
