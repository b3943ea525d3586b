#include "graph/ops/shaping.h"

#include <algorithm>
#include <cmath>

#include "graph/ops/checks.h"
#include "support/limits.h"

namespace flatlite::ops {
namespace {

// What is left of `whole` without `parts`. Equal dimensions cancel first, since a product of many
// symbols is unknown, and one with a zero says nothing.
Dim Remainder(Dims whole, const Dims& parts) {
  Dim divisor = 1;
  for (const Dim& part : parts) {
    const auto same = std::find(whole.begin(), whole.end(), part);
    if (same != whole.end()) {
      whole.erase(same);
    } else {
      divisor = divisor * part;
    }
  }
  return ExactQuotient(Product(whole), divisor);
}

absl::StatusOr<Dim> RangeLength(const Inference& in) {
  if (IsIndex(in[0].dtype())) {
    const Dim step = in[2].Elements().value_or(Dims(1))[0];
    const Dim span = in[1].Elements().value_or(Dims(1))[0] - in[0].Elements().value_or(Dims(1))[0];
    FL_REQUIRE(step != 0, "the step is 0");
    if (!span.is_number() || !step.is_number()) return ExactQuotient(span, step);
    FL_REQUIRE(span == 0 || (span.number() > 0) == (step.number() > 0),
               "the step leads away from the limit");
    if (span == INT64_MIN) return Dim(INT64_MAX);
    return Dim(span.number() / step.number() + (span.number() % step.number() != 0 ? 1 : 0));
  }
  const bool is_double = in[0].dtype() == DType::kF64;
  if (!is_double) FL_RETURN_IF_ERROR(RequireType(in[0], DType::kF32, "start"));
  if (!in[0].data || !in[1].data || !in[2].data) return Dim();
  const auto rounded = [&](double x) { return is_double ? x : double{static_cast<float>(x)}; };
  const auto number = [&](int index) { return in[index].data->NumberAt(0); };
  const double length = std::ceil(rounded(rounded(number(1) - number(0)) / number(2)));
  FL_REQUIRE(length >= 0 && length < 1e18, "the step does not reach the limit");
  return Dim(static_cast<int64_t>(length));
}

}  // namespace

absl::Status ShapeOf::Infer(Inference& in) const {
  FL_REQUIRE(IsIndex(to), "the result cannot be ", NumpyName(to));
  if (in[0].rank() < 0) return in.Yield(to, {Dim()});
  return in.Yield(to, {in[0].rank()}, in[0].shape().dims());
}

absl::Status RankOf::Infer(Inference& in) const {
  return in.Yield(DType::kI32, {}, Dims{in[0].rank() < 0 ? Dim() : in[0].rank()});
}

absl::Status Reshape::Infer(Inference& in) const {
  const Shape& x = in[0].shape();
  FL_ASSIGN_OR_RETURN(const Shape target, ShapeFrom(in[1]));
  if (!target.has_rank()) return in.YieldLike(in[0], target);
  const auto misfit = [&] {
    return Damaged("the shape ", Describe(x), " cannot become ", Describe(target));
  };
  Dims dims = target.dims();
  if (std::count(dims.begin(), dims.end(), Dim(-1)) > 1) return misfit();
  Dims given;
  Dim* open = nullptr;
  for (Dim& dim : dims) {
    if (dim.is_number() && dim.number() < -1) return misfit();
    if (dim.number() < 0) dim = Dim();
    if (dim.is_unknown()) {
      open = &dim;
    } else {
      given.push_back(dim);
    }
  }
  if (x.has_rank() && given.size() + 1 == dims.size()) {
    *open = Remainder(x.dims(), given);
    if (open->is_unknown() && x.is_static() && target.is_static()) return misfit();
  }
  if (!MayEqual(x.element_count(), Product(dims))) return misfit();
  return in.YieldLike(in[0], std::move(dims), Tracked(in[0]));
}

absl::Status ExpandDims::Infer(Inference& in) const {
  const Shape& x = in[0].shape();
  FL_ASSIGN_OR_RETURN(const auto axis, AxisOf(in[1], x.has_rank() ? x.rank() + 1 : -1));
  if (!axis) return in.YieldLike(in[0], x.has_rank() ? Shape::OfRank(x.rank() + 1) : x);
  Dims dims = x.dims();
  dims.insert(dims.begin() + *axis, 1);
  return in.YieldLike(in[0], std::move(dims), Tracked(in[0]));
}

absl::Status Squeeze::Infer(Inference& in) const {
  const Shape& x = in[0].shape();
  if (!x.has_rank() || (axes.empty() && !x.is_static())) {
    return in.YieldLike(in[0], Shape::Unranked());
  }
  std::vector<bool> dropped(x.rank());
  for (const int64_t axis : axes) {
    FL_ASSIGN_OR_RETURN(const int index, AxisOrFail(axis, x.rank()));
    FL_REQUIRE(MayEqual(x[index], 1), "axis ", axis, " of ", Describe(x), " is not of size 1");
    dropped[index] = true;
  }
  Dims dims;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axes.empty() ? x[axis] != 1 : !dropped[axis]) dims.push_back(x[axis]);
  }
  return in.YieldLike(in[0], std::move(dims), Tracked(in[0]));
}

absl::Status Fill::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireOneElement(in[1], "value"));
  FL_ASSIGN_OR_RETURN(Shape shape, ShapeFrom(in[0]));
  std::optional<Dims> elements = Tracked(in[1]);
  const int64_t count = shape.element_count().number_or(-1);
  if (elements && count >= 0 && count <= kMaxTrackedElements) {
    elements = Dims(count, elements->front());
  }
  return in.YieldLike(in[1], std::move(shape), std::move(elements));
}

absl::Status Range::Infer(Inference& in) const {
  for (const Operand& operand : in.operands()) {
    FL_RETURN_IF_ERROR(RequireSameType(in[0], operand));
    FL_RETURN_IF_ERROR(RequireOneElement(operand, "bounds and step"));
  }
  FL_ASSIGN_OR_RETURN(const Dim length, RangeLength(in));
  const std::optional<Dims> start = Tracked(in[0]);
  const std::optional<Dims> step = Tracked(in[2]);
  std::optional<Dims> elements;
  if (start && step && length.number_or(INT64_MAX) <= kMaxTrackedElements) {
    elements.emplace();
    for (int64_t i = 0; i < length.number(); ++i) {
      elements->push_back(start->front() + step->front() * i);
    }
  }
  return in.Yield(in[0].dtype(), {length}, std::move(elements));
}

absl::Status BroadcastTo::Infer(Inference& in) const {
  const Shape& x = in[0].shape();
  FL_ASSIGN_OR_RETURN(const Shape target, ShapeFrom(in[1]));
  if (!target.has_rank() || !x.has_rank()) return in.YieldLike(in[0], target);
  Dims dims = target.dims();
  bool fits = x.rank() <= target.rank();
  for (int back = 1; fits && back <= x.rank(); ++back) {
    if (!x[-back].is_number() || x[-back] == 1) continue;
    fits = MayEqual(x[-back], target[-back]);
    dims[dims.size() - back] = x[-back];
  }
  FL_REQUIRE(fits, "the shape ", Describe(x), " does not broadcast to ", Describe(target));
  return in.YieldLike(in[0], std::move(dims));
}

absl::Status BroadcastShapes::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireSameType(in[0], in[1]));
  FL_ASSIGN_OR_RETURN(const Shape a, ShapeFrom(in[0]));
  FL_ASSIGN_OR_RETURN(const Shape b, ShapeFrom(in[1]));
  FL_ASSIGN_OR_RETURN(const Shape both, BroadcastOrFail(a, b));
  if (!both.has_rank()) return in.Yield(in[0].dtype(), {Dim()});
  return in.Yield(in[0].dtype(), {both.rank()}, both.dims());
}

}  // namespace flatlite::ops
