#include "converter/xla/indexing.h"

#include <algorithm>

#include "converter/xla/axes.h"
#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/requirements.h"
#include "graph/compose/scattering.h"
#include "graph/ops/indexing.h"
#include "graph/ops/shaping.h"
#include "support/limits.h"

namespace flatlite::xla {
namespace {

// An axis of the operand has its number as its label, and one of the indices this much more.
constexpr int64_t kFirstIndexLabel = limits::kRank;

// Which elements of the operand the windows cover.
class Addresses {
 public:
  // Fails unless the numbers fit the operands.
  Addresses(Builder& builder, Value* x, Value* indices, const IndexedWindows& how)
      : builder_(builder), x_(x), indices_(AsIndex({builder, indices})), how_(how) {
    const int rank = KnownRank(builder, x);
    const int index_rank = KnownRank(builder, indices);
    const Ints unwindowed = Chained(how.collapsed, how.operand_batch);
    if (how.vector_axis < 0 || how.vector_axis > index_rank ||
        how.operand_batch.size() != how.index_batch.size() ||
        !AreDistinctAxes(builder, unwindowed, rank) ||
        !AreDistinctAxes(builder, Chained(how.indexed, how.operand_batch), rank) ||
        !AreDistinctAxes(builder, Chained(how.index_batch, {how.vector_axis}),
                         std::max<int>(index_rank, how.vector_axis + 1)) ||
        (how.vector_axis == index_rank ? Dim(1) : indices->dim(how.vector_axis)) !=
            std::ssize(how.indexed)) {
      Reject(builder, "its dimension numbers do not fit its operands");
      return;
    }
    for (const int64_t axis : OtherAxes({how.vector_axis}, index_rank))
      index_labels_.push_back(kFirstIndexLabel + axis);
    const Ints windowed = OtherAxes(unwindowed, rank);
    const auto count = static_cast<int>(windowed.size() + index_labels_.size());
    if (windowed.size() != how.window_axes.size() ||
        !AreDistinctAxes(builder, how.window_axes, count)) {
      Reject(builder, "its dimension numbers do not fit its operands");
      return;
    }
    size_t next[2] = {};
    for (int axis = 0; axis < count; ++axis) {
      labels_.push_back(HasLabel(how.window_axes, axis) ? windowed[next[0]++]
                                                        : index_labels_[next[1]++]);
    }
  }

  // Of the windows together.
  const Ints& labels() const { return labels_; }
  // The axes of the operand that a window does not take whole, and the others.
  const Ints& picked() const { return picked_; }
  Ints whole() const { return OtherAxes(picked_, x_->rank()); }

  // Where each window starts along an axis of the operand, as it is given.
  Expr Start(int64_t axis) const {
    const auto component = std::ranges::find(how_.indexed, axis) - how_.indexed.begin();
    if (component == how_.indexed.size()) return {builder_, builder_.Int(0)};
    if (how_.vector_axis == indices_->rank()) return indices_;
    const auto along = static_cast<int>(how_.vector_axis);
    return {builder_, how_.indexed.size() == 1 ? builder_.Squeeze(indices_, {along})
                                               : builder_.IndexAxis(indices_, along, component)};
  }

  Expr LastStart(int64_t axis, const Sizes& sizes) const {
    return SizeAlong(builder_, x_, static_cast<int>(axis)) - sizes[axis];
  }

  // The places among the picked axes, counted as one axis. `moved` moves each window into range.
  Labelled Places(const Sizes& sizes, bool moved) {
    Labelled places{builder_.Int(0), index_labels_};
    bool spans_indices = false;
    for (int axis = 0; axis < x_->rank(); ++axis) {
      const bool is_batch = HasLabel(how_.operand_batch, axis);
      if (is_batch ? x_->dim(axis) == 1 : x_->dim(axis) == DimOfSize(sizes[axis])) continue;
      picked_.push_back(axis);
      if (!is_batch && DimOfSize(sizes[axis]) != 1) places.labels.push_back(axis);
    }
    for (const int64_t axis : picked_) {
      Expr along = Start(axis);
      if (HasLabel(how_.indexed, axis)) {
        spans_indices = true;
        if (moved) along = Max(Min(along, LastStart(axis, sizes)), 0);
        along = Arranged(builder_, {along, index_labels_}, places.labels);
      }
      const auto batch = std::ranges::find(how_.operand_batch, axis) - how_.operand_batch.begin();
      const bool is_batch = batch < how_.operand_batch.size();
      const int64_t label = is_batch ? kFirstIndexLabel + how_.index_batch[batch] : axis;
      const Expr size = SizeAlong(builder_, x_, static_cast<int>(axis));
      if (const auto at = std::ranges::find(places.labels, label); at != places.labels.end()) {
        along = along + AlongAxis(builder_,
                                  Iota(builder_, is_batch ? ValueOrNumber(size) : sizes[axis]),
                                  places.labels.end() - at - 1);
      }
      places.value = axis == picked_[0] ? along : places.value * size + along;
    }
    if (!spans_indices) {
      Sizes all;
      for (const int64_t label : places.labels) {
        all.push_back(label < kFirstIndexLabel
                          ? sizes[label]
                          : ValueOrNumber(builder_.DimOf(indices_, label - kFirstIndexLabel)));
      }
      places.value = builder_.Emit(ops::BroadcastTo{}, {places.value, VectorOf(builder_, all)});
    }
    return places;
  }

  // Whether each window lies within the operand, with the axes of `labels`.
  Expr Fits(const Sizes& sizes, const Ints& labels) const {
    Expr fits(builder_, builder_.Scalar(1, DType::kBool));
    for (const int64_t axis : how_.indexed) {
      const Expr start = Arranged(builder_, {Start(axis), index_labels_}, labels);
      const Expr is_within = start <= LastStart(axis, sizes);
      fits = And(fits, And(start >= 0, is_within));
    }
    return fits;
  }

  // The operand with its picked axes first, as one.
  Expr Rows() const {
    Value* ordered = builder_.Transpose(x_, Chained(picked_, whole()));
    const Sizes sizes = SizesOf(builder_, ordered);
    if (!builder_.ok()) return {builder_, ordered};
    const auto count = static_cast<int>(picked_.size());
    return ReshapeTo(
        builder_, ordered,
        Joined({ProductOf(builder_, sizes, 0, count)}, Sizes(sizes.begin() + count, sizes.end())));
  }

 private:
  Builder& builder_;
  Value* x_;
  Expr indices_;
  const IndexedWindows& how_;
  Ints index_labels_;
  Ints labels_;
  Ints picked_;
};

Expr CombineRows(Builder& builder, Combiner combiner, RowScatter scatter) {
  if (combiner == Combiner::kReplace) return ReplaceRows(builder, scatter);
  constexpr SegmentKind kKinds[] = {SegmentKind::kSum, SegmentKind::kProd, SegmentKind::kMax,
                                    SegmentKind::kMin, SegmentKind::kMin,  SegmentKind::kMax};
  const DType dtype = scatter.rows->dtype();
  if (dtype == DType::kBool) {
    scatter.rows = CastTo(scatter.rows, DType::kI32);
    scatter.updates = CastTo(scatter.updates, DType::kI32);
  }
  return CastTo(CombineIntoRows(builder, kKinds[static_cast<int>(combiner)], scatter), dtype);
}

}  // namespace

Expr GatherWindows(Builder& builder, Value* x, Value* indices, const IndexedWindows& how,
                   const Sizes& sizes) {
  const int rank = KnownRank(builder, x);
  if (sizes.size() != rank) return Reject(builder, "it needs a size for each axis");
  for (int axis = 0; axis < rank; ++axis) {
    const std::optional<int64_t> size = NumberOfSize(sizes[axis]);
    if (size && (*size < 0 || *size > x->dim(axis).number_or(INT32_MAX)))
      return Reject(builder, "its windows do not fit its operand");
    const bool is_fixed = !HasLabel(how.indexed, axis) && !HasLabel(how.operand_batch, axis);
    if (is_fixed && size && x->dim(axis) != *size) x = builder.SliceAxis(x, axis, 0, *size);
  }
  Addresses addresses(builder, x, indices, how);
  if (!builder.ok()) return {builder, x};
  const Labelled places = addresses.Places(sizes, true);
  if (addresses.picked().size() != 1) {
    Value* windows = builder.Gather(addresses.Rows(), places.value);
    return Arranged(builder, {windows, Chained(places.labels, addresses.whole())},
                    addresses.labels());
  }
  const auto axis = static_cast<int>(addresses.picked()[0]);
  const Ints labels = Chained(Chained(AxesFrom(0, axis), places.labels), AxesFrom(axis + 1, rank));
  return Arranged(builder, {builder.Gather(x, places.value, axis), labels}, addresses.labels());
}

Expr ScatterWindows(Builder& builder, Value* x, Value* indices, Value* updates,
                    const IndexedWindows& how, Combiner combiner) {
  Addresses addresses(builder, x, indices, how);
  if (!builder.ok() || combiner == Combiner::kKeep ||
      !ExpectRank(builder, updates, static_cast<int>(addresses.labels().size()), "updates")) {
    return {builder, x};
  }
  const int rank = x->rank();
  Sizes sizes(rank, 1);
  bool is_one_window = true;
  for (int axis = 0; axis < updates->rank(); ++axis) {
    const int64_t label = addresses.labels()[axis];
    if (label < kFirstIndexLabel) sizes[label] = builder.DimOf(updates, axis);
    is_one_window &= label < kFirstIndexLabel || updates->dim(axis) == 1;
  }
  const Labelled windows{updates, addresses.labels()};
  if (is_one_window && combiner == Combiner::kReplace && rank > 0) {
    Values starts;
    for (int axis = 0; axis < rank; ++axis)
      starts.push_back(AsScalar(builder, addresses.Start(axis)));
    Value* window = Arranged(builder, windows, AxesFrom(0, rank));
    Value* written = builder.Emit(ops::DynamicUpdateSlice{}, {x, window, builder.Pack(starts)});
    return Where(addresses.Fits(sizes, {}), written, x);
  }
  const Labelled places = addresses.Places(sizes, false);
  const Expr targets =
      ReshapeTo(builder, Where(addresses.Fits(sizes, places.labels), places.value, -1), {-1});
  const Expr rows = addresses.Rows();
  const Expr ordered = Arranged(builder, windows, Chained(places.labels, addresses.whole()));
  const Expr new_rows =
      ReshapeTo(builder, ordered, Joined({builder.DimOf(targets, 0)}, SizesOf(builder, rows, 1)));
  const Ints order = Chained(addresses.picked(), addresses.whole());
  Sizes unflattened;
  for (const int64_t axis : order)
    unflattened.emplace_back(builder.DimOf(x, static_cast<int>(axis)));
  const Expr changed =
      ReshapeTo(builder, CombineRows(builder, combiner, {rows, new_rows, targets}), unflattened);
  return Arranged(builder, {changed, order}, AxesFrom(0, rank));
}

// A gather along each axis keeps the result's shape known to the interpreter, as a slice would not.
Expr SliceWithin(Builder& builder, Value* x, const Values& starts, const Sizes& sizes) {
  const int rank = KnownRank(builder, x);
  if (starts.size() != rank || sizes.size() != rank)
    return Reject(builder, "it needs a start and a size for each axis");
  for (int axis = 0; axis < rank && builder.ok(); ++axis) {
    const Dim size = DimOfSize(sizes[axis]);
    if (x->dim(axis) == size) continue;
    if (size.number_or(0) < 0 || size.number_or(0) > x->dim(axis).number_or(INT32_MAX)) {
      return Reject(builder, "a slice of ", size, " does not fit ", x->dim(axis));
    }
    const Expr start = Max(Min(starts[axis], SizeAlong(builder, x, axis) - sizes[axis]), 0);
    const std::optional<int64_t> first = NumberOfSize(start);
    if (first && size.is_number()) {
      x = builder.SliceAxis(x, axis, *first, *first + size.number());
    } else if (size == 1) {
      x = builder.ExpandDims(builder.Gather(x, start, axis), axis);
    } else {
      x = builder.Gather(x, start + Iota(builder, sizes[axis]), axis);
    }
  }
  return {builder, x};
}

}  // namespace flatlite::xla
