#include "graph/ops/neural.h"

#include <algorithm>
#include <array>

#include "graph/ops/checks.h"
#include "support/limits.h"

namespace flatlite {

WindowExtent SlideWindow(const Window& window, int spatial_axis, int64_t input, int64_t filter) {
  const int64_t stride = window.strides[spatial_axis];
  const int64_t reach = (filter - 1) * window.dilations[spatial_axis] + 1;
  if (window.padding == Padding::kValid) return {(input - reach + stride) / stride, 0, 0};
  const int64_t output = (input + stride - 1) / stride;
  const int64_t padding = std::max<int64_t>(0, (output - 1) * stride + reach - input);
  return {output, padding / 2, padding - padding / 2};
}

namespace ops {
namespace {

absl::Status RequirePositive(const Ints& numbers, size_t count, std::string_view role) {
  FL_REQUIRE(
      numbers.size() == count &&
          std::all_of(numbers.begin(), numbers.end(),
                      [](int64_t number) { return number > 0 && number <= limits::kDimension; }),
      "the ", role, " must be ", count, " positive numbers, not ", numbers);
  return absl::OkStatus();
}

// [batch, positions along each spatial axis..., channels]
absl::StatusOr<Shape> SlidShape(const Shape& image, const Dims& filter, const Window& window,
                                Dim channels) {
  FL_RETURN_IF_ERROR(RequirePositive(window.strides, filter.size(), "strides"));
  FL_RETURN_IF_ERROR(RequirePositive(window.dilations, filter.size(), "dilations"));
  Dims dims{image[0]};
  for (int axis = 0; axis < static_cast<int>(filter.size()); ++axis) {
    const Dim input = image[axis + 1];
    FL_REQUIRE(filter[axis] != 0, "the filter is empty");
    if (input.is_number() && filter[axis].is_number()) {
      dims.emplace_back(SlideWindow(window, axis, input.number(), filter[axis].number()).output);
      FL_REQUIRE(dims.back().number() >= 0, "a window of ", Describe(filter),
                 " does not fit the input ", Describe(image));
    } else if (window.padding == Padding::kSame || filter[axis] == 1) {
      dims.push_back(ExactQuotient(input, window.strides[axis]));
    } else {
      dims.emplace_back();
    }
  }
  dims.push_back(channels);
  return Shape(std::move(dims));
}

absl::Status RequireBias(const Inference& in, int index, Dim channels) {
  if (index >= in.size()) return absl::OkStatus();
  FL_REQUIRE(MayEqual(in[index].shape().element_count(), channels), "a bias of ",
             Describe(in[index].shape()), " does not fit ", channels, " channels");
  return RequireNumeric(in[index]);
}

absl::Status RequireImageAndFilter(const Operand& image, const Operand& filter, int rank) {
  FL_RETURN_IF_ERROR(RequireNumeric(image));
  FL_RETURN_IF_ERROR(RequireNumeric(filter));
  FL_RETURN_IF_ERROR(RequireRank(image, rank, "input"));
  return RequireRank(filter, rank, "filter");
}

absl::Status RequireChannels(bool fits, const Operand& x, const Operand& filter) {
  FL_REQUIRE(fits, "the channels of the input ", Describe(x.shape()), " do not fit the weights ",
             Describe(filter.shape()));
  return absl::OkStatus();
}

bool MayDivide(const Dim& whole, const Dim& part) {
  if (whole == 0 || part == 0) return false;
  return !whole.is_number() || !part.is_number() || whole.number() % part.number() == 0;
}

// A transposed convolution's result is the input of the convolution that gives its operand.
absl::Status InferTransposed(Inference& in, const Window& window, const Dims& filter,
                             Dim channels) {
  const int rank = static_cast<int>(filter.size()) + 2;
  const Operand& x = in[2];
  FL_RETURN_IF_ERROR(RequireImageAndFilter(x, in[1], rank));
  const Dim depth = in[1].shape()[-1];
  FL_RETURN_IF_ERROR(RequireChannels(depth != 0 && MayEqual(x.shape()[-1], depth), x, in[1]));
  FL_RETURN_IF_ERROR(RequireBias(in, 3, channels));
  FL_ASSIGN_OR_RETURN(Dims dims, ElementsOf(in[0], rank, "output shape"));
  for (const Dim& dim : dims) {
    FL_REQUIRE(dim.number() >= 0 && dim.number() <= limits::kDimension, "the output shape is ",
               Describe(dims));
  }
  FL_ASSIGN_OR_RETURN(const Shape forward, SlidShape(dims, filter, window, x.shape()[-1]));
  FL_REQUIRE(MayEqual(forward, x.shape()) && MayEqual(dims.back(), channels), "the output shape ",
             Describe(dims), " does not fit the input ", Describe(x.shape()), " and the filter ",
             Describe(in[1].shape()));
  dims.front() = Merge(dims.front(), x.shape()[0]);
  dims.back() = Merge(dims.back(), channels);
  return in.YieldLike(x, std::move(dims));
}

absl::Status InferAlongLastAxis(Inference& in) {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  FL_RETURN_IF_ERROR(RequireMinRank(in[0], 1, "input"));
  return in.YieldLike(in[0], in[0].shape());
}

}  // namespace

absl::Status Conv2D::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireImageAndFilter(in[0], in[1], 4));
  const Shape& x = in[0].shape();
  const Shape& filter = in[1].shape();
  FL_RETURN_IF_ERROR(RequireChannels(
      MayDivide(x[3], filter[3]) && MayDivide(filter[0], ExactQuotient(x[3], filter[3])), in[0],
      in[1]));
  FL_RETURN_IF_ERROR(RequireBias(in, 2, filter[0]));
  FL_ASSIGN_OR_RETURN(Shape shape, SlidShape(x, {filter[1], filter[2]}, window, filter[0]));
  return in.YieldLike(in[0], std::move(shape));
}

absl::Status DepthwiseConv2D::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireImageAndFilter(in[0], in[1], 4));
  const Shape& x = in[0].shape();
  const Shape& filter = in[1].shape();
  FL_RETURN_IF_ERROR(
      RequireChannels(MayEqual(filter[0], 1) && MayDivide(filter[3], x[3]), in[0], in[1]));
  FL_RETURN_IF_ERROR(RequireBias(in, 2, filter[3]));
  FL_ASSIGN_OR_RETURN(Shape shape, SlidShape(x, {filter[1], filter[2]}, window, filter[3]));
  return in.YieldLike(in[0], std::move(shape));
}

absl::Status TransposeConv2D::Infer(Inference& in) const {
  FL_REQUIRE(window.dilations == Ints({1, 1}), "it takes no dilation");
  const Shape& filter = in[1].shape();
  return InferTransposed(in, window, {filter[1], filter[2]}, filter[0]);
}

absl::Status Conv3D::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireImageAndFilter(in[0], in[1], 5));
  const Shape& x = in[0].shape();
  const Shape& filter = in[1].shape();
  FL_RETURN_IF_ERROR(RequireChannels(MayEqual(x[4], filter[3]), in[0], in[1]));
  FL_RETURN_IF_ERROR(RequireBias(in, 2, filter[4]));
  FL_ASSIGN_OR_RETURN(Shape shape,
                      SlidShape(x, {filter[0], filter[1], filter[2]}, window, filter[4]));
  return in.YieldLike(in[0], std::move(shape));
}

absl::Status TransposeConv3D::Infer(Inference& in) const {
  const Shape& filter = in[1].shape();
  return InferTransposed(in, window, {filter[0], filter[1], filter[2]}, filter[3]);
}

absl::Status FullyConnected::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  FL_RETURN_IF_ERROR(RequireNumeric(in[1]));
  FL_RETURN_IF_ERROR(RequireMinRank(in[0], 1, "input"));
  FL_RETURN_IF_ERROR(RequireRank(in[1], 2, "weights"));
  const Shape& x = in[0].shape();
  const Dim units = in[1].shape()[0];
  const Dim depth = in[1].shape()[1];
  FL_REQUIRE(depth != 0, "the weights are empty");
  FL_RETURN_IF_ERROR(RequireBias(in, 2, units));
  if (keep_dims) {
    FL_RETURN_IF_ERROR(RequireChannels(MayEqual(x[-1], depth), in[0], in[1]));
    return in.YieldLike(in[0], WithDim(x, -1, units));
  }
  const Dim count = x.element_count();
  FL_RETURN_IF_ERROR(RequireChannels(count == 0 || MayDivide(count, depth), in[0], in[1]));
  return in.YieldLike(in[0], {ExactQuotient(count, depth), units});
}

absl::Status BatchMatMul::Infer(Inference& in) const {
  for (const Operand& operand : in.operands()) {
    FL_RETURN_IF_ERROR(RequireNumeric(operand));
    FL_RETURN_IF_ERROR(RequireMinRank(operand, 2, "operands"));
  }
  const Shape& a = in[0].shape();
  const Shape& b = in[1].shape();
  // Plain bytes have no scale to bring their sums back into int8.
  const bool widens = std::ranges::all_of(in.operands(), [](const Operand& operand) {
    return operand.dtype() == DType::kI8 && operand.type->quantization == nullptr;
  });
  const auto yield = [&](Shape shape) {
    return widens ? in.Yield(DType::kI32, std::move(shape)) : in.YieldLike(in[0], std::move(shape));
  };
  if (!a.has_rank() || !b.has_rank()) return yield(Shape::Unranked());
  FL_REQUIRE(MayEqual(a[transpose_a ? -2 : -1], b[transpose_b ? -1 : -2]), "the matrices ",
             Describe(a), " and ", Describe(b), " do not fit");
  FL_ASSIGN_OR_RETURN(const Shape batch,
                      BroadcastOrFail(SubDims(a, 0, a.rank() - 2), SubDims(b, 0, b.rank() - 2)));
  return yield(Joined(batch.dims(), {a[transpose_a ? -1 : -2], b[transpose_b ? -2 : -1]}));
}

std::string_view Pool2D::Name() const {
  return std::array{"max_pool2d", "average_pool2d", "l2_pool2d"}[kind];
}
Traits Pool2D::GetTraits() const { return {.scale = kind == kL2 ? Scale::kNone : Scale::kSame}; }

absl::Status Pool2D::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  FL_RETURN_IF_ERROR(RequireRank(in[0], 4, "input"));
  FL_RETURN_IF_ERROR(RequirePositive(size, 2, "window size"));
  FL_REQUIRE(window.dilations == Ints({1, 1}), "it takes no dilation");
  const Shape& x = in[0].shape();
  FL_ASSIGN_OR_RETURN(Shape shape, SlidShape(x, {size[0], size[1]}, window, x[3]));
  return in.YieldLike(in[0], std::move(shape));
}

absl::Status Softmax::Infer(Inference& in) const { return InferAlongLastAxis(in); }
absl::Status LogSoftmax::Infer(Inference& in) const { return InferAlongLastAxis(in); }
absl::Status L2Normalize::Infer(Inference& in) const { return InferAlongLastAxis(in); }

absl::Status LocalResponseNorm::Infer(Inference& in) const {
  FL_REQUIRE(radius >= 0, "the radius is ", radius);
  return InferAlongLastAxis(in);
}

}  // namespace ops
}  // namespace flatlite
