#include "converter/tensorflow/importer/ops/composing.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/shaping.h"
#include "graph/rewriter.h"

namespace flatlite::importer {
namespace {

constexpr int64_t kMaxComposedSteps = 4096;
constexpr int64_t kMaxTableElements = int64_t{1} << 24;

Value* ScalarOfSize(Site& in, const Term& size) {
  return size.value != nullptr ? size.value : in.Int(static_cast<int64_t>(size.number));
}

std::optional<int64_t> NumberOfSize(const Term& size) {
  if (size.value == nullptr) return static_cast<int64_t>(size.number);
  const std::optional<Ints> numbers = size.value->Numbers();
  if (numbers && numbers->size() == 1) return numbers->front();
  return std::nullopt;
}

}  // namespace

Expr SizeAlong(Site& in, Value* x, int axis) { return in(in.DimOf(x, axis)); }

Sizes SizesOf(Site& in, Value* x, int first, int end) {
  Sizes sizes;
  for (int axis = first; axis < end; ++axis) sizes.emplace_back(SizeAlong(in, x, axis));
  return sizes;
}

Sizes Joined(Sizes a, const Sizes& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Expr ProductOf(Site& in, const Sizes& sizes) {
  Ints known;
  Value* product = nullptr;
  for (const Term& size : sizes) {
    if (const std::optional<int64_t> number = NumberOfSize(size)) {
      known.push_back(*number);
    } else {
      product = product == nullptr ? size.value : in.Mul(product, size.value);
    }
  }
  if (std::any_of(known.begin(), known.end(), [](int64_t size) { return size < 0; })) {
    return in.Reject("a size is negative: ", known);
  }
  const int64_t factor = Product(known);
  if (factor > INT32_MAX) return in.Refuse("a size is past the limit of ", INT32_MAX);
  if (product == nullptr) return in(in.Int(factor));
  return factor == 1 ? in(product) : in(product)*factor;
}

Expr VectorOf(Site& in, const Sizes& sizes) {
  if (sizes.empty()) return in(in.IntVector({}));
  Ints numbers;
  for (const Term& size : sizes) {
    if (const std::optional<int64_t> number = NumberOfSize(size)) numbers.push_back(*number);
  }
  if (numbers.size() == sizes.size()) return in(in.IntVector(numbers));
  Values scalars;
  for (const Term& size : sizes) scalars.push_back(ScalarOfSize(in, size));
  return in(in.Pack(scalars));
}

Expr ReshapeTo(Site& in, Value* x, const Sizes& sizes) {
  Ints numbers;
  for (const Term& size : sizes) numbers.push_back(NumberOfSize(size).value_or(-1));
  const auto unknown = std::count(numbers.begin(), numbers.end(), -1);
  const bool is_empty = std::count(numbers.begin(), numbers.end(), 0) > 0;
  if (unknown == 0 || (unknown == 1 && !is_empty)) return in(in.Reshape(x, numbers));
  return in(in.Reshape(x, VectorOf(in, sizes)));
}

Expr AsScalar(Site& in, Value* x) { return in(in.Reshape(x, Ints{})); }

Expr Iota(Site& in, Term count) {
  return in(in.Emit(ops::Range{}, {in.Int(0), ScalarOfSize(in, count), in.Int(1)}));
}

Ints AxesFrom(int first, int end) {
  Ints axes(std::max(end - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Expr AlongAxis(Site& in, Value* vector, int axes_after) {
  if (axes_after <= 0 || vector->rank() == 0) return in(vector);
  Ints dims(axes_after + 1, 1);
  dims[0] = vector->rank() == 1 ? vector->dim(0).number_or(-1) : -1;
  return in(in.Reshape(vector, dims));
}

Expr BroadcastLike(Site& in, Value* x, Value* like) {
  if (x->shape() == like->shape()) return in(x);
  return in(in.Emit(ops::BroadcastTo{}, {x, in.ShapeOf(like)}));
}

Expr FilledLike(Site& in, Value* like, double number) {
  if (!IsFloat(like->dtype()) && !IsInteger(like->dtype()) && like->dtype() != DType::kBool) {
    return in.Refuse("it does not take ", NumpyName(like->dtype()));
  }
  return in(in.Emit(ops::Fill{}, {in.ShapeOf(like), in.ScalarLike(like, number)}));
}

Expr FloatVector(Site& in, const std::vector<double>& numbers) {
  const auto count = static_cast<int64_t>(numbers.size());
  return in(in.Constant(Tensor::OfNumbers(DType::kF32, {count}, numbers)));
}

Expr MoveAxis(Site& in, Value* x, int from, int to) {
  if (from == to) return in(x);
  const int rank = in.KnownRank(x);
  from = in.Axis(from, rank);
  to = in.Axis(to, rank);
  if (!in.ok()) return in(x);
  Ints order = AxesFrom(0, rank);
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return in(in.Transpose(x, order));
}

Expr StrideAxis(Site& in, Value* x, int axis, int64_t begin, int64_t end, int64_t step) {
  if (!in.ok() || (begin == 0 && end == 0 && step == 1)) return in(x);
  const int count = std::max(x->rank(), axis + 1);
  Ints begins(count, 0);
  Ints ends(count, 0);
  Ints steps(count, 1);
  begins[axis] = begin;
  ends[axis] = end;
  steps[axis] = step;
  const int others = ((1 << count) - 1) & ~(1 << axis);
  const ops::StridedSlice op{.begin_mask = others,
                             .end_mask = end == 0 ? others | (1 << axis) : others};
  return in(in.Emit(op, {x, in.IntVector(begins), in.IntVector(ends), in.IntVector(steps)}));
}

Expr PadWith(Site& in, Value* x, const Sizes& amounts, Value* value) {
  if (std::all_of(amounts.begin(), amounts.end(),
                  [](const Term& amount) { return NumberOfSize(amount) == 0; })) {
    return in(x);
  }
  const auto rank = static_cast<int64_t>(amounts.size() / 2);
  return in(in.Emit(ops::Pad{}, {x, in.Reshape(VectorOf(in, amounts), Ints{rank, 2}), value}));
}

Expr PadAxis(Site& in, Value* x, int axis, Term before, Term after, Value* value) {
  const int rank = in.KnownRank(x);
  axis = in.Axis(axis, rank);
  if (!in.ok()) return in(x);
  Sizes amounts(2 * rank, Term(0));
  amounts[2 * axis] = before;
  amounts[2 * axis + 1] = after;
  return PadWith(in, x, amounts, value);
}

Values SplitEvenly(Site& in, Value* x, int axis, int count) {
  if (count == 1) return {x};
  return in.EmitAll(ops::Split{count}, {in.Int(axis), x}, count);
}

Values Unstack(Site& in, Value* x, int axis, int count) {
  return in.EmitAll(ops::Unpack{axis, count}, {x}, count);
}

Expr SumOver(Site& in, Value* x, const Ints& axes, bool keep_dims) {
  return in(in.Reduce(ops::Reduce::kSum, x, axes, keep_dims));
}

Expr MeanOver(Site& in, Value* x, const Ints& axes, bool keep_dims) {
  return in(in.Reduce(ops::Reduce::kMean, x, axes, keep_dims));
}

Expr LowestLike(Site& in, const Value* x) {
  int64_t lowest = 0;
  switch (x->dtype()) {
    case DType::kI8: lowest = INT8_MIN; break;
    case DType::kI16: lowest = INT16_MIN; break;
    case DType::kI32: lowest = INT32_MIN; break;
    case DType::kI64: lowest = INT64_MIN; break;
    default:
      if (!IsInteger(x->dtype())) return in(in.Scalar(std::numeric_limits<float>::lowest()));
  }
  return in(in.Constant(Tensor::OfInts(x->dtype(), {}, Ints{lowest})));
}

std::optional<double> UniformNumber(const Value* x) {
  if (const auto fill = Producer<ops::Fill>(x)) x = fill.input(1);
  const Tensor* tensor = x->constant();
  if (tensor == nullptr || tensor->size() != 1) return std::nullopt;
  if (!IsFloat(tensor->dtype()) && !IsInteger(tensor->dtype())) return std::nullopt;
  return tensor->NumberAt(0);
}

bool ChannelsFirst(Site& in) {
  const std::string format = in.StringAttr("data_format", "NHWC");
  if (format == "NCHW_VECT_C") {
    in.Refuse("the layout NCHW_VECT_C is for GPUs: export with NHWC");
    return false;
  }
  return in.ChoiceAttr("data_format", {"NHWC", "NDHWC", "NCHW", "NCDHW"}) >= 2;
}

Expr ToChannelsLast(Site& in, Value* x, int rank) {
  Ints order = AxesFrom(0, rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return in(in.Transpose(x, order));
}

Expr ToChannelsFirst(Site& in, Value* x, int rank) {
  Ints order = AxesFrom(0, rank);
  std::rotate(order.begin() + 1, order.end() - 1, order.end());
  return in(in.Transpose(x, order));
}

bool WithinStepLimit(Site& in, int64_t steps) {
  if (steps > kMaxComposedSteps) {
    in.Refuse("it would take ", steps, " steps, past the limit of ", kMaxComposedSteps);
  }
  return in.ok();
}

bool WithinTableLimit(Site& in, const Ints& dims) {
  if (Product(dims) > kMaxTableElements) {
    in.Refuse("it would need a constant of shape ", dims, ", which is too large");
  }
  return in.ok();
}

}  // namespace flatlite::importer
