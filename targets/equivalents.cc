#include "targets/equivalents.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/ops/shaping.h"
#include "graph/rounding.h"

namespace flatlite {
namespace {

// Every step is positive, and every count too.
Value* SliceAxes(Builder& b, Value* x, const std::vector<ops::AxisSlice>& axes) {
  Ints begin, end, steps, counts;
  for (const ops::AxisSlice& axis : axes) {
    begin.push_back(axis.start);
    steps.push_back(axis.count > 1 ? axis.step : 1);
    end.push_back(axis.start + (axis.count - 1) * steps.back() + 1);
    counts.push_back(axis.count);
  }
  if (x->shape() == Shape(counts)) return x;
  if (steps == Ints(axes.size(), 1)) {
    return b.Emit(ops::Slice{}, {x, b.IntVector(begin), b.IntVector(counts)});
  }
  return b.Emit(ops::StridedSlice{}, {x, b.IntVector(begin), b.IntVector(end), b.IntVector(steps)});
}

bool HasElements(const Value* value) { return value->shape().element_count().number_or(0) > 0; }

}  // namespace

bool HaveSameBatches(const Value& a, const Value& b) {
  const Dims& dims = a.shape().dims();
  return a.rank() >= 2 && a.rank() == b.rank() &&
         std::equal(dims.begin(), dims.end() - 2, b.shape().dims().begin());
}

Value* AtRank(Builder& b, Value* x, int rank) {
  if (x->rank() == rank) return x;
  Dims dims(std::max(rank - x->rank(), 0), 1);
  const Dims& own = x->shape().dims();
  dims.insert(dims.end(), own.end() - std::min(rank, x->rank()), own.end());
  if (const Tensor* constant = x->constant())
    return b.Constant(constant->Reshaped(*AsNumbers(dims)));
  if (Value* result = TryReshape(b, x, dims)) return result;
  return rank > x->rank() ? ExpandToRank(b, x, rank)
                          : b.Squeeze(x, IdentityPermutation(x->rank() - rank));
}

Value* SizesToReshapeTo(Builder& b, Value* x) {
  Ints sizes;
  for (const Dim& dim : x->shape().dims()) sizes.push_back(dim.number_or(-1));
  const bool is_constant =
      x->rank() >= 0 && std::ranges::count_if(sizes, [](int64_t size) { return size < 1; }) < 2;
  return is_constant ? b.IntVector(sizes) : b.ShapeOf(x);
}

Value* WithLeadingAxesOf(Builder& b, Value* x, Value* like, int64_t last) {
  if (Dims dims = like->shape().dims(); !dims.empty()) {
    dims.back() = last;
    if (Value* result = TryReshape(b, x, dims)) return result;
  }
  return b.Reshape(x, b.Concat({b.SliceAxis(b.ShapeOf(like), 0, 0, -1), b.IntVector({last})}, 0));
}

Value* PaddedAtRank(Builder& b, const Node& node, int rank) {
  Value* x = node.input(0);
  std::optional<Ints> amounts = node.input(1)->Numbers();
  if (!amounts) return nullptr;
  amounts->insert(amounts->begin(), 2 * (rank - x->rank()), 0);
  Values operands = InputsWith(node, 0, AtRank(b, x, rank));
  operands[1] = PaddingsConstant(b, *amounts);
  return AtRank(b, b.EmitQuantized(node.op(), operands, node.output()->quantization()), x->rank());
}

Value* OnBroadcastOperands(Builder& b, const Node& node) {
  Value* x = node.input(0);
  Value* y = node.input(1);
  const Shape& shape = node.output()->shape();
  const std::optional<Ints> dims = shape.numbers();
  Value* target = dims                  ? b.IntVector(*dims)
                  : x->shape() == shape ? b.ShapeOf(x)
                  : y->shape() == shape
                      ? b.ShapeOf(y)
                      : b.Emit(ops::BroadcastShapes{}, {b.ShapeOf(x), b.ShapeOf(y)});
  const Values operands{b.Emit(ops::BroadcastTo{}, {x, target}),
                        b.Emit(ops::BroadcastTo{}, {y, target})};
  return b.EmitQuantized(node.op(), operands, node.output()->quantization());
}

Value* ConvolveByGroups(Builder& b, const Node& node, const ops::Conv2D& op) {
  const int64_t depth = node.input(1)->dim(3).number_or(0);
  const int64_t outputs = node.input(1)->dim(0).number_or(0);
  const int groups = depth > 0 ? static_cast<int>(node.input(0)->dim(3).number_or(0) / depth) : 0;
  if (groups < 2 || outputs == 0) return nullptr;
  const int64_t width = outputs / groups;
  Values parts = b.EmitAll(ops::Split{groups}, {b.Int(3), node.input(0)}, groups);
  for (int group = 0; group < groups; ++group) {
    Values operands{parts[group]};
    for (int i = 1; i < node.input_count(); ++i) {
      operands.push_back(b.SliceAxis(node.input(i), 0, group * width, (group + 1) * width));
    }
    parts[group] = b.Emit(op, operands);
  }
  return b.Concat(parts, 3);
}

Value* DenseOnRows(Builder& b, const Node& node) {
  Value* x = node.input(0);
  const Value& y = *node.output();
  ops::FullyConnected op = *node.As<ops::FullyConnected>();
  op.keep_dims = false;
  Value* rows = b.Reshape(x, Ints{-1, node.input(1)->dim(1).number()});
  rows = b.EmitQuantized(op, InputsWith(node, 0, rows), y.quantization());
  return WithLeadingAxesOf(b, rows, x, y.dim(-1).number());
}

void ActivateBehindTransposed(const Node& node, const ops::TransposeConv2D& op, Patch& patch) {
  if (op.activation == Activation::kNone) return;
  const QuantizationPtr& parameters = node.output()->quantization();
  Value* linear = patch.EmitQuantized(ops::TransposeConv2D{op.window}, node.inputs(), parameters);
  const Bounds bounds = BoundsOf(op.activation);
  if (op.activation != Activation::kReluN1To1) {
    return patch.Replace(
        patch.EmitQuantized(ops::Clamp{bounds.lo, bounds.hi}, {linear}, parameters));
  }
  // RELU_N1_TO_1 takes no int16, and TFLite Micro lacks it.
  const auto bounded = [&](ops::Binary::Kind kind, Value* x, float bound) {
    Tensor limit = Tensor::Scalar(bound);
    if (parameters != nullptr) limit = QuantizeTensor(limit, x->dtype(), parameters);
    return patch.EmitQuantized(ops::Binary{kind}, {x, patch.Constant(limit)}, parameters);
  };
  patch.Replace(
      bounded(ops::Binary::kMinimum, bounded(ops::Binary::kMaximum, linear, bounds.lo), bounds.hi));
}

Value* SliceForwards(Builder& b, const Node& node, const ops::StridedSlice& op) {
  Value* x = node.input(0);
  const std::optional<Ints> dims = x->shape().numbers();
  if (!dims || !HasElements(node.output()) || !HasConstantParameters(node)) return nullptr;
  std::vector<ops::AxisSlice> axes(dims->size());
  ops::ResolveStridedSlice(op, *dims, *node.input(1)->constant(), *node.input(2)->constant(),
                           *node.input(3)->constant(), axes);
  Ints reversed;
  bool skips = false;
  for (int i = 0; i < std::ssize(axes); ++i) {
    ops::AxisSlice& axis = axes[i];
    skips = skips || (axis.count > 1 && axis.step > 1);
    if (axis.step > 0 || axis.count == 1) continue;
    reversed.push_back(i);
    axis = {axis.start + (axis.count - 1) * axis.step, -axis.step, axis.count};
  }
  if (skips && reversed.empty() && SameOp(op, ops::StridedSlice{})) return nullptr;
  x = SliceAxes(b, x, axes);
  for (const int64_t axis : reversed) x = b.Emit(ops::Reverse{}, {x, b.IntVector({axis})});
  return b.Reshape(x, *node.output()->shape().numbers());
}

Value* GatherBySlicing(Builder& b, const Node& node, const ops::Gather& op) {
  Value* x = node.input(0);
  const std::optional<Ints> dims = x->shape().numbers();
  const std::optional<int> axis = NormalizeAxis(op.axis, x->rank());
  const Tensor* constant = node.input(1)->constant();
  if (!dims || !axis || constant == nullptr || op.batch_dims != 0 || !HasElements(node.output())) {
    return nullptr;
  }
  const Ints indices = constant->ToInts();
  const auto is_inside = [&](int64_t index) { return index >= 0 && index < (*dims)[*axis]; };
  if (!std::ranges::all_of(indices, is_inside)) return nullptr;
  const int64_t step = indices.size() > 1 ? indices[1] - indices[0] : 1;
  const auto is_uneven = [&](int64_t one, int64_t next) { return next - one != step; };
  if (step < 1 || std::ranges::adjacent_find(indices, is_uneven) != indices.end()) return nullptr;
  std::vector<ops::AxisSlice> axes;
  for (const int64_t size : *dims) axes.push_back({0, 1, size});
  axes[*axis] = {indices[0], step, std::ssize(indices)};
  return b.Reshape(SliceAxes(b, x, axes), *node.output()->shape().numbers());
}

}  // namespace flatlite
