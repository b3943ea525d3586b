// Constants, broadcasts, and operations that rearrange a tensor.
#include "graph/ops/layout.h"

#include <algorithm>

#include "converter/stablehlo/constants.h"
#include "converter/stablehlo/handlers.h"
#include "converter/xla/axes.h"
#include "converter/xla/padding.h"
#include "graph/compose/axes.h"
#include "graph/compose/constant_weights.h"
#include "graph/compose/filling.h"
#include "graph/compose/reshaping.h"
#include "graph/compose/widening.h"

namespace flatlite::stablehlo {
namespace {

// The sizes that an operand gives, where the result's type does not.
Sizes GivenSizes(Step& step, int operand) {
  const Shape& declared = step.result_type().shape;
  Sizes sizes = step.SizesIn(operand);
  if (sizes.size() != declared.rank()) {
    Reject(step, "it needs a size for each axis");
    return {};
  }
  for (int axis = 0; axis < declared.rank(); ++axis) {
    if (declared[axis].is_number()) sizes[axis] = declared[axis].number();
    if (NumberOfSize(sizes[axis]).value_or(0) < 0) Reject(step, "a size is negative");
  }
  return sizes;
}

Outcome LowerConstant(Step& step) {
  const Attribute& attribute = step.Attr("value", Attribute::kTensor);
  const DeclaredType& type = step.result_type();
  const Sizes sizes = step.ResultSizes();
  if (!step.ok()) return {};
  const absl::StatusOr<Tensor> stored =
      DecodeElements(type, attribute.bytes, step.lowering().call().owner);
  if (!stored.ok()) return step.Fail(stored.status());
  if (type.levels != nullptr) return Spread(RealNumbersOf(step, *stored, type), sizes);
  if (type.dtype != DType::kC64)
    return Spread(step.Constant(type.dtype == DType::kF64 ? *stored : Widened(*stored)), sizes);
  return Spread(Complex{step(step.Constant(PartOfComplex(*stored, 0))),
                        step(step.Constant(PartOfComplex(*stored, 1)))},
                sizes);
}

Outcome Counting(Step& step, const Sizes& sizes) {
  const auto rank = static_cast<int>(sizes.size());
  const int axis = CheckedAxis(step, step.IntAttr("iota_dimension"), rank);
  if (!step.ok()) return {};
  const Expr numbers = CastTo(Iota(step, sizes[axis]), step.result_dtype());
  Lowered result = Spread(AlongAxis(step, numbers, rank - 1 - axis), sizes);
  if (IsIndex(step.result_dtype())) result.counts_along = axis;
  return result;
}

// Axis i of the operand becomes axes[i] of the result.
Outcome Broadcasted(Step& step, const Ints& axes, const Sizes& sizes) {
  const Lowered x = step.TensorAt(0);
  const auto rank = static_cast<int>(sizes.size());
  if (axes.size() != x.rank() || !xla::AreDistinctAxes(step, axes, rank))
    return Reject(step, "its axes do not fit its operand");
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.shape()[axis] != 1 && !MayEqual(x.shape()[axis], xla::DimOfSize(sizes[axes[axis]])))
      return Reject(step, "its operand does not fit its result");
  }
  Labelled small{x.value, {axes.end() - x.value->rank(), axes.end()}};
  // Drops a constant's leading axes of size 1, so that rules recognize it as a bias or a scalar.
  Ints wanted;
  for (int axis = 0; axis < small.labels.size(); ++axis) {
    if (x.value->constant() == nullptr || x.value->dim(axis) != 1)
      wanted.push_back(small.labels[axis]);
  }
  if (!wanted.empty())
    wanted = AxesFrom(static_cast<int>(*std::min_element(wanted.begin(), wanted.end())), rank);
  Lowered result = Spread(xla::Arranged(step, small, wanted), sizes);
  if (x.counts_along && x.shape()[*x.counts_along] == xla::DimOfSize(sizes[axes[*x.counts_along]]))
    result.counts_along = axes[*x.counts_along];
  return result;
}

Outcome LowerBroadcastInDim(Step& step) {
  const Ints axes = step.IntsAttr("broadcast_dimensions");
  return Broadcasted(step, axes,
                     step.operand_count() == 2 ? GivenSizes(step, 1) : step.ResultSizes());
}

Outcome LowerBroadcast(Step& step) {
  const auto added = static_cast<int>(step.IntsAttr("broadcast_sizes").size());
  return Broadcasted(step, AxesFrom(added, added + step.TensorAt(0).rank()), step.ResultSizes());
}

Outcome LowerReshape(Step& step) {
  const Lowered x = step.TensorAt(0);
  const Sizes sizes = step.operand_count() == 2 ? GivenSizes(step, 1) : step.ResultSizes();
  if (!x.spread || x.value->rank() > 0) return ReshapeWeights(step, step.Full(0), sizes);
  const Lowered result = Spread(x.value, sizes);
  if (!MayEqual(result.shape().element_count(), x.shape().element_count()))
    Reject(step, "it changes the number of elements");
  return result;
}

Outcome LowerTranspose(Step& step) {
  const Lowered x = step.TensorAt(0);
  const Ints order = step.IntsAttr("permutation");
  if (order.size() != x.rank() || !xla::AreDistinctAxes(step, order, x.rank()))
    return Reject(step, "its axes do not fit its operand");
  if (!x.spread) return TransposeWeights(step, x.value, order);
  Sizes sizes;
  for (const int64_t axis : order) sizes.push_back((*x.spread)[axis]);
  return Broadcasted(step, InversePermutation(order), sizes);
}

Outcome LowerReverse(Step& step) {
  const Expr x = step.Full(0);
  const Ints axes = step.IntsAttr("dimensions");
  return axes.empty() || !xla::AreDistinctAxes(step, axes, x->rank())
             ? x
             : step.Emit(ops::Reverse{}, {x, step.IntVector(axes)});
}

Outcome LowerConcatenate(Step& step) {
  const Values parts = step.Fulls(0, step.operand_count());
  if (parts.empty()) return Reject(step, "it has no operands");
  return step.Concat(parts, CheckedAxis(step, step.IntAttr("dimension"), parts[0]->rank()));
}

Outcome LowerPad(Step& step) {
  const Expr x = step.Full(0);
  const Expr value = step.Full(1);
  const Ints low = step.IntsAttr("edge_padding_low");
  const Ints high = step.IntsAttr("edge_padding_high");
  return xla::PadOrCrop(step, x, value, Sizes(low.begin(), low.end()),
                        Sizes(high.begin(), high.end()), step.IntsAttr("interior_padding"));
}

Outcome LowerDynamicPad(Step& step) {
  const Expr x = step.Full(0);
  const Expr value = step.Full(1);
  const Sizes low = step.SizesIn(2);
  const Sizes high = step.SizesIn(3);
  const std::optional<Ints> interior = step.Full(4)->Numbers();
  return interior ? xla::PadOrCrop(step, x, value, low, high, *interior)
                  : Refuse(step, "its padding between elements must be constant");
}

Outcome LowerDimensionSize(Step& step) {
  const Lowered x = step.TensorAt(0);
  const int axis = CheckedAxis(step, step.IntAttr("dimension"), x.rank());
  return step.ok() && x.spread ? ScalarOfSize(step, (*x.spread)[axis]) : step.DimOf(x.value, axis);
}

}  // namespace

Handlers LayoutHandlers() {
  return {
      {"constant", 0, Treats::kPassesOn, LowerConstant},
      {"iota", 0, Treats::kComputes, [](Step& step) { return Counting(step, step.ResultSizes()); }},
      {"dynamic_iota", 1, Treats::kComputes,
       [](Step& step) { return Counting(step, GivenSizes(step, 0)); }},
      {"broadcast", 1, Treats::kMoves, LowerBroadcast},
      {"broadcast_in_dim", 1, Treats::kMoves, LowerBroadcastInDim},
      {"dynamic_broadcast_in_dim", 2, Treats::kMoves, LowerBroadcastInDim},
      {"reshape", 1, Treats::kMoves, LowerReshape},
      {"dynamic_reshape", 2, Treats::kMoves, LowerReshape},
      {"transpose", 1, Treats::kMoves, LowerTranspose},
      {"reverse", 1, Treats::kMoves, LowerReverse},
      {"concatenate", kAnyCount, Treats::kMoves, LowerConcatenate},
      {"pad", 2, Treats::kMoves, LowerPad},
      {"dynamic_pad", 5, Treats::kMoves, LowerDynamicPad},
      {"get_dimension_size", 1, Treats::kMoves, LowerDimensionSize},
  };
}

}  // namespace flatlite::stablehlo
