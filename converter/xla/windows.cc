#include "converter/xla/windows.h"

#include <algorithm>

#include "converter/xla/axes.h"
#include "converter/xla/padding.h"
#include "graph/compose/axes.h"
#include "graph/compose/convolution.h"
#include "graph/compose/filling.h"
#include "graph/compose/matching.h"
#include "graph/compose/requirements.h"
#include "graph/compose/scanning.h"
#include "graph/compose/scattering.h"
#include "graph/ops/neural.h"

namespace flatlite::xla {
namespace {

// Fills in the lists that are left out. Returns ok().
bool Complete(Builder& builder, Windows& windows, int rank) {
  if (windows.padding.empty()) windows.padding = Sizes(2 * rank, 0);
  for (Ints* list :
       {&windows.sizes, &windows.strides, &windows.input_dilations, &windows.window_dilations}) {
    if (list->empty()) list->assign(rank, 1);
    const bool in_range =
        std::ranges::all_of(*list, [](int64_t n) { return n >= 1 && n <= INT32_MAX; });
    if (list->size() != rank || !in_range || windows.padding.size() != 2 * rank) {
      Reject(builder, "its windows do not fit the rank ", rank);
    }
  }
  return builder.ok();
}

bool SlidesAlong(const Windows& windows, int axis) {
  return windows.sizes[axis] > 1 || windows.strides[axis] > 1;
}

Values TapsAlong(Builder& builder, Value* x, const Windows& windows, int axis) {
  const int64_t size = windows.sizes[axis];
  const int64_t dilation = windows.window_dilations.empty() ? 1 : windows.window_dilations[axis];
  Values taps;
  if (!WithinStepLimit(builder, size)) return {x};
  for (int64_t i = 0; i < size; ++i) {
    taps.push_back(StrideAxis(builder, x, axis, i * dilation, (i + 1 - size) * dilation,
                              windows.strides[axis]));
  }
  return taps;
}

// Whether it is the size less one, as a number or as that very difference.
bool IsOneLess(const ValueOrNumber& amount, const Dim& size) {
  if (size.is_number()) return NumberOfSize(amount) == size.number() - 1;
  const auto sum = Producer<ops::Binary>(amount.value);
  if (!sum || (sum.op->kind != ops::Binary::kAdd && sum.op->kind != ops::Binary::kSub))
    return false;
  return DimOfSize(sum.input(0)) == size &&
         ScalarOf(sum.input(1)) == (sum.op->kind == ops::Binary::kAdd ? -1 : 1);
}

// For a window as long as its axis and padded at one end, which gives running results. Else null.
Value* AsScan(Builder& builder, Expr x, Combiner combiner, const Sizes& sizes,
              const Windows& windows) {
  const Ints ones(x->rank(), 1);
  const auto is_long = [](const ValueOrNumber& size) { return DimOfSize(size) != 1; };
  const auto axis =
      static_cast<int>(std::find_if(sizes.begin(), sizes.end(), is_long) - sizes.begin());
  if (std::count_if(sizes.begin(), sizes.end(), is_long) != 1 ||
      x->dim(axis) != DimOfSize(sizes[axis]) || windows.strides != ones ||
      windows.window_dilations != ones || windows.input_dilations != ones) {
    return nullptr;
  }
  const bool reverse = NumberOfSize(windows.padding[2 * axis]) == 0;
  for (int i = 0; i < windows.padding.size(); ++i) {
    const bool is_padded = i == 2 * axis + (reverse ? 1 : 0);
    if (!IsOneLess(windows.padding[i], is_padded ? x->dim(axis) : 1)) return nullptr;
  }
  const ops::Cumsum how{.reverse = reverse};
  if (combiner == Combiner::kAdd) return builder.Emit(how, {x, builder.Int(axis)});
  const auto combine = [combiner](Expr a, Expr b) { return Combined(combiner, a, b); };
  return Scan(builder, x, axis, combine, NeutralFor(combiner, x->dtype()), how);
}

// Over the two middle axes of an image. Null if no builtin does it.
Value* PoolImage(Builder& builder, Expr image, Combiner combiner, const Ints& size,
                 const Window& window) {
  if (image->dtype() != DType::kF32) return nullptr;
  if (combiner == Combiner::kAdd && image->dim(3).is_number()) {
    // Sums by a filter of ones, since an average times the count would round. Simplify turns this
    // into an average pool if a division follows.
    const Ints dims{1, size[0], size[1], image->dim(3).number()};
    if (!WithinTableLimit(builder, dims)) return image;
    Value* ones = builder.Constant(Tensor::Of(dims, std::vector<float>(Product(dims), 1)));
    return builder.Emit(ops::DepthwiseConv2D{window}, {image, ones});
  }
  if ((combiner != Combiner::kMax && combiner != Combiner::kMin) || window.dilations != Ints{1, 1})
    return nullptr;
  const auto upright = [&](Expr y) { return combiner == Combiner::kMax ? y : -y; };
  return upright(
      {builder, builder.Emit(ops::Pool2D{ops::Pool2D::kMax, size, window}, {upright(image)})});
}

Value* ReduceAlong(Builder& builder, Value* x, Combiner combiner, const Windows& windows,
                   int axis) {
  const Sizes sizes = SizesOf(builder, x);
  const Expr row = ReshapeTo(
      builder, x,
      {ProductOf(builder, sizes, 0, axis), 1, sizes[axis], ProductOf(builder, sizes, axis + 1)});
  const Window window{
      Padding::kValid, {1, windows.strides[axis]}, {1, windows.window_dilations[axis]}};
  if (Value* pooled = PoolImage(builder, row, combiner, {1, windows.sizes[axis]}, window)) {
    Sizes shorter = sizes;
    shorter[axis] = builder.DimOf(pooled, 2);
    return ReshapeTo(builder, pooled, shorter);
  }
  const Values taps = TapsAlong(builder, x, windows, axis);
  Expr result(builder, taps[0]);
  for (size_t i = 1; i < taps.size(); ++i) result = Combined(combiner, result, {builder, taps[i]});
  return result;
}

// The lowest finite float works as padding if every window also covers a real element, and it is
// what the pooling rules match.
Value* PaddingFor(Builder& builder, const Value* x, Combiner combiner, const Windows& windows) {
  bool is_thin = combiner == Combiner::kMax && x->dtype() == DType::kF32;
  for (size_t i = 0; i < windows.padding.size(); ++i) {
    is_thin &= NumberOfSize(windows.padding[i]).value_or(0) < windows.sizes[i / 2] &&
               windows.window_dilations[i / 2] == 1;
  }
  return is_thin ? LowestLike(builder, x) : builder.Constant(NeutralFor(combiner, x->dtype()));
}

Value* ReduceFromNeutral(Builder& builder, Value* x, Combiner combiner, const Windows& windows) {
  const int rank = x->rank();
  for (int axis = 0; axis < rank; ++axis) {
    x = SpreadApart(builder, x, axis, windows.input_dilations[axis],
                    builder.Constant(NeutralFor(combiner, x->dtype())));
  }
  x = PadOrCrop(builder, x,
                combiner == Combiner::kAdd ? nullptr : PaddingFor(builder, x, combiner, windows),
                windows.padding);
  if (rank == 4 && builder.ok() && !SlidesAlong(windows, 0) &&
      !(SlidesAlong(windows, 1) && SlidesAlong(windows, 3))) {
    const bool channels_first = SlidesAlong(windows, 3);
    const auto spatial = [&](const Ints& list) {
      return channels_first ? Ints{list[2], list[3]} : Ints{list[1], list[2]};
    };
    const Expr image = channels_first ? ToChannelsLast(builder, x, 4) : Expr(builder, x);
    const Window window{Padding::kValid, spatial(windows.strides),
                        spatial(windows.window_dilations)};
    if (Value* pooled = PoolImage(builder, image, combiner, spatial(windows.sizes), window)) {
      return channels_first ? ToChannelsFirst(builder, pooled, 4) : pooled;
    }
  }
  for (int axis = 0; axis < rank && builder.ok(); ++axis) {
    if (SlidesAlong(windows, axis)) x = ReduceAlong(builder, x, combiner, windows, axis);
  }
  return x;
}

}  // namespace

Expr ReduceWindows(Builder& builder, Value* x, Value* initial, Combiner combiner,
                   const Windows& windows) {
  return ReduceWindowsOfSizes(builder, x, initial, combiner,
                              Sizes(windows.sizes.begin(), windows.sizes.end()), windows);
}

Expr ReduceWindowsOfSizes(Builder& builder, Value* x, Value* initial, Combiner combiner,
                          const Sizes& sizes, Windows windows) {
  windows.sizes.clear();
  for (const ValueOrNumber& size : sizes) windows.sizes.push_back(NumberOfSize(size).value_or(1));
  if (sizes.size() != KnownRank(builder, x))
    Reject(builder, "it needs a window's size for each axis");
  if (!builder.ok() || !Complete(builder, windows, x->rank())) return {builder, x};
  const bool is_neutral = IsNeutralFor(combiner, initial);
  // XLA does not define how often the initial value is combined, so a sum or product needs a
  // neutral one.
  if (combiner > Combiner::kOr || (!is_neutral && combiner <= Combiner::kMul)) {
    return Refuse(builder, "it must take sums from 0, products from 1, or extremes");
  }
  Value* reduced = AsScan(builder, {builder, x}, combiner, sizes, windows);
  if (reduced == nullptr && !std::ranges::all_of(sizes, [](const ValueOrNumber& size) {
        return NumberOfSize(size).has_value();
      })) {
    return Refuse(builder,
                  "its windows need known sizes: pin the inputs' shapes with --input-shape");
  }
  const Expr result(
      builder, reduced != nullptr ? reduced : ReduceFromNeutral(builder, x, combiner, windows));
  return is_neutral ? result : Combined(combiner, result, {builder, initial});
}

Values TapsOf(Builder& builder, Value* x, const Windows& windows) {
  Values taps{x};
  if (!WithinStepLimit(builder, Product(windows.sizes))) return taps;
  for (int axis = 0; axis < windows.sizes.size(); ++axis) {
    for (Value* coarse : std::exchange(taps, {})) {
      for (Value* tap : TapsAlong(builder, coarse, windows, axis)) taps.push_back(tap);
    }
  }
  return taps;
}

namespace {

// Adds each of `addends`, whose last axes count the windows, at the position `tap` of its window.
Expr ScatterToTaps(Builder& builder, Value* padded, Expr tap, Expr addends,
                   const Windows& windows) {
  const int rank = KnownRank(builder, padded);
  const int first_axis = KnownRank(builder, addends) - rank;
  const Sizes sizes = SizesOf(builder, padded, 0, rank);
  Expr places(builder, builder.Int(0));
  for (int axis = rank - 1; axis >= 0 && builder.ok(); --axis) {
    const Expr starts =
        Iota(builder, SizeAlong(builder, addends, first_axis + axis)) * windows.strides[axis];
    Expr along = AlongAxis(builder, starts, rank - 1 - axis);
    if (windows.sizes[axis] > 1) {
      along = along + FloorMod(tap, windows.sizes[axis]);
      tap = FloorDiv(tap, windows.sizes[axis]);
    }
    places = places + along * ProductOf(builder, sizes, axis + 1);
  }
  const Expr count = ProductOf(builder, sizes);
  const Expr flat = ReshapeTo(builder, addends, {-1});
  const Expr sums =
      BySegment(builder, SegmentKind::kSum, flat, ReshapeTo(builder, places, {-1}), count);
  Sizes removed;
  for (const ValueOrNumber& amount : windows.padding)
    removed.emplace_back(0 - ExprOfSize(builder, amount));
  return PadOrCrop(builder, ReshapeTo(builder, sums, sizes), nullptr, removed);
}

}  // namespace

Expr ScatterToSelected(Builder& builder, Value* x, Value* source, Combiner selector,
                       Windows windows) {
  if (!Complete(builder, windows, KnownRank(builder, x))) return {builder, x};
  const Expr padded =
      PadOrCrop(builder, x, builder.Constant(NeutralFor(selector, x->dtype())), windows.padding);
  const ops::ArgReduce first_best{selector == Combiner::kMax ? ops::ArgReduce::kMax
                                                             : ops::ArgReduce::kMin};
  const Expr tap(builder, builder.Emit(first_best, {builder.Pack(TapsOf(builder, padded, windows)),
                                                    builder.Int(0)}));
  return ScatterToTaps(builder, padded, tap, {builder, source}, windows);
}

Expr ScatterToAllLargest(Builder& builder, Value* x, Value* largest, Value* source, double margin,
                         Windows windows) {
  const int rank = KnownRank(builder, x);
  if (!Complete(builder, windows, rank)) return {builder, x};
  const Expr padded = PadOrCrop(
      builder, x, builder.Constant(NeutralFor(Combiner::kMax, x->dtype())), windows.padding);
  const Expr taps(builder, builder.Pack(TapsOf(builder, padded, windows)));
  const Expr addends = Where(Abs(taps - largest) < margin, Expr(builder, source), 0);
  const Expr each_tap = AlongAxis(builder, Iota(builder, SizeAlong(builder, taps, 0)), rank);
  return ScatterToTaps(builder, padded, each_tap, addends, windows);
}

Expr SelectAndScatter(Builder& builder, Value* x, Value* source, Value* initial,
                      const Function& select, const Function& scatter, const Windows& windows) {
  const std::optional<Combiner> selector = SelectorOf(select);
  if (!selector || CombinersOf(scatter) != std::vector{Combiner::kAdd})
    return Refuse(builder, "it must select by >= or <=, and add");
  return ScatterToSelected(builder, x, source, *selector, windows) + initial;
}

}  // namespace flatlite::xla
