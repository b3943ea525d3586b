// Slices, gathers and scatters.
#include "converter/xla/indexing.h"

#include "converter/stablehlo/handlers.h"
#include "converter/xla/axes.h"
#include "graph/compose/axes.h"
#include "graph/compose/reshaping.h"
#include "graph/ops/indexing.h"
#include "graph/ops/shaping.h"

namespace flatlite::stablehlo {
namespace {

Outcome LowerSlice(Step& step) {
  const Expr x = step.Full(0);
  const Ints starts = step.IntsAttr("start_indices");
  const Ints limits = step.IntsAttr("limit_indices");
  const Ints strides = step.IntsAttr("strides");
  if (starts.size() != x->rank() || limits.size() != x->rank() || strides.size() != x->rank())
    return Reject(step, "it needs bounds for each axis");
  PlainSlice slice;
  for (int axis = 0; axis < x->rank(); ++axis) {
    if (starts[axis] < 0 || limits[axis] < starts[axis] || strides[axis] < 1)
      return Reject(step, "its bounds must rise");
    PlainSlice::Range& range = slice.ranges.emplace_back(PlainSlice::Range{.step = strides[axis]});
    if (starts[axis] > 0) range.begin = starts[axis];
    if (x->dim(axis) != limits[axis]) range.end = limits[axis];
  }
  return slice.Emit(step, x);
}

Outcome LowerRealDynamicSlice(Step& step) {
  Value* x = step.Full(0);
  const Sizes bounds[] = {step.SizesIn(1), step.SizesIn(2), step.SizesIn(3)};
  for (const Sizes& list : bounds) {
    if (list.size() != x->rank()) return Reject(step, "it needs bounds for each axis");
  }
  for (int axis = 0; axis < bounds[0].size() && step.ok(); ++axis) {
    const std::optional<int64_t> start = NumberOfSize(bounds[0][axis]);
    const std::optional<int64_t> limit = NumberOfSize(bounds[1][axis]);
    const std::optional<int64_t> stride = NumberOfSize(bounds[2][axis]);
    const bool reaches_end = xla::DimOfSize(bounds[1][axis]) == x->dim(axis);
    if (start >= 0 && stride >= 1 && (reaches_end || limit > 0)) {
      x = StrideAxis(step, x, axis, *start, reaches_end ? 0 : *limit, *stride);
    } else {
      x = step.Gather(x,
                      step.Emit(ops::Range{}, {bounds[0][axis].value, bounds[1][axis].value,
                                               bounds[2][axis].value}),
                      axis);
    }
  }
  return x;
}

Values StartsFrom(Step& step, int first) {
  Values starts;
  for (int i = first; i < step.operand_count(); ++i)
    starts.push_back(AsScalar(step, xla::AsIndex(step.Full(i))));
  return starts;
}

Outcome LowerDynamicSlice(Step& step) {
  const Expr x = step.Full(0);
  const Ints sizes = step.IntsAttr("slice_sizes");
  return xla::SliceWithin(step, x, StartsFrom(step, 1), Sizes(sizes.begin(), sizes.end()));
}

Outcome LowerDynamicUpdateSlice(Step& step) {
  const Expr x = step.Full(0);
  const Expr update = step.Full(1);
  return x->shape() == update->shape()
             ? update
             : step.Emit(ops::DynamicUpdateSlice{}, {x, update, step.Pack(StartsFrom(step, 2))});
}

// The first versions have no batches.
Ints BatchAttr(Step& step, std::string_view name) {
  return step.HasAttr(name) ? step.IntsAttr(name) : Ints{};
}

Outcome LowerGather(Step& step) {
  const xla::IndexedWindows how{step.IntsAttr("offset_dims"),
                                step.IntsAttr("collapsed_slice_dims"),
                                step.IntsAttr("start_index_map"),
                                BatchAttr(step, "operand_batching_dims"),
                                BatchAttr(step, "start_indices_batching_dims"),
                                step.IntAttr("index_vector_dim")};
  const Values operands = step.Fulls(0, 2);
  if (step.operand_count() == 3)
    return xla::GatherWindows(step, operands[0], operands[1], how, step.SizesIn(2));
  const Ints sizes = step.IntsAttr("slice_sizes");
  return xla::GatherWindows(step, operands[0], operands[1], how, Sizes(sizes.begin(), sizes.end()));
}

Outcome LowerScatter(Step& step) {
  const xla::IndexedWindows how{step.IntsAttr("update_window_dims"),
                                step.IntsAttr("inserted_window_dims"),
                                step.IntsAttr("scatter_dims_to_operand_dims"),
                                BatchAttr(step, "input_batching_dims"),
                                BatchAttr(step, "scatter_indices_batching_dims"),
                                step.IntAttr("index_vector_dim")};
  const Values operands = step.Fulls(0, step.operand_count());
  const auto combiners = xla::CombinersOf(step.Computation(step.operation().regions[0]));
  if (!combiners) return Refuse(step, "it must set, add, multiply, or take a maximum or a minimum");
  const size_t count = combiners->size();
  if (operands.size() != 2 * count + 1) return Reject(step, "it needs updates for each operand");
  Values results;
  for (size_t i = 0; i < count; ++i) {
    results.push_back(xla::ScatterWindows(step, operands[i], operands[count],
                                          operands[count + 1 + i], how, (*combiners)[i]));
  }
  return results;
}

Outcome LowerIndexSelect(Step& step) {
  const Expr x = step.Full(0);
  const int axis = CheckedAxis(step, step.IntAttr("dim"), x->rank());
  const Expr indices = Max(xla::AsIndex(step.Full(1)), 0);
  const ops::Gather op{axis, static_cast<int>(step.IntAttr("batch_dims"))};
  return step.Emit(op, {x, Min(indices, SizeAlong(step, x, axis) - 1)});
}

}  // namespace

Handlers IndexingHandlers() {
  return {
      {"slice", 1, Treats::kMoves, LowerSlice},
      {"real_dynamic_slice", 4, Treats::kMoves, LowerRealDynamicSlice},
      {"dynamic_slice", kAnyCount, Treats::kMoves, LowerDynamicSlice},
      {"dynamic_update_slice", kAnyCount, Treats::kMoves, LowerDynamicUpdateSlice},
      {"gather", 2, Treats::kMoves, LowerGather},
      {"dynamic_gather", 3, Treats::kMoves, LowerGather},
      {"torch_index_select", 2, Treats::kMoves, LowerIndexSelect},
      {"scatter", kAnyCount, Treats::kComputes, LowerScatter, 1},
  };
}

}  // namespace flatlite::stablehlo
