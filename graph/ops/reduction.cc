#include "graph/ops/reduction.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <string_view>

#include "graph/ops/checks.h"

namespace flatlite::ops {
namespace {

int64_t CountDistinct(const Tensor& tensor) {
  std::set<std::string_view> strings;
  std::set<int64_t> integers;
  std::set<double> reals;
  int64_t nans = 0;  // None equals another.
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (tensor.dtype() == DType::kString) {
      strings.insert(tensor.StringAt(i));
    } else if (!IsFloat(tensor.dtype())) {
      integers.insert(tensor.IntAt(i));
    } else if (std::isnan(tensor.NumberAt(i))) {
      ++nans;
    } else {
      reals.insert(tensor.NumberAt(i));
    }
  }
  return static_cast<int64_t>(strings.size() + integers.size() + reals.size()) + nans;
}

}  // namespace

std::string_view Reduce::Name() const {
  return std::array{"sum",        "mean",       "reduce_prod", "reduce_max",
                    "reduce_min", "reduce_any", "reduce_all"}[kind];
}

Traits Reduce::GetTraits() const {
  const Scale scale = kind <= kProd ? Scale::kFree : kind <= kMin ? Scale::kSame : Scale::kNone;
  return {.min_operands = 2, .scale = scale};
}

absl::Status Reduce::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(kind >= kAny ? RequireType(in[0], DType::kBool, "input")
                                  : RequireNumeric(in[0]));
  FL_RETURN_IF_ERROR(RequireIndex(in[1], "axes"));
  const Shape& x = in[0].shape();
  const std::optional<Ints> axes = in[1].Numbers();
  if (!axes || !x.has_rank()) {
    return in.YieldLike(in[0], keep_dims ? SameRank(x) : Shape::Unranked());
  }
  std::vector<bool> reduced(x.rank());
  for (const int64_t axis : *axes) {
    FL_ASSIGN_OR_RETURN(const int index, AxisOrFail(axis, x.rank()));
    reduced[index] = true;
  }
  Dims dims;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!reduced[axis] || keep_dims) dims.push_back(reduced[axis] ? 1 : x[axis]);
  }
  std::optional<Dims> elements = kind == kProd ? Tracked(in[0]) : std::nullopt;
  if (elements) elements = Dims{Product(*elements)};  // Dropped unless there is one result.
  return in.YieldLike(in[0], std::move(dims), std::move(elements));
}

std::string_view ArgReduce::Name() const { return kind == kMax ? "arg_max" : "arg_min"; }

absl::Status ArgReduce::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  FL_RETURN_IF_ERROR(RequireMinRank(in[0], 1, "input"));
  FL_REQUIRE(IsIndex(to), "the result cannot be ", NumpyName(to));
  const Shape& x = in[0].shape();
  FL_ASSIGN_OR_RETURN(const auto axis, AxisOf(in[1], x.rank()));
  if (!axis) return in.Yield(to, WithoutAxis(SameRank(x), 0));
  FL_REQUIRE(x[*axis] != 0, "the axis is empty");
  return in.Yield(to, WithoutAxis(x, *axis));
}

absl::Status Cumsum::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  FL_RETURN_IF_ERROR(AxisOf(in[1], in[0].rank()).status());
  return in.YieldLike(in[0], in[0].shape());
}

absl::Status TopK::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  FL_RETURN_IF_ERROR(RequireMinRank(in[0], 1, "input"));
  FL_ASSIGN_OR_RETURN(const Dims k, ElementsOf(in[1], 1, "count"));
  const Shape& x = in[0].shape();
  FL_REQUIRE(k[0].number_or(0) <= x[-1].number_or(INT64_MAX), "there are no ", k[0],
             " largest among ", x[-1]);
  FL_RETURN_IF_ERROR(in.YieldLike(in[0], WithDim(x, -1, k[0])));
  return in.Yield(DType::kI32, WithDim(x, -1, k[0]));
}

absl::Status Unique::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireRank(in[0], 1, "input"));
  FL_REQUIRE(IsIndex(index_type), "the indices cannot be ", NumpyName(index_type));
  FL_RETURN_IF_ERROR(in.YieldLike(in[0], {in[0].data ? Dim(CountDistinct(*in[0].data)) : Dim()}));
  return in.Yield(index_type, {in[0].shape()[0]});
}

std::string_view UnsortedSegment::Name() const {
  return std::array{"unsorted_segment_sum", "unsorted_segment_prod", "unsorted_segment_max",
                    "unsorted_segment_min"}[kind];
}

absl::Status UnsortedSegment::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  FL_RETURN_IF_ERROR(RequireIndex(in[1], "ids"));
  FL_ASSIGN_OR_RETURN(const Dims count, ElementsOf(in[2], 1, "count"));
  const Shape& x = in[0].shape();
  const int id_rank = in[1].rank();
  if (!x.has_rank() || id_rank < 0) return in.YieldLike(in[0], Shape::Unranked());
  FL_RETURN_IF_ERROR(RequireMinRank(in[0], id_rank, "input"));
  FL_RETURN_IF_ERROR(RequireShape(in[1], SubDims(x, 0, id_rank), "ids"));
  return in.YieldLike(in[0], Joined(count, SubDims(x, id_rank, x.rank())));
}

absl::Status SegmentSum::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  FL_RETURN_IF_ERROR(RequireMinRank(in[0], 1, "input"));
  FL_RETURN_IF_ERROR(RequireIndex(in[1], "ids"));
  FL_RETURN_IF_ERROR(RequireShape(in[1], {in[0].shape()[0]}, "ids"));
  Dim count;
  if (const std::optional<Ints> ids = in[1].Numbers()) {
    FL_REQUIRE(ids->empty() || (ids->front() >= 0 && ids->back() < INT32_MAX &&
                                std::is_sorted(ids->begin(), ids->end())),
               "the ids must be in rising order, from 0 up");
    count = ids->empty() ? 0 : ids->back() + 1;
  }
  return in.YieldLike(in[0], WithDim(in[0].shape(), 0, count));
}

}  // namespace flatlite::ops
