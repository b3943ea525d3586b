#include "converter/xla/products.h"

#include <algorithm>

#include "converter/xla/axes.h"
#include "converter/xla/padding.h"
#include "graph/compose/axes.h"
#include "graph/compose/convolution.h"
#include "graph/compose/requirements.h"
#include "graph/compose/reshaping.h"
#include "graph/ops/layout.h"

namespace flatlite::xla {
namespace {

bool ArePositive(const Ints& numbers, size_t count) {
  return numbers.size() == count &&
         std::ranges::all_of(numbers, [](int64_t n) { return n >= 1 && n <= INT32_MAX; });
}

// Each group of the batch uses its own kernels, as a group of features would.
Value* BatchGroupsAsFeatures(Builder& builder, Value* x, int64_t groups) {
  const int rank = x->rank();
  const Expr batch = SizeAlong(builder, x, 0) / groups;
  const Sizes rest = SizesOf(builder, x, 1, rank);
  const Expr split =
      MoveAxis(builder, ReshapeTo(builder, x, Joined({groups, batch}, rest)), 0, rank - 1);
  Sizes merged = Joined({batch}, rest);
  merged.back() = ProductOf(builder, {groups, merged.back()});
  return ReshapeTo(builder, split, merged);
}

// A convolution over a dilated input is a transposed one with the kernel flipped. The operands'
// channels are last. Null where the builtin cannot take it.
Value* AsTransposed(Builder& builder, Value* x, Value* kernel, const Convolution& how) {
  const auto axis_count = static_cast<int>(how.strides.size());
  const Ints ones(axis_count, 1);
  if (how.input_dilations == ones || how.strides != ones || how.kernel_dilations != ones ||
      how.feature_groups * how.batch_groups != 1 || !kernel->shape().is_static()) {
    return nullptr;
  }
  Sliding sliding{{Padding::kValid, how.input_dilations, ones}};
  Sizes sizes{SizeAlong(builder, x, 0)};
  bool is_same = true;
  bool is_valid = true;
  for (int axis = 0; axis < axis_count; ++axis) {
    const std::optional<int64_t> low = NumberOfSize(how.padding[2 * axis]);
    const std::optional<int64_t> high = NumberOfSize(how.padding[2 * axis + 1]);
    if (!low || !high) return nullptr;
    const int64_t taps = kernel->dim(axis).number();
    const int64_t stride = how.input_dilations[axis];
    // What is cut off the whole result.
    const int64_t before = taps - 1 - *low;
    const int64_t after = taps - 1 - *high;
    if (before < 0 || after <= -stride) return nullptr;
    is_same &= before + after == taps - stride && before == std::max<int64_t>(taps - stride, 0) / 2;
    is_valid &= before == 0 && after <= 0;
    sliding.explicit_padding.insert(sliding.explicit_padding.end(),
                                    {before, std::max<int64_t>(after, 0)});
    const Expr spread = SizeAlong(builder, x, axis + 1) * stride;
    const int64_t extra = taps - stride - before - after;
    sizes.emplace_back(extra == 0 ? spread : spread + extra);
  }
  if (is_same) sliding.window.padding = Padding::kSame;
  if (is_same || is_valid) sliding.explicit_padding.clear();
  sizes.emplace_back(0);
  Value* turned =
      builder.Emit(ops::Reverse{}, {kernel, builder.IntVector(AxesFrom(0, axis_count))});
  turned = builder.Transpose(turned, SwapLastTwo(axis_count + 2));
  if (axis_count > 1) return TransposeConvolve(builder, x, turned, sizes, sliding);
  sizes.insert(sizes.begin() + 1, builder.Int(1));
  for (Ints* list : {&sliding.window.strides, &sliding.window.dilations})
    list->insert(list->begin(), 1);
  if (Ints& cuts = sliding.explicit_padding; !cuts.empty()) cuts.insert(cuts.begin(), 2, 0);
  Value* rows = builder.ExpandDims(x, 1);
  return builder.Squeeze(
      TransposeConvolve(builder, rows, builder.ExpandDims(turned, 0), sizes, sliding), {1});
}

Value* ConvolveChannelsLast(Builder& builder, Value* x, Value* kernel, const Convolution& how,
                            IntegerSums sums) {
  if (how.batch_groups > 1) x = BatchGroupsAsFeatures(builder, x, how.batch_groups);
  if (!MayEqual(x->dim(-1), kernel->dim(-2) * how.feature_groups * how.batch_groups)) {
    return Reject(builder, "a kernel for ", kernel->dim(-2), " features does not fit ", x->dim(-1));
  }
  if (Value* transposed = AsTransposed(builder, x, kernel, how)) return transposed;
  for (int axis = 0; axis < how.strides.size(); ++axis) {
    x = SpreadApart(builder, x, axis + 1, how.input_dilations[axis]);
  }
  x = PadOrCrop(builder, x, nullptr, Joined(Joined({0, 0}, how.padding), {0, 0}));
  return Convolve(builder, x, kernel, {{Padding::kValid, how.strides, how.kernel_dilations}}, sums);
}

}  // namespace

Expr DotGeneral(Builder& builder, Value* a, Value* b, const DotAxes& axes, DType result,
                IntegerSums sums) {
  const int left_rank = KnownRank(builder, a);
  const int right_rank = KnownRank(builder, b);
  const Ints own = Chained(axes.batch[0], axes.summed[0]);
  const Ints other = Chained(axes.batch[1], axes.summed[1]);
  if (!AreDistinctAxes(builder, own, left_rank) || !AreDistinctAxes(builder, other, right_rank) ||
      own.size() != other.size() || axes.batch[0].size() != axes.batch[1].size()) {
    return Reject(builder, "its dimension numbers do not fit its operands");
  }
  Ints right = AxesFrom(left_rank, left_rank + right_rank);
  for (size_t i = 0; i < own.size(); ++i) right[other[i]] = own[i];
  Ints labels = Chained(axes.batch[0], OtherAxes(own, left_rank));
  for (const int64_t axis : OtherAxes(other, right_rank)) labels.push_back(right[axis]);
  const auto multiply = [&](Value* x, Value* y) {
    return Contract(builder, {x, AxesFrom(0, left_rank)}, {y, right}, labels, sums);
  };
  Dim depth = 1;
  for (const int64_t axis : axes.summed[0]) depth = depth * a->dim(axis);
  if (IsFloat(a->dtype()) || IsFloat(b->dtype()) || IsExactInFloat(a, b, depth, sums)) {
    return ProductInFloat(builder, a, b, depth, sums, multiply, result);
  }
  const DType wide = result == DType::kBool ? DType::kI32 : result;
  Value* left = builder.Cast(a, wide);
  return CastTo(multiply(left, builder.Cast(b, wide)), result);
}

Expr ConvolveGeneral(Builder& builder, Value* x, Value* kernel, const Convolution& how,
                     DType result, IntegerSums sums) {
  const size_t axis_count = how.input.size() - 2;
  if (axis_count < 1 || axis_count > 3) return Refuse(builder, "it must have 1 to 3 spatial axes");
  const auto rank = static_cast<int>(how.input.size());
  for (const Ints* axes : {&how.input, &how.kernel, &how.output}) {
    if (axes->size() != rank || !AreDistinctAxes(builder, *axes, rank))
      return Reject(builder, "its dimension numbers are malformed");
  }
  if (!ArePositive(how.strides, axis_count) || !ArePositive(how.input_dilations, axis_count) ||
      !ArePositive(how.kernel_dilations, axis_count) || how.padding.size() != 2 * axis_count ||
      !ArePositive({how.feature_groups, how.batch_groups}, 2)) {
    return Reject(builder,
                  "it needs a padding, and a positive stride and dilation, for each spatial axis");
  }
  if (!ExpectRank(builder, x, rank, "input") || !ExpectRank(builder, kernel, rank, "kernel"))
    return {builder, x};
  const auto convolve = [&](Value* image, Value* weights) {
    image = builder.Transpose(image, how.input);
    weights = TransposeWeights(builder, weights, how.kernel);
    if (!builder.ok()) return Expr(builder, image);
    Value* y = ConvolveChannelsLast(builder, image, weights, how, sums);
    return Expr(builder, builder.Transpose(y, InversePermutation(how.output)));
  };
  const Dim depth = ExactQuotient(kernel->shape().element_count(), kernel->dim(how.kernel.back()));
  return ProductInFloat(builder, x, kernel, depth, sums, convolve, result);
}

}  // namespace flatlite::xla
